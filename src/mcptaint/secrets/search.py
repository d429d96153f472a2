"""Secrets in a text, known by their form or by the name that introduces them.

This runs over every result of a session, so it makes few passes, each a search for a literal.
A name alone is never enough: the value must be neither a placeholder nor source code.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from mcptaint.secrets.formats import (
    PERSONAL_KINDS,
    PLAIN_VALUE,
    SERVICES,
    Secret,
    disjoint,
    distinctive,
    has_placeholders,
    placeholders,
    private_keys,
    vendor_tokens,
)
from mcptaint.secrets.idioms import in_options, in_phrases, in_urls
from mcptaint.secrets.labels import Label, Labelled, Vocabulary, name_before, value_at, words
from mcptaint.secrets.personal import find_personal
from mcptaint.secrets.plausibility import (
    LABEL_WORDS,
    is_destination,
    is_name,
    is_public_key,
    is_public_name,
    is_secret,
    is_stand_in,
)
from mcptaint.text.folding import lowered
from mcptaint.text.patterns import pattern

__all__ = [
    "Secret",
    "distinctive",
    "find_personal",
    "find_secrets",
    "has_placeholders",
    "possible_secrets",
    "secret_name",
]


def find_secrets(text: str, *, credentials_file: bool = False, patterns: Iterable[str] = ()) -> list[Secret]:
    """The secrets of a text, in order and not overlapping.

    In a `credentials_file` a random-looking value needs no telling name. `patterns` are the user's own
    regexes; where one has a group named `secret`, only that group is the secret.
    """
    if _SHORT_WORD.fullmatch(text) and not credentials_file and not patterns:  # most fields of a message
        return []
    low = lowered(text)
    found = find_by_form(text, low)
    for value in _NAMES.find(text, low):
        found += _judge(text, value, credentials_file)
    found += in_options(text)
    found += in_phrases(text, low)
    if credentials_file:
        # A search that starts with a line break leaps from line to line.
        found += (each._replace(start=each.start - 1, end=each.end - 1) for each in _file_values("\n" + text))
    for source in patterns:
        for match in re.finditer(source, text):
            start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
            if start < end:
                found.append(Secret(start, end, "secret"))
    return disjoint(found)


def find_by_form(text: str, low: str) -> list[Secret]:
    """The secrets that need no word beside them. `low` is the text `lowered`."""
    found: list[Secret] = []
    if len(text) >= 20:
        if "Redacted" in text:
            found += (each for each in placeholders(text) if each.kind not in (*PERSONAL_KINDS, PLAIN_VALUE))
        if "PRIVATE KEY" in text:
            found += private_keys(text)
        found += (token for token in vendor_tokens(text) if not _is_published(text, token))
    if "://" in text:
        found += in_urls(text, low)
    return found


def possible_secrets(text: str) -> set[str]:
    """The words of a text that some other text might show to be secrets."""
    return set(ODD_WORD.findall(text))


_SHORT_WORD = pattern(r"(?a)[\w./-]{0,19}")
ODD_WORD = pattern(r"(?<![A-Za-z\d])(?=[A-Za-z]*+\d|[A-Za-z][a-z]*+[A-Z])[A-Za-z\d]{6,}")


def _is_published(text: str, token: Secret) -> bool:
    """Keys for browsers and keys for servers can share one form. Any other is secret under whatever name."""
    if token.kind not in ("JSON web token", "Google API key"):
        return False
    after = text[token.end : token.end + 60]
    return (
        is_public_key(text[token.start : token.end])
        or is_public_name(name_before(text, token.start))
        or "authDomain" in after  # the next field of Firebase's settings for the web
    )


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord")
_PASSWORD_WORDS = _set("pwd passe senha contrasena parola storepass keypass requirepass")
_SUFFIXES = "value prod production dev staging test live plain plaintext raw base b hex string str".split()
_NOT_TOKENS = _set(
    """page paging pagination next prev previous cursor continuation sync delta resume resumption progress
    max min skip start end stop eos bos pad unk sep cls mask cancel cancellation idempotency change first
    last per design"""
)
_KEYS = _set(
    """api access secret private auth license licence encryption signing master client app account service
    role admin subscription consumer session deploy shared recovery"""
)
_NOT_KEYS = _set("primary foreign cache sort partition idempotency object row project")
_CODES = _set(
    """verification security time login access auth authentication authorization recovery backup reset fa
    mfa otp sms pin your unlock door alarm"""
)
_NEGATIONS = _set("no disabled disable without skip ask prompt show")
_ALIASES = {"gh": "github", "hf": "huggingface", "gemini": "google", "gcp": "google", "jira": "atlassian"}


def _classify(name: str) -> Label | None:
    parts = words(name)
    while parts and (parts[-1].isdigit() or parts[-1] in _SUFFIXES):
        parts.pop()
    if not parts or parts[-2:] == ["1", "password"]:  # a product
        return None
    last, before = parts[-1], parts[-2] if len(parts) > 1 else ""
    own = name.rpartition(" ")[2]
    joined = len(words(own)) > 1
    glued = name.lower().replace("_", "").replace("-", "")
    service = next((s for s in SERVICES if s in parts or (len(s) > 5 and s in glued)), "")
    service = service or next((_ALIASES[part] for part in parts if part in _ALIASES), "")
    if is_public_name(own if joined else name) or (before in _NEGATIONS and own.startswith("--")):
        return None
    if last.endswith(_PASSWORDS) or last in _PASSWORD_WORDS or own == "SSHPASS":
        kind = "password"
    elif last == "pass":
        named = before in ("db", "user", "admin", "smtp", "mail", "root", "ftp") or own.isupper()
        kind = "password" if named or not joined else ""
    elif last.endswith("token"):
        kind = "" if before in _NOT_TOKENS else "token"
    elif last.endswith("key"):
        owned = before in _KEYS or last[:-3] in _KEYS or (joined and (service or own.isupper()))
        kind = "API key" if owned and not _NOT_KEYS.intersection(parts) else ""
    elif last in ("otp", "totp", "pin") or (last == "code" and before in _CODES):
        kind = "one-time code"
    elif last.endswith("secret"):
        kind = "secret"
    elif last in ("authorization", "bearer", "auth"):
        kind = "token"
    else:
        kind = {"cookie": "cookie", "credential": "credential", "credentials": "credential"}.get(last, "")
    ambiguous = last in ("pass", "pwd", "auth", "passe") and before != "de"
    return Label(kind, SERVICES.get(service, ()), ambiguous) if kind else None


_END = r"(?:(?![a-z])|(?=value|prod|str|hex|base64|plain))"
_NAMES = Vocabulary(
    (
        r"k(?:ey|en(?<=token)|ie(?<=cookie)|ennwort)" + _END,
        r"p(?:ass(?:w(?:or)?[dt]|phrase|code|e)?|wd|in(?<![a-z]pin)|arola|(?<=otp))" + _END,
        r"c(?:ret(?<=secret)|redentials?|ode(?=\W\D{0,40}+\d)|htwoord)" + _END,
        r"auth(?:orization)?" + _END,
        r"bearer ",
        r"senha" + _END,
    ),
    _classify,
    {
        "password": """密码 密碼 口令 パスワード 暗証番号 비밀번호 암호 арол АРОЛ ontraseña asło
            şifre Şifre ösenord ật_khẩu كلمة_المرور كلمة_السر رمز_عبور पासवर्ड סיסמ รหัสผ่าน""",
        "token": "令牌 密钥 密鑰 秘钥 トークン APIキー 토큰 окен API-ключ",
        "one-time code": """验证码 驗證碼 認証コード 確認コード 인증번호 од_подтверждения
            ódigo_de_verificación ódigo_de_verificação ode_de_vérification estätigungscode""",
    },
)


def secret_name(name: str) -> Label | None:
    """What a field of this name holds, if that is a secret."""
    return _NAMES.classify(name[-80:])


_SPACED_CODE = pattern(r"\d{3,4} \d{3,4}\b")
_SCHEME = pattern(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|negotiate) ")
_COOKIE = pattern(r"""[ ]?([\w.-]{1,80}+)=([^\s;"'\\]*+);?""")
_COOKIE_ATTRIBUTES = ("domain", "path", "expires")


def _judge(text: str, value: Labelled, credentials_file: bool) -> Iterator[Secret]:
    (kind, services, _), start, end, form = value
    if kind == "cookie" and _COOKIE.match(text, start):
        while cookie := _COOKIE.match(text, start):
            if cookie[1].lower() not in _COOKIE_ATTRIBUTES and is_secret(cookie[2], kind, "quoted"):
                yield Secret(*cookie.span(2), kind)
            start = cookie.end()
        return
    if kind == "one-time code" and (spaced := _SPACED_CODE.match(text, start)):
        end = spaced.end()
    if kind == "token" and (scheme := _SCHEME.match(text, start)):
        if not (rest := value_at(text, scheme.end(), value.label, "code")):
            return
        _, start, end, form = rest
    if credentials_file and form == "line" and (kind == "password" or not is_name(text[start:end])):
        form = "setting"
    elif value.label.ambiguous and form != "setting":
        form = "code"
    if is_secret(text[start:end], kind, form):
        yield Secret(start, end, kind, services)


_ENTRY = pattern(
    r"""(?m)\n[ \t]*+(?:\d++[\t→][ \t]*+)?(?:export |- |//[\w./:-]{1,200}?/:)?"""
    r"""(?:["']?(?P<name>[\w./-]{1,80}+)["']?[ \t]*+[:=][ \t]*+|(?![\w./-]{1,80}+=[^=\s]))"""
    r"""["']?(?P<value>[^\s"']{12,}+)["']?,?[ \t]*+(?:#.*)?\r?$"""
)
_PUBLIC = _set(
    """host hostname url uri endpoint region user username email name path dir file version model bucket
    domain database arn image id commit sha type mode scheme algorithm provider method issuer audience"""
)
_LOCATION = pattern(
    r"[\w.+-]++@[\w-]++\.|(?>(?:[a-z0-9-]++\.)+)[a-z]{2,}(?:[:/]|$)|[\d.:TZ+-]++$"
    r"|[a-z]++(?>(?:[_-](?:[a-z]++|\d{1,4}[a-z]?))+)$"
)


_SETTING = pattern(
    r"\n[ \t]*+(?:\d++[\t→][ \t]*+)?(?:export )?(?P<name>[A-Z][A-Z\d_]{0,80}+)="
    r"""(?P<value>[^\s"'](?>(?:[^\s]| (?=[^\s#])){3,200}))(?![^\s])"""
)


def _file_values(text: str) -> Iterator[Secret]:
    # Here a telling name is enough, and the value runs to the end of the line, in any script.
    for setting in _SETTING.finditer(text):
        label, value = secret_name(setting["name"]), setting["value"]
        plain = (
            value.lower() in LABEL_WORDS
            or is_stand_in(value)
            or is_destination(value)
            or is_public_key(value)
        )
        if label and not label.ambiguous and not plain and "=" not in value:
            yield Secret(*setting.span("value"), label.kind, label.services)
    for entry in _ENTRY.finditer(text):
        value, name = entry["value"], words(entry["name"] or "")
        public = (name and name[-1] in _PUBLIC) or value.startswith(("//", "#")) or _LOCATION.match(value)
        if not public and not is_public_name(entry["name"] or "") and is_secret(value, "credential", "code"):
            service = next((SERVICES[word] for word in name if word in SERVICES), ())
            yield Secret(*entry.span("value"), "credential", service)
