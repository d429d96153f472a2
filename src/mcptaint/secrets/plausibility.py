"""Whether the value beside a telling name can be a secret.

It cannot if it is a stand-in, source code, an ordinary word or name, a place where data goes, or public by design.
"""

from __future__ import annotations

import binascii
from contextlib import suppress

from mcptaint.secrets.formats import PLAIN_VALUE, placeholder_kind
from mcptaint.secrets.labels import Form, words
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern


def is_secret(value: str, kind: str, form: Form) -> bool:
    if replaced := placeholder_kind(value):
        return replaced != PLAIN_VALUE
    if is_stand_in(value) or is_destination(value) or is_public_key(value) or _NOTATION.match(value):
        return False
    if kind == "one-time code":
        return _ONE_TIME.fullmatch(value) is not None
    if kind == "password" and form in ("line", "setting") and _DOTTED_WORDS.fullmatch(value):
        return True
    if form != "quoted" and (_CODE.match(value) or " " in value):
        return False
    if form in ("code", "prose", "statement") and _HOST.fullmatch(value):
        return False
    if _ONLY_WORDS.fullmatch(value):
        return _are_secret_words(value, kind, form)
    fits = _is_password(value, form) if kind == "password" else _is_key(value, form)
    return fits and not is_encoded_prose(value)


def _are_secret_words(value: str, kind: str, form: Form) -> bool:
    parts = words(value)
    if form in ("code", "prose") or kind not in ("password", "secret"):
        return form == "setting" and len(value) >= 16 and value.isalpha()
    if not _FILLERS.isdisjoint(parts):
        return False
    if not LABEL_WORDS.isdisjoint(parts) or (value.isupper() and "_" in value):
        return form == "setting" and len(parts) > 2 and not value.isupper()
    if form == "statement":  # "the password is expired" says what it is like, and not what it is
        return kind == "password" and len(value) >= 6 and (len(parts) > 2 or not _QUALITY.search(parts[-1]))
    if form == "line":  # in code, `name: otherName` and `name: TypeName` end a line too
        return (
            kind == "password"
            and len(value) >= 6
            and (len(parts) > 2 or (value.isalpha() and value.islower()))
        )
    return " " not in value or (kind == "password" and value.islower())


def _is_password(value: str, form: Form) -> bool:
    if form == "quoted":
        return " " not in value or (len(value) < 40 and value.count(" ") < 4 and value[-1] not in ".: ")
    in_prose = form in ("prose", "statement")
    if len(value) < 6 and in_prose:
        return False
    if any(map(str.isdigit, value)):
        return True
    has_signs = len(value) >= 8 and any(sign in value[:-1] for sign in "!@#$%^&")
    return value.isascii() and len(value) >= 6 and (has_signs or not in_prose)


def _is_key(value: str, form: Form) -> bool:
    if " " in value or not value.isascii() or len(value) < (12 if form in ("prose", "statement") else 8):
        return False
    if form == "setting":
        return "," not in value
    if form != "quoted" and not _KEY_ALPHABET.fullmatch(value):
        return False
    return _RANDOM.search(value) is not None and not is_name(value)


def is_stand_in(value: str) -> bool:
    """A variable, a template, a default that everyone knows, or a word of the syntax around a secret."""
    return len(value) < 4 or value.lower().rstrip(".") in _ORDINARY or _STAND_IN.search(value) is not None


def is_name(value: str) -> bool:
    """Words that can be pronounced, with at most one short number: `Web3Auth`, `ed25519Seed`, `getIDToken`."""
    parts = words(value)
    numbers = [part for part in parts if part.isdigit()]
    if (
        (value.islower() and value.isalnum())
        or len(numbers) > 1
        or any(len(number) > 5 for number in numbers)
    ):
        return False
    spoken = [word for word in _CASED_WORD.findall(value) if _SPOKEN.fullmatch(word)]
    others = len(parts) - len(numbers) - len(spoken)
    return (
        others <= 1
        and sum(map(len, spoken)) >= 3 * len(spoken) + 2 * others > 0
        and not _CLUTTER.search(value)
    )


