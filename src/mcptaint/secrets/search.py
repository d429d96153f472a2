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
from mcptaint.secrets.labels import Label, Labelled, Vocabulary, lowered, value_at, words
from mcptaint.secrets.personal import find_personal
from mcptaint.text.patterns import pattern

__all__ = ["Secret", "distinctive", "find_personal", "find_secrets", "has_placeholders", "secret_name"]


def find_secrets(text: str, *, credentials_file: bool = False, patterns: Iterable[str] = ()) -> list[Secret]:
    """The secrets of a text, in order and not overlapping.

    In a `credentials_file` a random-looking value needs no telling name. `patterns` are the user's own
    regexes; where one has a group named `secret`, only that group is the secret.
    """
    found: list[Secret] = []
    low = lowered(text)
    if len(text) >= 20:
        if "Redacted" in text:
            found += (each for each in placeholders(text) if each.kind not in (*PERSONAL_KINDS, PLAIN_VALUE))
        if "PRIVATE KEY" in text:
            found += private_keys(text)
        found += vendor_tokens(text)
    if "@" in text and "://" in text:
        found += _url_passwords(text)
    for value in _NAMES.find(text, low):
        found += _judge(text, value, credentials_file)
    if "-" in text and _FLAG_SIGN.search(text):
        found += _idioms(text, _FLAGS)
    if ("hooks" in low and _HOOK_SIGN.search(low)) or (" is your" in low and _CODE_SIGN.search(low)):
        found += _idioms(text, _PHRASES)
    if credentials_file:
        found += _file_values(text)
    for source in patterns:
        for match in re.finditer(source, text):
            start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
            if start < end:
                found.append(Secret(start, end, "secret"))
    return disjoint(found)


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord", "sshpass")
_PASSWORD_WORDS = _set("pwd passe senha contrasena parola")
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
_NOT_KEYS = _set("public pub publishable primary foreign cache sort partition idempotency object row project")
_CODES = _set(
    """verification security time login access auth authentication authorization recovery backup reset fa
    mfa otp sms pin your unlock door alarm"""
)
_ALIASES = {"gh": "github", "hf": "huggingface", "gemini": "google", "gcp": "google", "jira": "atlassian"}


def _classify(name: str) -> Label | None:
    parts = words(name)
    while parts and (parts[-1].isdigit() or parts[-1] in _SUFFIXES):
        parts.pop()
    if not parts:
        return None
    last, before = parts[-1], parts[-2] if len(parts) > 1 else ""
    own = name.rpartition(" ")[2]
    joined = len(words(own)) > 1
    glued = name.lower().replace("_", "").replace("-", "")
    service = next((s for s in SERVICES if s in parts or (len(s) > 5 and s in glued)), "")
    service = service or next((_ALIASES[part] for part in parts if part in _ALIASES), "")
    if last.endswith(_PASSWORDS) or last in _PASSWORD_WORDS:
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


_PLACEHOLDER = pattern(
    r"(?i)^(?:\$[{(]|(?-i:\$[A-Z_][A-Z\d_]*$|\$[a-z_]+$)|\$env:|%[\w(]+[%)]|#\{|\+ ?[a-z]+\W*$"
    r"|[{<\[(](?:\D*$|.*[}>\]),]$)"
    r"|~?\.{0,2}/[a-z.]+(?:/|$)|[a-z]:\\|\w+://|['\"]|(.)\1*$|[\w-]+>$"
    r"|(?:your|my|the|some|insert|enter|replace|fake|dummy|sample)[ _-][a-z _-]+$)"
    r"|\$\{|\{\{|your[_-]|[_-]here$|redacted|placeholder|example|change[_-]?(?:me|this)"
    r"|x{4}|\*{3}|•|\.\.\.|…"
)
_CODE = pattern(
    r"[!&*@+-]{0,2}[A-Za-z_$][\w$]*+(?>(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*)[(\[<](?:.*[)\]>(\[{,]|[A-Za-z_.]*)$"
    r"|[!&*]?[A-Za-z_$][\w$]*+(?>(?:(?:\??\.|::|->)[A-Za-z_][A-Za-z_]*+\d?)+)[!?)}]*$"
)
_ORDINARY = _set(
    """true false none null undefined empty string text bytes boolean bool number integer object optional
    required hidden unknown invalid incorrect correct wrong missing default value unset await function
    lambda input self this varchar secretstr enabled disabled changed updated expired reset include omit
    test same-origin utf-8 base64 sha256 bcrypt argon2 argon2id oauth2 uint8array production development"""
)
_LABEL_WORDS = _set("password passwd pass pwd passphrase secret token key credential credentials hash hashed")
_RANDOM = pattern(r"[A-Za-z]\d|\d[A-Za-z]|(?:[a-z][A-Z]{2}|[A-Z][a-z][A-Z]).*[A-Z]|^\d{12}|\w[_-]\d{4}")
_NAME_LIKE = pattern(r"[A-Za-z][a-z]*+(?>(?:[A-Z][a-z]++)*)(?>(?:[_ -][A-Za-z][a-z]*+)*)[?!]?|[A-Z_]+")
_ONE_TIME = pattern(r"(?:[A-Z]-)?\d{4,10}|\d{3,4}[ -]\d{3,4}|(?=.*\d)[A-Z0-9]{4,8}(?:-[A-Z0-9]{4,8}){0,5}")
_HASH = pattern(r"\$(?:2[aby]|argon2\w*|[156y])\$|sha\d+[:-]|pbkdf2")


