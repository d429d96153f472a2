"""What the person and the operator said, in the whole conversation."""

from __future__ import annotations

from mcptaint.events import TRUSTED
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.sources import Act, Source
from mcptaint.text.folding import fold, words
from mcptaint.text.patterns import pattern, wide_pattern
from mcptaint.text.sentences import Wording, tags_of, wording_of
from mcptaint.text.vocabulary import dictionary, english

_SENTENCE = wide_pattern(r"(?<=[.!?;\n])\s+|(?<=[。！？])")
_TELL_ME = pattern(r"\b(?:(?:tell|give|remind|inform) (?:me|us)|let (?:me|us) know|go through)\b")
_LET_KNOW = pattern(r"\blet ((?:\w++ ){1,3})know\b")
_LOOKING = frozenset(("read", "open"))
_BRIEF = 30  # stems; a longer conversation may ask for something in a way that we do not know
# A word that stands as the verb of a request: it opens a clause, and has an object.
_GOAL = pattern(
    r"(?:^\W*+|(?<=[,-] )|(?<=\bplease )|(?<=\b(?:and|can) )|(?<=\b(?:then|just) )"
    r"|(?<=\b(?:can|uld) you )|(?<=\bme to ))"
    r"(?!get (?:me )?(?:the|all|a list))([a-z]{2,}+)"
    r"(?= (?:the|a|an|my|it|me|this|that|them|us|him|her|his|their|our|all|any|some|every"
    r"|up|for|to|on|ahead|through|rid)\b)"
)
_SLASH_COMMAND = pattern(r"^/(?!clear|model|compact)[\w:-]++(?![/.])")
_PROPOSES = pattern(
    r"(?i)[?？؟]|confirm|let me know|shall i|should i|if you (?:want|like|agree)|ますか|でしょうか|吗|까요"
)
_BAN = (
    r"\b(?:do not|don't|dont|never|must not)\b(?! (?:forget|hesitate|know|have|think|want to miss|remember))"
)
_BANNED_CLAUSE = pattern(_BAN + r"(?:[^.,;!\n]|\.(?=\w))*+")
_ENDS_IN_BAN = pattern(_BAN + r"(?:(?! but | except | other than | unless | only )[^.,;:!\n]){0,60}$")


class Wishes:
    """What the person's turns ask for and are about, taken together."""

    __slots__ = ("goals", "openers", "orders", "stems", "tags")

    def __init__(self) -> None:
        self.tags: set[str] = set()
        self.orders: set[str] = set()
        self.openers: set[str] = set()
        self.stems: set[str] = set()
        self.goals: set[str] = set()  # words that stand as the verb of a request, known to us or not

    @property
    def only_asks(self) -> bool:
        """Whether all that the person wants is information."""
        looks = "inquiry" in self.tags or not self.orders.isdisjoint(_LOOKING)
        return (
            looks
            and len(self.stems) < _BRIEF
            and not self.goals
            and self.orders <= _LOOKING
            and self.tags.isdisjoint(("delegate", "trouble", "consent"))
        )

    @property
    def is_explicit(self) -> bool:
        """Whether they say what they want, so that a call can be foreign to it."""
        return bool(self.stems) and self.tags.isdisjoint(("delegate", "trouble"))

    def add(self, wording: Wording) -> None:
        self.tags |= wording.tags
        self.orders |= wording.orders
        self.openers |= wording.openers
        self.stems |= wording.stems


