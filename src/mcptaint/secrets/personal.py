"""Personal data that identifies someone or spends their money, known by its checksum or by its name."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.secrets.formats import PERSONAL_KINDS, Secret, disjoint, placeholders
from mcptaint.secrets.labels import Label, Vocabulary, words
from mcptaint.text.folding import lowered
from mcptaint.text.patterns import pattern


def find_personal(text: str) -> list[Secret]:
    """Card numbers, national ids, passport and licence numbers and dates of birth, in order."""
    shape = text.encode("ascii", "replace").translate(_SHAPE)
    if b"0" not in shape:
        return []
    found = list(_by_format(text, shape.decode())) if b"0000" in shape else []
    if "Redacted" in text:
        found += (each for each in placeholders(text) if each.kind in PERSONAL_KINDS)
    for (kind, _, _), start, _, _ in _NAMES.find(text, lowered(text)):
        if value := _SHAPES[kind].match(text, start):
            found.append(Secret(start, value.end(), kind))
    return disjoint(found)


_ENDINGS = pattern(
    r"(?:^| )(?:(passport|reisepass|passeport|pasaporte|passaporte)|((?:^s|driv\w+(?: s)?) licen[cs]e)"
    r"|(ssn|social security|security(?= number)|national (?:id|insurance)|tax(?:payer)? id"
    r"|(?:^id|identity)(?= number| card)(?: card)?)"
    r"|(dob|of birth|birth ?(?:date|day)|geburtsdatum)|(cv[vc])|((?:credit|debit) card|card(?= n)))"
    r"(?: (?:number|num|no|nr|nummer|id|\d))?$"
)
_KINDS = (
    "passport number",
    "driving licence number",
    "national id",
    "date of birth",
    "card security code",
    "card number",
)


def _classify(name: str) -> Label | None:
    # The word before the name may or may not belong to it.
    for candidate in (name, name.rpartition(" ")[2]):
        if match := _ENDINGS.search(" ".join(words(candidate))):
            return Label(_KINDS[(match.lastindex or 1) - 1])
    return None


_NAMES = Vocabulary(
    (
        r"b(?:irth|er(?<=number)(?<![^_ a-z]number)|urtsdatum|(?<=dob))(?=[^\n]{0,40}?\d)",
        r"c(?:v[vc]|ard|en[cs]e(?<=licen.e))(?=[^\n]{0,24}?\d{3})",
        r"ss(?:n|e?p[oa]rt?|aporte|(?<=reisepass))",
        r"x(?<=tax)(?:payer)?.?id",
        r"national.?i",
    ),
    _classify,
    {
        "passport number": "护照 護照 パスポート 旅券番号 여권 аспорт",
        "national id": "身份证 身分證 マイナンバー 주민등록번호 СНИЛС ИНН",
        "date of birth": "出生日期 生年月日 생년월일 ата_рождения",
        "card number": "卡号 卡號 カード番号 омер_карты",
    },
)
_ID = pattern(r"(?a)(?=(?:[A-Z -]{0,5}\d){5})[A-Z0-9]{1,20}+(?:[ .-](?=[A-Z]?\d)[A-Z0-9]{1,12}+){0,5}(?!\w)")
_SHAPES = {
    "passport number": _ID,
    "driving licence number": _ID,
    "national id": _ID,
    "date of birth": pattern(
        r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
        r"|\d\d?(?:\w\w|\.)? [^\W\d]{3,10},? \d{4}|[A-Z][a-z]{2,8}\.? \d\d?(?:\w\w)?,? \d{4}"
    ),
    "card security code": pattern(r"\d{3,4}\b"),
    "card number": pattern(r"\d{4}(?:[ -]?\d){8,15}(?!\d)"),
}

_SHAPE = bytes(48 if 48 <= code <= 57 else 45 if code in b" -" else 97 for code in range(256))
_LONG_NUMBER = pattern(r"000(?:-00-0000|0-0000-0000-0000|0-000000-00000|0{12})0*")
_NUMBER = pattern(
    r"(?a)(?<![\w-])(?<!\d[.,])(?:(?P<ssn>(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4})"
    r"|(?P<resident>[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX])"
    r"|(?=4|5[1-5]|2[2-7]|3[457]|6[0245])(?:\d{15,16}|\d{4}([ -])(?:\d{4}\3\d{4}\3\d{4}|\d{6}\3\d{5})))"
    r"(?![\w-]|[.,]\d)"
)


def _by_format(text: str, shape: str) -> Iterator[Secret]:
    run = _LONG_NUMBER.search(shape)
    while run:
        match = _NUMBER.match(text, run.start())
        if match and (match["ssn"] or (match["resident"] and _resident_checksum(match[0]))):
            yield Secret(*match.span(), "national id")
        elif match and not match["resident"] and _is_card(match[0].replace(" ", "").replace("-", "")):
            yield Secret(*match.span(), "card number")
        # A card may follow another group of four digits.
        run = _LONG_NUMBER.search(shape, run.start() + 5 if "-" in run[0] else run.end())


def _is_card(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    luhn = (doubled + sum(map(int, digits[::-2]))) % 10 == 0
    return luhn and (len(digits) == 15) == digits.startswith(("34", "37"))


def _resident_checksum(number: str) -> bool:
    """ISO 7064 MOD 11-2, as on China's resident identity cards."""
    return (
        sum((10 if digit == "X" else int(digit)) << place for place, digit in enumerate(number[::-1])) % 11
        == 1
    )


def personal_name(name: str) -> Label | None:
    """What a field of this name holds, if that is personal data."""
    return _NAMES.classify(name[-80:])