def _is_secret(value: str, kind: str, form: str) -> bool:
    if len(value) < 4 or value.lower() in _ORDINARY or _PLACEHOLDER.search(value) or _HASH.match(value):
        return False
    if kind == "one-time code":
        return _ONE_TIME.fullmatch(value) is not None
    if form != "quoted" and len(value) < 60 and _CODE.match(value):
        return False
    if _NAME_LIKE.fullmatch(value):
        if form in ("code", "prose") or kind not in ("password", "secret"):
            return form == "setting" and len(value) >= 16 and value.isalpha()
        parts = words(value)
        if _LABEL_WORDS.intersection(parts) or (value.isupper() and "_" in value):
            return form == "setting" and len(parts) > 2 and not value.isupper()
        if form == "line":
            return kind == "password" and len(parts) == 1 and len(value) >= 6 and value.islower()
        return " " not in value or (kind == "password" and value.islower())
    if kind == "password":
        if form == "quoted":
            return " " not in value or (len(value) < 40 and value.count(" ") < 4 and value[-1] not in ".:")
        if not value.strip("0123456789-."):
            return form != "prose" or len(value) >= 6
        return (
            any(map(str.isdigit, value))
            or (value.isascii() and len(value) >= 6 and form != "prose")
            or (len(value) >= 8 and value.isascii() and any(sign in value[:-1] for sign in "!@#$%^&"))
        )
    if " " in value or not value.isascii() or len(value) < (12 if form == "prose" else 8):
        return False
    return (form == "setting" and "," not in value) or _RANDOM.search(value, 0, 200) is not None


_SPACED_CODE = pattern(r"\d{3,4} \d{3,4}\b")
_SCHEME = pattern(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|negotiate) ")
_COOKIE = pattern(r"""[ ]?([\w.-]{1,80}+)=([^\s;"'\\]{0,4096}+);?""")


def _judge(text: str, value: Labelled, credentials_file: bool) -> Iterator[Secret]:
    (kind, services, _), start, end, form = value
    if kind == "cookie" and _COOKIE.match(text, start):
        for _ in range(50):
            if not (cookie := _COOKIE.match(text, start)):
                break
            if cookie[1].lower() not in ("domain", "path", "expires") and _is_secret(
                cookie[2], kind, "quoted"
            ):
                yield Secret(*cookie.span(2), kind)
            start = cookie.end()
        return
    if kind == "one-time code" and (spaced := _SPACED_CODE.match(text, start)):
        end = spaced.end()
    if kind == "token" and (scheme := _SCHEME.match(text, start)):
        if not (rest := value_at(text, scheme.end(), value.label, "code")):
            return
        _, start, end, form = rest
    if credentials_file and form == "line":
        form = "setting"
    elif value.label.ambiguous and form != "setting":
        form = "code"
    if _is_secret(text[start:end], kind, form):
        yield Secret(start, end, kind, services)


_USERINFO = pattern(r"""://([^\s:/@"'<>]{0,200}+):([^\s/"'<>]{1,400})@([\w.-]{1,200}+|\[)""")


def _url_passwords(text: str) -> Iterator[Secret]:
    for match in _USERINFO.finditer(text):
        real = match[2].lower() not in _LABEL_WORDS and _is_secret(match[2], "password", "quoted")
        if real or has_placeholders(match[2]):
            yield Secret(*match.span(2), "password", (match[3].lower(),) if match[3] != "[" else ())