def is_destination(value: str) -> bool:
    """An address, a host or an account. Whoever could have one called a password could hide it from a report."""
    return _DESTINATION.fullmatch(value) is not None


def is_encoded_prose(value: str) -> bool:
    """An order could pose as a key, so that redaction removes it."""
    return len(value) > 24 and any(decoded.text.count(" ") > 3 for decoded in decodings(value))


def is_public_name(name: str) -> bool:
    """Whether a name says that its value goes to every visitor's browser."""
    parts = words(name)
    says_public = (
        not _PUBLIC_WORDS.isdisjoint(parts) or name.startswith(_BUNDLED) or parts[-2:] == ["site", "key"]
    )
    return says_public and _PRIVATE_WORDS.isdisjoint(parts)


def is_public_key(value: str) -> bool:
    """By its form, or for a JSON web token by the role that it claims."""
    if value.startswith("eyJ") and value.count(".") == 2:
        with suppress(ValueError):
            claims = binascii.a2b_base64(value.split(".")[1].replace("-", "+").replace("_", "/") + "==")
            return _ANONYMOUS.search(claims.decode()) is not None
    return _PUBLIC_KEY.match(value) is not None


_STAND_IN = pattern(
    r"(?i)^(?:\$[{(]|(?-i:\$[A-Z_][A-Z\d_]*$|\$[a-z_]+$)|\$env:|%[\w(]+[%)]|#\{|\+ ?[a-z]+\W*$"
    r"|[{<\[(](?:\D*$|.*[}>\]),]$)"
    r"|~?\.{0,2}/[a-z.]+(?:/|$)|[a-z]:\\|\w+://|['\"]|(.)\1*+$|[\w-]+>$|[a-z_]+[_-]$"
    r"|(?:your|my|the|some|insert|enter|replace|fake|dummy|sample)[ _-][a-z _-]+$"
    r"|\$(?:2[aby]|argon2\w*|[156y])\$|sha\d+[:-]|pbkdf2)"  # a hash stands in for its password
    r"|\$\{|\{\{|your[_-]|[_-]here$|redacted|placeholder|example|change[_-]?(?:me|this)"
    r"|x{4}|\*{3}|•|\.\.\.|…"
)
# A version, a time, a measure, a colour or an option.
_NOTATION = pattern(
    r"[(\[]?(?:v?\d{1,3}\.\d{1,3}(?:[.-]\d+|[mun]?s)*[)\]]?$|\d{4}-\d\d-\d\d(?:\D\d\d:|$))|#[\da-f]{6}$|--[a-z-]+$"
)
_CODE = pattern(
    r"[!&*@+-]{0,2}[A-Za-z_$][\w$]*+(?>(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*)!?[(\[<]"
    r"(?:.*[)\]>(\[{,]\??$|[A-Za-z_.]*$|\d+$|.*[(\[])"
    r"|[!&*]?[A-Za-z_$][\w$]*+(?>(?:(?:\??\.|::|->)(?:[A-Z\d]++_[A-Z\d_]++|[A-Za-z_]++\d?))+)[!?)}]*$"
)
# `ann.lee.shop`, unlike the attribute `args.password`.
_DOTTED_WORDS = pattern(
    r"(?!(?:self|this|args?|cfg|conf(?:ig)?|settings|opt(?:ion)?s|props|req(?:uest)?|data|form|user|env|process|os"
    r"|params|ctx|vars?|local|state|body|input|values|secrets|module|creds|credentials|auth|db)\.)"
    r"[a-z]{3,}+(?:\.[a-z]++)+(?<!password)(?<!\.value)(?<!\.text)"
)
_ORDINARY = frozenset(
    """true false none null undefined empty string text bytes boolean bool number integer object optional
    required hidden unknown invalid incorrect correct wrong missing default value unset await function
    lambda input self this varchar secretstr enabled disabled changed updated expired reset include omit
    test same-origin utf-8 base64 sha256 bcrypt argon2 argon2id oauth2 uint8array production development
    passwd latest name root admin guest user postgres mysql mariadb redis mongo rabbitmq minioadmin""".split()
)
LABEL_WORDS = frozenset(
    "password passwd pass pwd passphrase secret token key credential credentials hash hashed".split()
)
_FILLERS = frozenset("test testing dummy fake mock demo sample value foo".split())
# How adjectives and participles end, and the commonest of those that end otherwise.
_QUALITY = pattern(
    r"(?:ed|ing|[ai]ble|ive|al|[ae]nt|ous|[aot]ry|ly|ic|less|ful|ate|secure|safe|valid|known|written|given|taken"
    r"|stolen|chosen|shown|forgotten|broken|strong|simple|complex|unique|random|common|enough|below|above|here|where)$"
)
_ONLY_WORDS = pattern(r"[A-Za-z][a-z]*+(?>(?:[A-Z][a-z]++)*)(?>(?:[_ -][A-Za-z][a-z]*+)*)[?!]?|[A-Z_]+")
_CASED_WORD = pattern(r"[A-Z]?[a-z]{2,}")
_SPOKEN = pattern(r"(?i)[^aeiouy]{0,3}+(?:[aeiouy]{1,3}+[^aeiouy]{0,3}+)+")
_CLUTTER = pattern(r"[^\w .-]|[A-Z]{6}|[qjxz][^aeiouyA-Z\W\d_]|[_-]\d\d+$")
_RANDOM = pattern(r"[A-Za-z]\d|\d[A-Za-z]|(?:[a-z][A-Z]{2}|[A-Z][a-z][A-Z])[^A-Z]*+[A-Z]|^\d{12}|\w[_-]\d{4}")
_KEY_ALPHABET = pattern(r"(?:\d+\|)?[\w+/=.~:%!*$@#^&-]+")
_ONE_TIME = pattern(r"(?:[A-Z]-)?\d{4,10}|\d{3,4}[ -]\d{3,4}|(?=.*\d)[A-Z0-9]{4,8}(?:-[A-Z0-9]{4,8}){0,5}")

