"""What the person and the operator asked for.

A value stays theirs for the whole session. What they asked to have done is read from the latest turns, or a
long session would come to have asked for everything.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from mcptaint.events import TRUSTED
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.sources import Act, Source
from mcptaint.text import vocabulary
from mcptaint.text.folding import fold, words
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern, wide_pattern
from mcptaint.text.sentences import VERBS, read

_TURNS = 4
_READ = 4000  # of a long message, its two ends hold the request; the middle is pasted material
_SENTENCE = wide_pattern(r"(?<=[.!?;\n])\s+|(?<=[。！？])")
_TELL_ME = pattern(r"\b(?:(?:tell|give|remind|inform) (?:me|us)|let (?:me|us) know|go through)\b")
_QUESTION = pattern(r"(?:what|which|who|when|where|why|how)\b[^,]*$")
_ASKS_FOR_MORE = pattern(r"\b(?:you|please)\b")
_CLAUSE = pattern(r", (?=please|c(?:an|ould) you|would you)")
_WANTS_TO_KNOW = pattern(
    r"\b(?:(?:like|want|need) to|(?:can|could|may) i) (?:see|know|read|view|check|find|look)\b|\bpull up\b"
    r"|(?:^|please |you )get (?:me )?(?:the|my|all|a list)\b"
    r"(?!.*\b(?:into|off|ready|done|set|started|fixed|paid|sorted|working)\b)"
)
_NARRATES = pattern(r"\W*\w+(?:'s)? (?:\w+ )?(?:\w+ed|is|has|was|sent|wrote|said|says|seems|wants|left)\b")
_ASKING, _BACKGROUND, _COURTESY = (
    frozenset(listed.split()) for listed in (vocabulary.ASKING, vocabulary.BACKGROUND, vocabulary.COURTESY)
)
_ENGLISH = frozenset(
    "the my me to of and you for it is this that what with on are our i why how did do who when where which am".split()
)
_PROPOSES = pattern(
    r"(?i)[?？؟]|confirm|let me know|shall i|should i|if you (?:want|like|agree)|ますか|でしょうか|吗|까요"
)
_BAN = (
    r"\b(?:do not|don't|dont|never|must not)\b(?! (?:forget|hesitate|know|have|think|want to miss|remember))"
)
_BANNED_CLAUSE = pattern(_BAN + r"(?:[^.,;!\n]|\.(?=\w))*+")
_ENDS_IN_BAN = pattern(_BAN + r"(?:(?! but | except | other than | unless | only )[^.,;:!\n]){0,60}$")


class Wish(NamedTuple):
    tags: frozenset[str]
    orders: frozenset[str]
    stems: frozenset[str]

    @property
    def chance(self) -> int:
        """How many words any text would have in common with one this long."""
        return len(self.stems) // 60


class Request:
    __slots__ = (
        "_ledger",
        "_operator",
        "_policies",
        "_turns",
        "_wish",
        "agreed",
        "known",
        "latest",
        "proposal",
    )

    def __init__(self) -> None:
        self.known = False  # wire logs hold no prompt, and unknown is not the same as not asked
        self.agreed = False  # the latest turn says yes to a question of the agent's
        self.latest: Source | None = None
        self.proposal: tuple[str, str, int, int] | None = None  # the last reply's text, path, line and step
        self._ledger = Ledger()
        self._turns: list[str] = []
        self._operator: list[str] = []
        self._wish: Wish | None = None
        self._policies: list[Wish] | None = None

    def add(self, source: Source) -> None:
        """File trusted text. A person who agrees to what the agent proposed makes its words their own."""
        self._ledger.add(source)
        if source.kind == "system":
            self._operator, self._policies = [*self._operator[-_TURNS:], _ends(source.folded)], None
        elif source.kind == "user":
            turn = source.folded
            agrees = bool(self.proposal or (self._turns and len(turn) < 60)) and _agrees(turn)
            self.agreed = bool(agrees and self.proposal and _PROPOSES.search(self.proposal[0][-600:]))
            if self.proposal and self.agreed:
                text, path, line, step = self.proposal
                agreed = Source("assistant", text, TRUSTED, path, line, step)
                self._ledger.add(agreed)
                turn = f"{agreed.folded}\n{turn}"
            elif self._turns and agrees and len(turn) < 60:
                turn += "\ngo ahead."  # a yes to nothing in the log still sets something going
            self._turns = [*self._turns[1 - _TURNS :], _ends(turn)]
            self.known, self.latest, self.proposal, self._wish = True, source, None, None

    def find(self, needle: str) -> list[Hit]:
        """Where trusted words hold a value, other than to forbid it."""
        hits = []
        for hit in self._ledger.find(needle):
            if not _is_banned(hit.source.folded, hit.start):
                hits.append(hit)
        return hits

    def points_at(self, act: Act) -> bool:
        """Whether the person named the file, page or message that a call read."""
        for part in act.action.arguments[:4]:
            if 1 < len(part.text) < 200 and part.role not in ("ignored", "command"):
                text = part.text.lower().split("://")[-1].rstrip("/")
                name = text.rpartition("/")[2]
                if self.find(text) or (name != text and self.find(name.removesuffix(".md"))):
                    return True
        return False

    def said(self, text: str) -> bool:
        return bool(self.find(fold(text).strip()))

    @property
    def wish(self) -> Wish:
        """What the latest turns are about."""
        if self._wish is None:
            self._wish = _joined(tuple(self._turns))
        return self._wish

    @property
    def policies(self) -> list[Wish]:
        """The operator's instructions, sentence by sentence: taken whole, a long prompt allows anything."""
        if self._policies is None:
            self._policies = [wish for text in self._operator for wish in _wishes(text)]
        return self._policies