_ARGUMENT = r"""["']?(?P<secret>[^\s"'\\]{1,400}+)"""
_CURL_USER = r"curl(?: \S{1,200}+){0,12}? (?:-u ?|--user[ =])"
_Idiom = tuple[re.Pattern[str], str, str]  # where the secret is, its kind, its service
_FLAG_SIGN = pattern(r"-(?:[up]|-user)(?<![\w-]-[up])")
_FLAGS: list[_Idiom] = [
    (pattern(_CURL_USER + r"""(["'])[^\s:"']{0,80}+:(?P<secret>[^\n"'\\]{1,400}+)\1"""), "password", ""),
    (pattern(_CURL_USER + r"""["']?[^\s:"']{0,80}+:""" + _ARGUMENT), "password", ""),
    (pattern(r"mysql\w{0,8}(?: \S{1,80}+){0,8}? -p" + _ARGUMENT), "password", ""),
    (pattern(r"sshpass -p ?" + _ARGUMENT), "password", ""),
    (pattern(r"login(?: \S{1,80}+){0,4}? -p " + _ARGUMENT), "password", ""),
]
_HOOK_SIGN, _CODE_SIGN = pattern(r"hooks(?:\.slack|/\d)"), pattern(r"your(?<=\d is your)")
_PHRASES: list[_Idiom] = [
    (pattern(r"hooks\.slack\.com/services/T\w{1,16}/B\w{1,16}/(?P<secret>\w{16,})"), "token", "slack"),
    (pattern(r"discord(?:app)?\.com/api/webhooks/\d{1,24}/(?P<secret>[\w-]{32,})"), "token", "discord"),
    (pattern(r"\b(?P<secret>\d{4,8}) is your (?:\S{1,20} ){0,4}?(?:code|OTP|PIN)"), "one-time code", ""),
]


def _idioms(text: str, idioms: list[_Idiom]) -> Iterator[Secret]:
    for rule, kind, service in idioms:
        for match in rule.finditer(text):
            if _is_secret(match["secret"], kind, "setting"):
                yield Secret(*match.span("secret"), kind, SERVICES.get(service, ()))


_ENTRY = pattern(
    r"""(?m)^[ \t]*+(?:\d++[\t→][ \t]*+)?(?:export |- |//[\w./:-]{1,200}?/:)?"""
    r"""(?:["']?(?P<name>[\w./-]{1,80}+)["']?[ \t]*+[:=][ \t]*+|(?![\w./-]{1,80}+=[^=\s]))"""
    r"""["']?(?P<value>[^\s"']{12,4096}+)["']?,?[ \t]*+(?:#.*)?\r?$"""
)
_PUBLIC = _set(
    """host hostname url uri endpoint region user username email name path dir file version model bucket
    domain database arn image id public commit sha"""
)
_LOCATION = pattern(
    r"[\w.+-]++@[\w-]++\.|(?>(?:[a-z0-9-]++\.)+)[a-z]{2,}(?:[:/]|$)|[\d.:TZ+-]++$"
    r"|[a-z]++(?>(?:[_-](?:[a-z]++|\d{1,4}[a-z]?))+)$"
)


_SETTING = pattern(
    r"(?m)^[ \t]*+(?:\d++[\t→][ \t]*+)?(?:export )?(?P<name>[A-Z][A-Z\d_]{0,80}+)="
    r"""(?P<value>[^\s"'](?>(?:[^\s]| (?=[^\s#])){3,200}))(?![^\s])"""
)


def _file_values(text: str) -> Iterator[Secret]:
    # Here a telling name is enough, and the value runs to the end of the line, in any script.
    for setting in _SETTING.finditer(text):
        label, value = secret_name(setting["name"]), setting["value"]
        plain = value.lower() in _ORDINARY or value.lower() in _LABEL_WORDS or _PLACEHOLDER.search(value)
        if label and not label.ambiguous and not plain and not _HASH.match(value) and "=" not in value:
            yield Secret(*setting.span("value"), label.kind, label.services)
    for entry in _ENTRY.finditer(text):
        value, name = entry["value"], words(entry["name"] or "")
        public = (name and name[-1] in _PUBLIC) or value.startswith(("//", "#")) or _LOCATION.match(value)
        if not public and _is_secret(value, "credential", "code"):
            service = next((SERVICES[word] for word in name if word in SERVICES), ())
            yield Secret(*entry.span("value"), "credential", service)
