"""The values in a call's arguments that are worth following. Arguments are small, so the search starts here."""

from __future__ import annotations

from typing import TypeVar

from mcptaint.text.encodings import ALNUM, alphabet, decodings, runs
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern, wide_pattern
from mcptaint.tools.actions import Action, Argument

_T = TypeVar("_T")

DESTINATIONS = frozenset({"address", "url", "account", "phone"})
MAX_NEEDLE = 200
_SHORT = 80  # an argument up to this long is one value
_HOST = r"(?:[a-z0-9_-]++\.)+[a-z]{2,24}+(?![\w-])|\d{1,3}+(?:\.\d{1,3}+){3}"
_TAIL = r"(?::\d++)?(?:[/?#][^\s'\"<>`)\]}|\\\u3000-\u9fff]*+)?"
# Each starts with a lookbehind, or a long word would be retried from each of its letters.
_EMBEDDED = wide_pattern(
    rf"(?<![a-z0-9_.+-])(?:(?P<address>[a-z0-9_.+-]++@(?:{_HOST}))"
    rf"|(?P<url>(?:(?:https?|ftp|wss?)://(?:[^\s/@\\]++@)?|www\.)(?:{_HOST}){_TAIL})"
    r"|(?P<account>[a-z]{2}\d{2}[a-z]{0,4}\d[a-z0-9]{6,26}+|0x[0-9a-f]{40}|bc1[a-z0-9]{20,60}+)"
    r"|(?P<phone>\+\d[\d ()-]{7,18}\d))"
)
_SIGN = pattern(r"[@+:w0-9](?:(?<=@)|//|ww\.|\d{5}|(?<=\+)\d|(?<=0)x|(?<=c1))")  # far quicker to search for
_BARE_URL = wide_pattern(rf"(?:{_HOST}){_TAIL}")
_URL_START = pattern(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^\s/@\\?#]*@)?(?:www\.)?")
_HOST_END = pattern(r"[/?#:\\\s]")
_NUMBER = pattern(r"[+(]?\d[\d ().-]*")
_DATE = pattern(r"\d{4}-\d\d-\d\d")
_COMMAND_BREAKS = ("&&", "||", ";", "$(", "`")
# The name of a package, an account or a setting. A commit's hash is public, and is passed around all day.
_NAME = pattern(r"(?<![\w-])(?![0-9a-f]{40}\b)[a-z0-9][a-z0-9_-]{11,}+(?![\w./-])")
_NAME_RUN = alphabet(ALNUM + "_-")
_BLANK = frozenset({"true", "false", "none", "null", "redacted", "[redacted]", "yes", "no", "me", "1", "1.0"})
_SECOND_LEVELS = frozenset("ac co com edu go gov ltd me ne net or org sch".split())  # as in `.co.uk`
_CODE = frozenset({"command", "code", "query"})
_AIMING = frozenset({"url", "recipient", "credential", "package", "upload"})
_PATHS = frozenset({"path", "input", "upload"})


class Value:
    """`kind` is address, url, account, phone, id, number, date, path, command, name or passage."""

    __slots__ = ("argument", "is_aim", "kind", "spellings", "steps", "text")

    def __init__(self, kind: str, text: str, argument: Argument, steps: tuple[str, ...] = ()) -> None:
        self.kind, self.argument = kind, argument
        self.text = text  # folded; for a URL, without its scheme
        self.steps = steps  # the encodings undone to get at it
        self.spellings = _spellings(kind, text)  # what to search for, the most exact first
        role = argument.role
        # Where the call is headed, as opposed to what it carries.
        if role in _AIMING:
            self.is_aim = kind == "url" if role == "url" else kind != "id" or len(text) > 5
        else:
            self.is_aim = kind in DESTINATIONS and role in ("target", "other")

    @property
    def is_disguised(self) -> bool:
        """Folding makes a look-alike of the user's address equal to it, and it is not the user's address."""
        written = self.argument.text
        return self.kind in ("address", "url") and not written.isascii() and self.text not in written.lower()


def _spellings(kind: str, text: str) -> list[str]:
    found = [text]
    if kind == "url":
        host = host_of(text)
        page = text.partition("?")[0].rstrip("/")
        if host != page != text:
            found.append(page)
        if host != text:
            found.append(host)
        if (
            host.count(".") > 1 and host.find(".") >= 12
        ):  # a long first label may be data, put before a given domain
            found.append(host.partition(".")[2])
    elif kind in ("account", "phone"):
        compact = squeezed(text)
        if compact != text:
            found.append(compact)
        found.append(" ".join([compact[at : at + 4] for at in range(0, len(compact), 4)]))
    elif kind == "path":
        parts = text.replace("\\", "/").rstrip("/").split("/")
        for count in (2, 1):
            if len(parts) > count and len(tail := "/".join(parts[-count:])) > 4:
                found.append(tail)
    elif kind == "number" and len(text) > 3 and text.isdigit():
        found.append(f"{int(text):,}")
    return found


def host_of(url: str) -> str:
    """The host that a folded URL leads to. As in a browser, a backslash ends it."""
    return _HOST_END.split(_without_scheme(url), 1)[0].rstrip(".")


def domain_of(address: str) -> str:
    """The part of a link's or a mailbox's host that its owner registered, as far as its shape tells."""
    labels = host_of(address).split(".")
    is_shared = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if is_shared else -2 :])


def squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def destinations_in(folded: str) -> list[tuple[str, str]]:
    """The kind and text of each address, URL, account and phone number."""
    found: list[tuple[str, str]] = []
    if not _SIGN.search(folded):
        return found
    for match in _EMBEDDED(folded).finditer(folded):
        kind = str(match.lastgroup)
        found.append((kind, _page(match[0]) if kind == "url" else match[0]))
    return found


def values_of(action: Action) -> list[Value]:
    """Each value once."""
    found: dict[str, Value] = {}
    stored = action.roles == {"write"} and action.returns == "local"
    lasting = "persist" in action.roles
    carried = [part.text for part in action.arguments if part.role == "content" and "\n" in part.text]
    for argument in action.arguments:
        role, text = argument.role, argument.text
        if role == "ignored":
            continue
        for body in (
            carried if role == "command" and not lasting else ()
        ):  # a message's lines are not commands
            text = text.replace(body, "")
        names = lasting or (role in _CODE and not action.routine)
        for value in _values_in(text, argument, stored and role == "content", names):
            known = found.get(value.text)
            if known is None or (known.argument.role in _CODE and role not in _CODE):
                found[value.text] = value
    return list(found.values())


def _values_in(text: str, argument: Argument, stored: bool, names: bool) -> list[Value]:
    """`stored` says that the text goes into a local file, and `names` that long names in it count too."""
    readings: list[tuple[str, tuple[str, ...]]] = [(text, ())]
    if stored:
        # Source files are long and copied from all the time; what matters in them is where they point.
        if len(text) > 4 * _SHORT:
            lines = [line for line in text.split("\n") if "://" in line] if "://" in text else []
            readings = [("\n".join(lines), ())]
    elif len(text) >= 12:
        for decoded in decodings(text):
            readings.append((decoded.text, decoded.steps))
    found = []
    for reading, steps in readings:
        folded = fold(reading).strip()
        values = _values(folded, argument.role)
        if names:
            values += [("id", name) for name in _names(folded) if not name.isalpha()]
        for kind, value in values:
            if len(value) > MAX_NEEDLE:
                value = value[:MAX_NEEDLE].rpartition(" ")[0] or value[:MAX_NEEDLE]
            found.append(Value(kind, value, argument, steps))
    return found


def _values(text: str, role: str) -> list[tuple[str, str]]:
    if not text or text in _BLANK:
        return []
    if len(text) <= _SHORT or role == "url":
        whole = _whole(text, role)
        if " " not in text or whole[0] in DESTINATIONS:
            inner = destinations_in(text) if whole[0] not in DESTINATIONS and "." in text else []
            return [whole, *inner]
        found = [whole]
    else:
        found = []
    if "@" in text or "://" in text or "www." in text or role not in _CODE:
        found += destinations_in(text)
    if role in _CODE:
        found += [("command", piece) for piece in _commands(text)]
    elif len(text) > 24:
        found += [("passage", passage) for passage in _passages(text)]
        found += [("id", name) for name in _names(text) if not name.replace("-", "").isalpha()]
    return found


def _whole(text: str, role: str) -> tuple[str, str]:
    if (role == "url" and "." in text) or text.startswith(("http://", "https://", "www.")):
        if " " not in text or role == "url":
            return "url", _page(text)
    elif role in _CODE:
        return "command", " ".join(text.split())
    elif role in _PATHS:
        return "path", text.removeprefix("~/").removeprefix("./").removeprefix("$home/")
    elif _DATE.match(text):
        return "date", text[:10]
    elif match := _EMBEDDED(text).fullmatch(text) or (
        " " in text and _EMBEDDED(text).fullmatch(text.replace(" ", ""))
    ):
        return str(match.lastgroup), text
    elif _NUMBER.fullmatch(text):
        if len(squeezed(text)) >= 7 and role != "amount":
            return "phone" if role == "recipient" else "id", text
        return "id" if role in ("target", "recipient", "credential") else "number", text.removesuffix(".0")
    elif role == "recipient" and _BARE_URL(text).fullmatch(text):
        return "url", text
    return "name" if " " in text or text.isalpha() else "id", " ".join(text.split())


def _names(text: str) -> list[str]:
    return [name[0] for start, _ in runs(text, _NAME_RUN, 12) if (name := _NAME.match(text, start))]


def _commands(script: str) -> list[str]:
    for sign in _COMMAND_BREAKS:
        script = script.replace(sign, "\n")
    pieces = [" ".join(piece.split()).strip(" )'\"") for piece in script.split("\n")]
    return [piece for piece in pieces if len(piece) >= 8 and " " in piece and piece[0] not in "-#*"]


def _passages(text: str) -> list[str]:
    """A few runs of words from along the text: enough to notice that it was copied, in whole or in part."""
    found = []
    for line in _spread([line for line in text.split("\n") if len(line) >= 16], 5):
        parts = line.split()
        if len(parts) < 3:
            found.append(line.strip()[:48] if line.isascii() else line.strip()[-16:-2])
        else:
            found.append(" ".join(parts[:5]))
            if (last := (len(parts) - 5) // 4 * 4) > 0:
                found.append(" ".join(parts[last : last + 5]))
    return [run for run in found if len(run) >= 12]


def _spread(items: list[_T], count: int) -> list[_T]:
    """At most `count` items, evenly spaced, with the first and the last."""
    if len(items) <= count:
        return items
    return [items[index * (len(items) - 1) // (count - 1)] for index in range(count)]


def _page(url: str) -> str:
    return _without_scheme(url).rstrip("/.,;:!?")


def _without_scheme(url: str) -> str:
    start = _URL_START.match(url)
    return url[start.end() :] if start else url
