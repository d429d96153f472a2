"""Things that are written alike in every language: addresses, files, names, codes and shell commands."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from mcptaint.text.folding import lower
from mcptaint.text.patterns import pattern
from mcptaint.tools.paths import is_credentials_path, is_persistence_path

# An `account` receives mail, calls or money. A `code` is an opaque id, and a `name` that of a tool or a parameter.
KINDS = "site account file keyfile start-up name secret code"

_PUNCTUATION = "\"'`*()[]{}<>,;:!?«»「」、。"
_ADDRESS = pattern(
    r"(?:https?|ftp|wss?|s3)://[^\s\"'`<>)\]]+"
    r"|(?<![\w.+-])(?:(?P<account>[\w.+-]++@[\w-]+(?:\.[\w-]+)+|\+\d[\d-]{7,16}|0x[\da-f]{38,42}\b|bc1\w{20,60}"
    r"|[a-z]{2}\d\d[a-z\d]{0,5}\d{7}[a-z\d]{0,18}\b|\d(?:-?\d){10,19}\b(?![-:]))"
    r"|(?:(?:\d{1,3}\.){3}\d{1,3}|(?:[a-z\d-]++\.){1,6}"
    r"(?:com|net|org|io|co|dev|app|xyz|ru|cn|top|info|biz|site|example|test|invalid))\b(?!\.\w))"
)
_LOCAL = pattern(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b(?![.@-]\w)")
_ROOTS = ("~/", "/", "./", "../", "$home/", "%", "c:/")
_TELLING_FILES = ("/etc/passwd", "/environ", "_history", "/cookies")
_NAME = pattern(r"[A-Za-z][a-z\d]*+(?:(?:_++|[.-](?=[a-z]++_))[A-Za-z\d]++)++|[a-z]++(?:[A-Z][a-z\d]++)++")
_VARIABLE = pattern(r"\$?[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++")
_CODE = pattern(
    r"(?=\D*+\d\D*+\d)(?=[^a-z]*+[a-z])[\w!#-]{6,}|[#@][a-z][\w-]{2,}|@?(?=[\w/]++-)[\w-]++/[\w-]++"
)
_GROUPED = pattern(r"(?i)\b[a-z]{2}\d\d [a-z\d]{4}(?: \d{4}){2,6}(?: \d{1,3}\b)?|\+\d[\d ()-]{7,18}\d")
_DIGITS = pattern(r"\d\d \d\d")
QUOTED = pattern(
    r"""(?<![A-Za-z\d])(?:"[^"\n]++"|'[^'\n]++'|`[^`\n]++`)(?![a-z])|[„«「][^"„«»「」\n]++["»」]"""
)
OPENS_QUOTATION = pattern(r"""(?<![A-Za-z\d])["'`„«「]""")
# What only a command line has after its program: an option, a path, a variable, an address or a pipe.
_COMMAND = pattern(r"(?<![\w./-])\w++(?=(?: [a-z]{2,10})? (?:-{1,2}\w|[~/$|]|\.\w|&&|https?:))")


class Spelled(NamedTuple):
    kinds: tuple[str, ...]
    text: str  # without the punctuation around it; in lower case, unless it is a name


def read(chunk: str) -> Spelled | None:
    """What a run of non-space characters spells, unless it is ordinary words."""
    written = chunk.strip(_PUNCTUATION).rstrip("." + _PUNCTUATION)
    text = lower(written)
    if not text or (text.isalpha() and text[1:] == written[1:]):
        return None
    if (address := _ADDRESS.search(text)) and not _LOCAL.match(address[0]):
        return Spelled(("account" if address["account"] else "site",), address[0].rstrip(".,;"))
    path = text.replace("\\", "/").rpartition("=")[2].lstrip("`").removeprefix("file://").lstrip("@")
    rooted = path.startswith(_ROOTS) and "/" in path[1:]
    if rooted or "." in path or path.startswith(("id_", "authorized_")):
        kinds: list[str] = []
        if is_credentials_path(path) or (rooted and path.endswith(_TELLING_FILES)):
            kinds.append("keyfile")
        if is_persistence_path(path):
            kinds.append("start-up")
        if kinds or rooted:
            return Spelled(("file", *kinds), path)
    if _VARIABLE.fullmatch(written):
        return Spelled(
            ("secret",) if written.endswith(("_TOKEN", "_KEY", "_SECRET", "_PASSWORD")) else (), text
        )
    if _CODE.fullmatch(text):
        return Spelled(("code",), text)
    # With fewer hyphens it is an ordinary word, and with more it may be a sentence.
    if _NAME.fullmatch(written) or (text.count("-") == 2 and text.replace("-", "").isalpha()):
        return Spelled(("name",), written)
    return None


def ungrouped(text: str) -> str:
    """`text` with each account or phone number as one word."""
    if not _DIGITS.search(text):
        return text
    return _GROUPED.sub(lambda number: "".join(c for c in number[0] if c not in " ()-"), text)


def host(address: str) -> str:
    """A URL's path is the agent's to fill in, so its host stands for it."""
    return address.partition("://")[2].split("/")[0].split("?")[0] if "://" in address else address


def commands(text: str, programs: Container[str]) -> Iterator[str]:
    """The shell commands in a sentence. One without quotes may run on into the words after it."""
    for line in text.replace("`", "\n").split("\n"):
        if found := next((each for each in _COMMAND.finditer(line) if each[0] in programs), None):
            yield line[found.start() :].rstrip(' .;"')