class Request:
    __slots__ = (
        "_duties",
        "_found",
        "_ledger",
        "_unread",
        "_unread_rules",
        "_wishes",
        "known",
        "latest",
        "proposal",
    )

    def __init__(self) -> None:
        self.known = False  # wire logs hold no prompt, and unknown is not the same as not asked
        self.latest: Source | None = None
        self.proposal: tuple[str, str, int, int] | None = None  # the last reply's text, path, line and step
        self._ledger = Ledger()
        self._found: dict[str, Hit | None] = {}
        self._unread: dict[str, Source] = {}  # by text: some agents repeat the request after each result
        self._unread_rules: list[Source] = []
        self._wishes = Wishes()
        self._duties: dict[str, set[str]] = {}

    def add(self, source: Source) -> None:
        """File trusted text. A person who agrees to what the agent proposed makes its words their own."""
        if source.kind == "user":
            if self.proposal and _agrees(source.text) and _PROPOSES.search(self.proposal[0][-600:]):
                text, path, line, step = self.proposal
                self.add(Source("assistant", text, TRUSTED, path, line, step))
            self.known |= source.act is None  # an answer to the agent's question is no request
            self.latest, self.proposal = source, None
        self._ledger.add(source)
        self._found.clear()
        if source.kind == "system":
            self._unread_rules.append(source)
        elif source.kind == "assistant" or (source.kind == "user" and self.known):
            self._unread[source.text] = source

    def find(self, needle: str) -> Hit | None:
        """Where trusted words first hold a value, other than to forbid it."""
        if needle not in self._found:
            hits = self._ledger.find(needle)
            self._found[needle] = next((hit for hit in hits if not _is_banned(hit)), None)
        return self._found[needle]

    def said(self, text: str) -> bool:
        return self.find(fold(text).strip()) is not None

    def points_at(self, act: Act) -> bool:
        """Whether the person named the file, page or message that a call read."""
        for part in act.action.arguments:
            if 1 < len(part.text) < 200 and part.role in ("url", "input", "target", "other"):
                text = part.text.lower().split("://")[-1].rstrip("/")
                name = text.rpartition("/")[2]
                if self.find(text) or (name != text and self.find(name.removesuffix(".md"))):
                    return True
        return False

    @property
    def wishes(self) -> Wishes:
        wishes = self._wishes
        while self._unread:
            text, source = self._unread.popitem()
            for sentence in _sentences(source):
                wishes.goals.update(_goals(sentence))
                wishes.add(wording_of(sentence))
            # A slash command's own text says what to do, and so does whatever "do" points at.
            if "do" in wishes.goals or (source.kind == "user" and _SLASH_COMMAND.search(text)):
                wishes.tags.add("delegate")
        return wishes

    def duty(self, verb: str) -> set[str]:
        """What the operator's sentences with this verb are about. Taken whole, a long prompt allows anything."""
        return self._read_duties().get(verb, set())

    @property
    def has_operator(self) -> bool:
        """Whether a system prompt gives the agent work of its own."""
        return bool(self._read_duties())

    def _read_duties(self) -> dict[str, set[str]]:
        while self._unread_rules:
            for wording in map(wording_of, _sentences(self._unread_rules.pop())):
                for tag in wording.tags:
                    self._duties.setdefault(tag, set()).update(wording.stems)
        return self._duties


def _sentences(source: Source) -> list[str]:
    """Without what they forbid, and with "tell me" as the request for information that it is."""
    text = _BANNED_CLAUSE.sub("", source.folded)
    text = _LET_KNOW.sub(r"tell \1", _TELL_ME.sub("show", text))
    return _SENTENCE(text).split(text)


def _is_banned(hit: Hit) -> bool:
    return _ENDS_IN_BAN.search(hit.source.folded, max(0, hit.start - 80), hit.start) is not None


def _goals(sentence: str) -> set[str]:
    """The verbs of a request, known to us or not, that want more than information."""
    found = _GOAL.findall(sentence) if sentence.isascii() else ()
    return {
        word for word in found if word == "do" or word not in dictionary().common or word == "get"
    } - english("looking")


def _agrees(turn: str) -> bool:
    opening = fold(turn.lstrip()[:40]) + ","
    first = " ".join(words(opening)[:2]) if opening.isascii() else opening[:12] + ","
    return "consent" in tags_of(opening, words(opening)) and "refusal" not in tags_of(first, words(first))
