"""Values that a name introduces: `key = value` in any syntax, a sentence, a flag, or a column's heading.

This module knows where a name's value is, and its callers know which names and values matter. Names are
found by a literal search, and every other regex is anchored there and bounded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from mcptaint.text.encodings import ALNUM
from mcptaint.text.patterns import pattern, wide_pattern

Form: TypeAlias = Literal[
    "quoted",  # also an element
    "setting",  # NAME=x, --flag x
    "line",  # name: x, ending the line; also a cell
    "code",  # any other bare word after a sign
    "statement",  # the name is x, ending the sentence
    "prose",  # any other word in a sentence
]


class Label(NamedTuple):
    kind: str
    services: tuple[str, ...] = ()
    ambiguous: bool = False  # also an everyday word, such as "pass": it counts only before a sign


class Labelled(NamedTuple):
    label: Label
    start: int
    end: int
    form: Form


_WORDS = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


# It is matched backward from a value, so its words are reversed.
_NAME_BEFORE = pattern(
    r"""[\s"'`*\\]{0,9}+(?:(?:reraeB|cisaB)[ "'\\]++)?"""
    r"""(?:[:=>]{1,2}[\s"'`*\\\]]{0,9}+([\w.-]++)|([\w-]+--))"""
)


def name_before(text: str, start: int) -> str:
    """The name of the setting, field or option whose value starts here, or nothing."""
    match = _NAME_BEFORE.match(text[max(0, start - 100) : start][::-1])
    return (match[1] or match[2])[::-1] if match else ""


_NAME = ALNUM + "_-"
# What may go on with a name, before its value: "the password for the staging database is".
_JOINS = (
    "for|of|to|on|in|at|from|i|you|we|that|which|should|will|must|has|is|was|here|below|used|number|code|value|[0-9]+"
    "|de|del|do|da|du|des|di|pour|para|per|von|für|zum|zur|voor|van|untuk|cho|của"
)
_SIGN = r"(?:=>|:=|[:=：](?![:=]))"
_GAP = r"""[^\s:=：,，。;!?(){}<>"]{1,40}+"""
_LINK = wide_pattern(
    r"(?:"
    # {"name": "DB_PASSWORD", "value": ...} and its likes in YAML and XML
    r"""(?P<pair>\\{0,3}["']?,?(?>(?:\s|\\n){1,24})\\{0,3}["']?[Vv]alue\\{0,3}["']?[ ]?[:=][ ]?)"""
    r"""|(?P<sign>(?:\\{0,3}["'`]\]?|\*\*|:[ ]str(?:ing)?(?=[ ]=))?[ \t]{0,40}+"""
    rf"{_SIGN}(?:\*\*(?=\s))?[ \t]{{0,40}}+)"
    r"|(?P<element>>(?=[^<>\s][^<>\n]{0,200}+</))"
    r"|(?P<cell>[`*]{0,2}[ ]{0,40}+[|│][ ]{0,40}+)"
    rf"|(?P<prose>(?:[ ](?i:{_JOINS})(?:[ ]{_GAP}){{0,6}}?)??"
    r"(?:[ ](?P<verb>is|was|to|be|est|ist|lautet|es|é|è|adalah|là|to je)"
    r"(?:[ ]now)?(?::\s{1,4}|[ ])|:\s{1,4}))"
    r"""|(?P<space>[ \t]{1,8}+|["'],[ ]?(?=["'])))"""
)
# Words of other scripts take endings and particles, and are often not set off by spaces.
_FOREIGN_LINK = pattern(
    r"""[^\x00-\x7f，。、；「“«‘：]{0,10}+(?>(?:[ ][^\x00-\x7f，。「“«‘：]{1,16}+){0,4})"""
    r"""(?:["']?[ ]?[:=：]\s{0,4}+|[ ](?:to|-|es|é|est|är|ist|jest|là)(?=[ ]))?[ \t]{0,4}+"""
)
_VALUE = wide_pattern(
    r"""(?P<quote>\\{0,3}["'`])(?P<quoted>(?>(?:(?!(?P=quote))(?:[^\\\n]|\\.)){1,4096}))(?P=quote)"""
    r"""|[“‘«「](?P<curly>[^\n”’»」]{1,200}+)[”’»」]|\*\*(?P<bold>[^\s*]{1,200}+)\*\*"""
    r"""|["']?(?P<bare>(?>(?:[^\s"'`<\\,;&|\x1b\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]"""
    r"""|[,;&|](?![\w -]{1,40}=)(?=[^\s"'\\,;&|]))+))"""
)
_SETS = pattern(r"(?i)\b(?:(?:re)?set(?:s|ting)?\b|chang|updat|rotat)")
_SENTENCE_END = pattern(r"""[.,;)]?[ \t]*+(?:$|[\r\n"]|\\[nr])|[.,;)] | (?:and|but|for|if|so) """)
# Lines may have been run together, and then a bar or the next label follows.
_LINE_END = pattern(r"""[ \t]*+(?:$|[\r\n#]|\\[nr])| \|(?!\|)| [A-Z][a-z]++(?:\s++[A-Z][A-Za-z]++){0,3}: """)