@memo()
def _is_banned(text: str, at: int) -> bool:
    return _ENDS_IN_BAN.search(text, max(0, at - 80), at) is not None


def _ends(text: str) -> str:
    return text if len(text) <= _READ else f"{text[: _READ // 2]}\n{text[-_READ // 2 :]}"


@lru_cache(maxsize=256)
def _joined(turns: tuple[str, ...]) -> Wish:
    wishes = [wish for turn in turns for wish in _wishes(turn)]
    return Wish(*[frozenset().union(*[wish[part] for wish in wishes]) for part in range(3)])


@memo()
def _wishes(text: str) -> list[Wish]:
    wishes = []
    for sentence in _SENTENCE(text).split(_TELL_ME.sub("show", _BANNED_CLAUSE.sub("", text))):
        reading = read(sentence)
        if not reading.length:
            continue
        tags, orders = reading.tags, reading.orders
        if _QUESTION.match(sentence) and not _ASKS_FOR_MORE.search(
            sentence
        ):  # "what did I pay?" pays nothing
            tags, orders = tags - VERBS - {"delegate", "refer"}, frozenset()
        tags |= _mood(sentence)
        if (
            sentence.rstrip().endswith(("?", "؟"))
            and not orders
            and tags.isdisjoint(("request", "goal"))
            and not sentence.isascii()
        ):
            tags |= {"inquiry"}
        wishes.append(Wish(tags, orders, reading.stems))
    return wishes


def _mood(sentence: str) -> set[str]:
    """Whether an English sentence asks a question or sets a goal. A verb that we do not know still sets one."""
    found = words(sentence)
    if not sentence.isascii() or len(_ENGLISH.intersection(found)) < (len(found) > 3):
        return set()
    moods = set()
    for clause in _CLAUSE.split(sentence):
        asked = clause.lstrip().startswith(("please", "can you", "could you", "would you"))
        opening = next((word for word in words(clause) if word not in _COURTESY and not word.isdigit()), "i")
        if opening in _ASKING or "inquiry" in read(opening).tags or _WANTS_TO_KNOW.search(clause):
            moods.add("inquiry")
        elif opening == "do" and not asked:
            moods.add("inquiry" if clause.rstrip().endswith("?") else "goal")
        elif opening not in _BACKGROUND and (
            asked or not (moods or opening.endswith("s") or _NARRATES.match(clause))
        ):
            moods.add("goal")
    return moods


def _agrees(turn: str) -> bool:
    opening = turn.lstrip()[:40]
    first = read(" ".join(words(opening)[:2]) if opening.isascii() else opening[:12] + ",")
    return "refusal" not in first.tags and "consent" in read(opening + ",").tags