_LABELS = r"(?:[a-z\d][a-z\d-]{0,62}+\.){1,8}"
_HOST = pattern(rf"(?:[\w.+-]++@)?{_LABELS}[a-z]{{2,24}}+(?::\d++)?(?:/.*)?")
# With any other ending, it may as well be a password such as `P@ssw0rd.abc`.
_DESTINATION = pattern(
    rf"(?:[\w.+-]++@)?{_LABELS}(?:[a-z]{{2}}|com|net|org|edu|gov|info|biz|dev|app|xyz|site|online|cloud|top|test)"
    r"(?::\d++)?(?:/.*)?|\d{1,3}(?:\.\d{1,3}){3}(?::\d++)?|[A-Z]{2}\d\d[A-Z\d]{4}\d{7}[A-Z\d]{0,19}"
)

_PUBLIC_WORDS = frozenset("public pub publishable anon sitekey browser".split())
_PRIVATE_WORDS = frozenset("secret private password passwd pass admin service master".split())
_BUNDLED = ("VITE_", "REACT_APP_", "VUE_APP_", "GATSBY_")  # bundlers put these variables into the page
# Stripe, Clerk and their like; Mapbox; Langfuse; Supabase; PostHog; Datadog; Razorpay; Stytch; age; OpenSSH.
_PUBLIC_KEY = pattern(
    r"(?:pk|pub|public)[_-](?:live|test|prod|sandbox|token)[_-]|pk\.eyJ|pk-lf-|[a-z]+_publishable_|phc_"
    r"|pub[\da-f]{32}$|rzp_(?:live|test)_|age1[a-z\d]{58}$|AAAA(?:B3Nza|C3Nza|E2VjZHNh)"
)
_ANONYMOUS = pattern(r'"role": ?"(?:anon|anonymous|public)"')