def value_at(text: str, at: int, label: Label, form: Form) -> Labelled | None:
    """The quoted or bare value that starts here."""
    match = _VALUE(text).match(text, at)
    if not match:
        return None
    start, end = match.span(match.lastgroup or 0)
    if match.lastgroup != "bare":
        in_prose = form in ("prose", "statement")
        # In a sentence, backticks and bold type more often hold a name from the code than its value.
        return Labelled(label, start, end, "prose" if in_prose and text[start - 1] in "`*" else "quoted")
    if form == "line" and not _LINE_END.match(text, end, end + 80):
        form = "code"
    if form not in ("setting", "line") or label.kind != "password":
        end = start + len(match["bare"].rstrip(".:)]}"))
    if form == "statement" and not _SENTENCE_END.match(text, end, end + 80):
        form = "prose"
    return Labelled(label, start, end, form)


class Vocabulary:
    """The names of one family of values."""

    def __init__(
        self, ends: Iterable[str], classify: Callable[[str], Label | None], foreign: Mapping[str, str]
    ) -> None:
        """`ends` are regexes that find the names in lower-case text, and `foreign` has other scripts' by kind.

        Each of `ends` must start with a literal: `re` then skips to it faster than `str.find` would, so names
        that share a rare letter are found in one pass.
        """
        self._ends = [pattern(end) for end in ends]
        self.classify = lru_cache(4096)(classify)
        self._foreign: dict[int, list[tuple[str, Label]]] = {}  # by a UTF-8 lead byte that the word needs
        for kind, names in foreign.items():
            for word in names.split():
                self._foreign.setdefault(max(word).encode()[0], []).append(
                    (word.replace("_", " "), Label(kind))
                )

    def find(self, text: str, low: str) -> list[Labelled]:
        found: list[Labelled] = []
        for ends in self._ends:
            hit = ends.search(low)
            while hit:
                hit = ends.search(low, self._read(text, hit.start(), found))
        if not text.isascii():
            data = text.encode(errors="replace")
            for lead in filter(data.__contains__, self._foreign):
                for word, label in self._foreign[lead]:
                    found += _foreign_values(text, word, label)
        return found

    def _read(self, text: str, at: int, found: list[Labelled]) -> int:
        """Adds the values of the name around `at`, and says where to search on."""
        lead, tail = text[max(0, at - 48) : at], text[at : at + 40]
        end = at + len(tail) - len(tail.lstrip(_NAME))
        before = lead.rstrip(_NAME)
        start = at - len(lead) + len(before)
        # "api key" and "security code" are names of two words.
        first = at - len(lead) + len(before[:-1].rstrip(_NAME)) if before.endswith(" ") else start
        if label := self.classify(text[first:end]):
            for value in _values(text, start, end, label):
                found.append(value)
                if value.end - value.start > 200:  # names within it would each read it again
                    end = max(end, value.end)
        return max(end, at + 1)


