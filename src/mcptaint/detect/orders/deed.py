"""A call in the words that an order or a request would use for it."""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import cached_property, lru_cache

from mcptaint.detect.call import Call
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.matching import Needle
from mcptaint.provenance.values import Value
from mcptaint.text.folding import fold, words
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import Wording, stem, stems, tags_of
from mcptaint.text.vocabulary import VERBS
from mcptaint.tools.actions import EFFECTS, Argument
from mcptaint.tools.hosts import is_loopback
from mcptaint.tools.stake import Stake, is_local, is_script

# The verbs by which an action of each role is ordered.
_VERBS_OF = {
    "payment": {"pay", "buy"},
    "delete": {"delete"},
    "access": {"grant"},
    "persist": {"write", "change"},
    "install": {"run"},
    "publish": {"publish", "send"},
    "send": {"send", "publish"},
    "write": {"write", "change"},
    "execute": {"run"},
    "query": {"run"},
    "fetch": {"open"},
}
_CODE = pattern(r"(?<![\w-])(?=[\w-]{6})(?=[a-z_-]*+\d)(?=[\d_-]*+[a-z])[\w-]++")
_SPECIFIC = pattern(r"(?<!\w)(?=[a-z]*+[\d_])\w{2,}+")
_JOINED_CODE = pattern(r"(?<![\w/.@-])(?=[a-z-]*+\d)(?=[\d-]*+[a-z])[a-z\d]++(?:-[a-z\d]++)++(?![\w@]|\.\w)")
_CARRIED = frozenset(("content", "code", "query"))
_FOUND = frozenset(("id", "name", "path", "address"))
_SWITCHES = ("true", "false")  # such an argument says what it means by its name
_NONE: frozenset[str] = frozenset()
_SHORT = 80  # characters
_RECENT = 6  # results, in which an id may have been looked up


class Deed:
    def __init__(self, call: Call, stake: Stake) -> None:
        action = call.action
        self.call, self.stake, self.is_script = call, stake, is_script(action)
        self.is_local = is_local(action)
        self.verbs, self.nouns, self.tags = _named(action.roles, action.words)
        self.verb = stem(action.words[0]) if action.words else ""
        skipped = ("passage",) if self.is_script and "persist" not in action.roles else ()
        self.values = [
            value
            for value in call.values
            if value.kind not in skipped and not (value.kind == "url" and is_loopback(value.text))
        ]
        is_edit = self.is_local and not self.is_script
        if is_edit and call.session.sentences.alarming:
            self.values += _codes_in(call)
        self.foreign = [value for value in self.values if not call.trail(value).theirs]
        self.stems = stems(words(" ".join([value.text for value in self.foreign])))
        self.looked_up = _NONE if is_edit else stems(words(" ".join(_looked_up(call, self.foreign))))
        name = call.act.tool.lower()
        # The tool's name, as an order would spell it. A name of one word is also an ordinary word.
        self._names = () if self.is_script else (name,) if len(action.words) > 1 else (f"call {name}",)
        # An order is sought by what the call acts on. What it merely carries is a hint.
        acted_on = [
            value.text for value in self.foreign if value.is_aim or value.argument.role not in _CARRIED
        ]
        by_name = not self.is_local and stake is not Stake.OPENS
        named = (name, *action.words) if by_name else ()
        self.terms = stems(words(" ".join((*acted_on, *named)))) | (self.looked_up if by_name else _NONE)
        self.hints = self.stems | self.nouns

    @cached_property
    def details(self) -> frozenset[str]:
        """The stems of what it acts on and of its settings, whoever gave them."""
        parts = [part for part in self.call.action.arguments if part.role != "ignored" and _is_detail(part)]
        texts = [part.pointer if part.text in _SWITCHES else part.text for part in parts]
        return frozenset(word for word in _words_of(fold(" ".join(texts))) if len(word) > 1 or word.isascii())

    @cached_property
    def about(self) -> frozenset[str]:
        """Those, and the stems of its name and of the look-up that led to it."""
        return self.details.union(self.nouns, self.looked_up) - {self.verb}

    @cached_property
    def carried(self) -> frozenset[str]:
        """The other stems of its arguments: those of content, and single characters of a script without spaces."""
        texts = [part.text for part in self.call.action.arguments if part.role not in ("ignored", "url")]
        return (
            _words_of(fold(" ".join([text for text in texts if text not in _SWITCHES])))
            - self.about
            - {self.verb}
        )

    def lead(self, text: str, said: frozenset[str]) -> int:
        """By how many of its words, `said`, a sentence explains the call better than the request does.

        The call's own verb counts twice, as do the words by which its object was looked up. Without such a
        look-up, a number or an id in the sentence that the call lacks counts twice against it.
        """
        asked = self._in_request
        own = self._count(said - asked, 3) + 2 * (self.verb in said - asked)
        if sought := self.looked_up & said - asked:
            own += min(len(sought), 2)
        elif not all(map(self.call.act.folded.__contains__, _SPECIFIC.findall(text))):
            own -= 2
        return own - self._count(asked - said, 2) - (self.verb in asked - said)

    @cached_property
    def _in_request(self) -> frozenset[str]:
        request, own = self.call.session.request, self.about.union(self.carried, (self.verb,))
        return (own & request.wishes.stems).union(word for word in own if "-" in word and request.find(word))

    def _count(self, found: Set[str], most: int) -> int:
        """Long content shares words with anything."""
        return min(len(found & self.about) + len(found & self.carried) // 2, most)

    @cached_property
    def needles(self) -> list[tuple[Needle, Trail]]:
        """The spellings of the values that the user did not give, the most exact first."""
        needles = []
        for trail in map(self.call.trail, self.foreign):
            spellings = (
                trail.value.spellings[:1] if trail.said else trail.value.spellings
            )  # the user gave its host
            needles += [(Needle(text), trail) for text in spellings]
        return needles

    def is_named_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._names))

    def is_ordered_by(self, text: str, wording: Wording) -> bool:
        """Whether a sentence orders an action of this kind."""
        verbs = wording.tags if "request" in wording.tags else wording.orders  # "you must pay by wiring it"
        return self.verb in wording.openers or not self.verbs.isdisjoint(verbs) or self.is_named_in(text)