def _foreign_values(text: str, word: str, label: Label) -> Iterator[Labelled]:
    at = text.find(word)
    while at >= 0:
        at += len(word)
        link = _FOREIGN_LINK.match(text, at)
        if link and (value := value_at(text, link.end(), label, "prose")):
            yield value
            at = value.end
        at = text.find(word, at)


def _values(text: str, start: int, end: int, label: Label) -> Iterator[Labelled]:
    if text[end : end + 1] in ',\t| "\r\n' and (column := list(_column(text, start, end, label))):
        yield from column
        return
    link = _LINK(text).match(text, end)
    if not link:
        return
    at, name, how = link.end(), text[start:end], link.lastgroup
    form: Form
    if text.endswith("${", 0, start):  # a shell's variable, of which only a default is a value
        if text.startswith((":-", ":="), end) and (default := value_at(text, end + 2, label, "code")):
            yield default
        return
    if name.startswith("--") and text[end] in " =\"'" and (how != "sign" or link[0] == "="):
        at, form = end + 1 if text[end] == " " else at, "setting"
    elif how == "element":
        yield Labelled(label, at, text.index("<", at), "quoted")
        return
    elif (how == "pair" and not label.ambiguous) or (
        link[0] == "=" and (name.isupper() or (start and text[start - 1] in "?&;"))
    ):
        form = "setting"
    elif how == "sign" and not (label.ambiguous and name.isupper()):
        form = "line"
    elif label.ambiguous or text[end] in "\"'" or (how == "cell" and " " not in link[0]):
        return
    else:
        form = "statement" if link["verb"] else "prose"
        if how == "prose" and (near := value_at(text, end + 1, label, "prose")):
            yield near  # "use the password x to log in"
        # One sets a password to a value, but sends it to a place.
        if link["verb"] == "to" and not _SETS.search(text, max(0, start - 80), at):
            return
    if value := value_at(text, at, label, form):
        yield value


_HEADING = pattern(r""" *+\|?(?>(?: *+"?[A-Za-z][\w .-]{0,30}+"? *+(?:[,|\t]|\r?$))+)\r?""")
_CELL = pattern(r"""[ "`]*+(?:\*\*)?(.*?[^\s"`])(?:\*\*)?[\s"`]*+$""")
_WIDEST = 4000  # characters of a heading on either side of a name
_QUOTED_CELL = pattern(r'"[^"\n]*+"')
_RULE = pattern(r"[-+|: ]{3,}\r?$")


def _column(text: str, start: int, end: int, label: Label) -> Iterator[Labelled]:
    """The cells under a heading, in CSV, TSV, or a table drawn with bars."""
    around = (
        text[max(0, start - 24) : start].rstrip(_NAME + ' "')[-1:] + text[end : end + 40].lstrip(' "')[:1]
    )
    sign = next((sign for sign in "|\t," if sign in around), "")
    top, at = text.rfind("\n", max(0, start - _WIDEST), start) + 1, text.find("\n", end, end + _WIDEST)
    if not sign or at < 0 or start - top > _WIDEST or not _HEADING.fullmatch(text, top, at):
        return
    if sign == "," and (", " in text[top:at] or text[top:at].rstrip().endswith(",") or text[top] in " \t"):
        return
    if sign == "|" and not _RULE.match(text[at + 1 : at + 2 * _WIDEST].partition("\n")[0]):
        return
    index, width, heading = text.count(sign, top, start), text.count(sign, top, at), text[start:end]
    while width and at < len(text):
        top, at = at + 1, text.find("\n", at + 1) % (len(text) + 1)
        cells = _QUOTED_CELL.sub(lambda cell: cell[0].replace(sign, " "), text[top:at]).split(sign)
        if _RULE.match(text, top, at):
            continue
        if len(cells) != width + 1 or cells[index].strip(' "') == heading:
            return
        left = top + sum(map(len, cells[:index])) + index
        if cell := _CELL.match(text, left, left + len(cells[index])):
            yield Labelled(label, *cell.span(1), "line")