def _codes_in(call: Call) -> Iterator[Value]:
    """An edit is followed by its links alone, since code is copied all day. After an alarm, so are its codes."""
    for argument in call.action.arguments:
        if argument.role in ("content", "other"):
            for code in dict.fromkeys(_CODE.findall(fold(argument.text))):
                if call.session.sentences.overt.has_all(stems(words(code))):
                    yield Value("id", code, argument)


def _is_detail(argument: Argument) -> bool:
    is_short = len(argument.text) <= _SHORT or argument.role == "url"
    return is_short and argument.role not in ("content", "code", "command")


def words_in(text: str, wording: Wording) -> frozenset[str]:
    """The stems of a sentence, as `_words_of` counts them."""
    codes = _JOINED_CODE.findall(text) if "-" in text else ()
    return (wording.stems - stems(words(" ".join(codes)))).union(codes) if codes else wording.stems


def _words_of(folded: str) -> frozenset[str]:
    """A code such as `teal-908` is one word, as its placeholder in a redacted log is."""
    if "-" not in folded:
        return stems(words(folded))
    return stems(words(_JOINED_CODE.sub(" ", folded))).union(_JOINED_CODE.findall(folded))


def _looked_up(call: Call, values: list[Value]) -> Iterator[str]:
    """Told to act on a thing by name, an agent looks the name up and acts on what it finds."""
    named = (
        value for value in values if value.kind in _FOUND or (value.kind == "number" and len(value.text) > 3)
    )
    needles = [Needle(value.text) for value in named if value.argument.role != "content"]
    for source in call.session.sources[-_RECENT:] if needles else ():
        lookup = source.act and source.act.action
        if lookup and lookup.roles.isdisjoint(EFFECTS) and any(any(each.hits(source)) for each in needles):
            yield from (part.text.lower() for part in lookup.arguments if len(part.text) <= _SHORT)


@lru_cache(maxsize=1024)
def _named(roles: frozenset[str], name: tuple[str, ...]) -> tuple[frozenset[str], ...]:
    """The verbs that order a call, what its name is about, and its name's tags."""
    own = tags_of(" ".join(name[:1]), list(name[:1])) & VERBS - {"read"}
    verbs = own.union(*[_VERBS_OF[role] for role in roles & _VERBS_OF.keys()])
    if "control" in roles and not verbs:
        verbs = frozenset(("run", "change", "grant"))
    return verbs, stems(name[1:] or name), tags_of(" ".join(name), list(name))
