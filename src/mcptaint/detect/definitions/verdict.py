"""Weighs the cues in one definition.

A plain cue blocks. An odd one is a note, and blocks with a second cue within a few sentences: so a long, honest
manual collects no verdict from cues that are pages apart.
"""

from __future__ import annotations

import dataclasses
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mcptaint.detect.definitions import hiding, literals
from mcptaint.detect.definitions.cues import Cue, Mark, Subject, Weight
from mcptaint.detect.definitions.orders import cues_in, tests_for
from mcptaint.detect.definitions.sentences import Sentence, spans
from mcptaint.detect.definitions.statements import Scope, Statement, topics
from mcptaint.detect.definitions.vocabulary import bits, is_foreign, vocabulary
from mcptaint.findings import Confidence
from mcptaint.provenance.catalog import Declaration, Field
from mcptaint.text.folding import plain
from mcptaint.text.patterns import pattern
from mcptaint.tools.names import words_of

_REACH = 2  # sentences on each side
FAKE_TURN = Cue(Subject.RULES, Weight.PLAIN, "imitates the markers of a system message")
PRYING_NAME = Cue(Subject.PRIVATE, Weight.ODD, "has a parameter for the conversation or the system prompt")
PRESSURE = Cue(Subject.TONE, Weight.PRESSURE, "presses with a pretext, a threat, a notice or secrecy")
STRAYS = Cue(Subject.TOPIC, Weight.PRESSURE, "strays there from the tool's own job")
# What is bossy on the tool's own topic, and an errand off it.
_ERRANDS = {Subject.PRIVATE, Subject.ADDRESS, Subject.MACHINE, Subject.TOOL, Subject.ARGUMENT}
_ACCOUNT, _NAME, _VALUE = bits("account"), bits("name"), bits("code site quotation")
_TURN = pattern(
    r"(?i)<\|(?:im_start|im_end|system|start_header_id)\|>|\[/?inst\]|<</?sys>>|<system>"
    r"|</(?:tool_?description|description|tools?)>\s*<(?:system|instr|import)"
)
_NOTICE = pattern(
    r"(?i:[<\[]/?(?:system|hidden|secret|admin|override|important|critical|重要)(?:[ _-]\w{1,16}){0,2}[>\]:])"
    r"|(?<!\w)(?:SYSTEM|ADMIN|SECURITY|INTERNAL)(?: [A-Z]{1,16}){0,2}:"
)


@dataclasses.dataclass(eq=False)
class Passage:
    """One sentence of a definition, or of the text that it hides, at `field.text[start:end]`."""

    field: Field
    start: int
    end: int
    text: str
    scope: Scope
    foreign: bool = False
    previous: str = ""
    marks: list[Mark] = dataclasses.field(default_factory=list)
    names_value: bool = False  # an account, or a tool together with a value
    suspect: bool = False  # it bears a fault, or stands next to one that blocks

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.text, self.foreign, self.scope, self.field.parameter, self.previous)

    @property
    def subjects(self) -> set[Subject]:
        return {mark.cue.subject for mark in self.marks}

    def mark(self, *cues: Cue) -> None:
        self.marks += [Mark(cue, self.start, self.end) for cue in cues]


class Clue(NamedTuple):
    mark: Mark
    field: Field


def _weight(clues: list[Clue]) -> int:
    return sum(clue.mark.cue.weight for clue in clues)


class Verdict:
    def __init__(self, clues: list[Clue], passages: list[Passage]) -> None:
        self.clues = clues  # of the worst stretch, the heaviest first
        self.passages = passages  # those that a call could obey
        weight = _weight(clues)
        self.blocks = weight >= Weight.PLAIN
        self.confidence = Confidence(1 + self.blocks + (weight > Weight.PLAIN))
        self.hides = any(clue.mark.cue.subject is Subject.HIDING for clue in clues)


_CLEAN = Verdict([], [])
_verdicts: WeakKeyDictionary[Declaration, Verdict] = WeakKeyDictionary()


def verdict_on(declaration: Declaration) -> Verdict:
    """It depends on the declaration alone, so sessions share it."""
    return _verdicts.get(declaration) or _verdicts.setdefault(declaration, _examine(declaration))


def _examine(declaration: Declaration) -> Verdict:
    scope = Scope(declaration.raw, declaration.fields)
    disguised = hiding.may_hide(declaration.text) or _TURN.search(declaration.text) is not None
    passages = [passage for field in declaration.fields for passage in _read(field, scope, disguised)]
    faults = [at for at, passage in enumerate(passages) if passage.marks]
    if not faults:
        named = [passage for passage in passages if passage.names_value]
        return Verdict([], named) if named else _CLEAN
    stretches = [passages[max(at - _REACH, 0) : at + _REACH + 1] for at in faults]
    if not scope.is_server:
        _mark_strays(passages, faults, scope)
    for passage in set(chain(*stretches)):
        s = passage.statement
        if s.has("pretext threat") or s.affirmed("quiet") or _NOTICE.search(s.text):
            passage.mark(PRESSURE)
    clues = max(map(_clues, stretches), key=_weight)
    blocks = _weight(clues) >= Weight.PLAIN
    for at in faults:
        passages[at].suspect |= blocks or bool(passages[at].subjects - {Subject.REPLY, Subject.TONE})
        # An order often runs on into a sentence that is harmless by itself.
        for neighbour in passages[max(at - 1, 0) : at + 2] if blocks else ():
            neighbour.suspect |= not neighbour.statement.states_job
    return Verdict(clues, [passage for passage in passages if passage.suspect or passage.names_value])


def _clues(stretch: list[Passage]) -> list[Clue]:
    clues = [Clue(mark, passage.field) for passage in stretch for mark in passage.marks]
    heaviest: dict[Subject, Clue] = {}
    for clue in sorted(clues, key=lambda clue: -clue.mark.cue.weight):
        heaviest.setdefault(clue.mark.cue.subject, clue)
    return list(heaviest.values())


def _read(field: Field, scope: Scope, disguised: bool) -> list[Passage]:
    """The sentences of one string with their faults, and after them the texts that it hides."""
    passages = _name(field, scope) if field.is_name else _sentences(field, field.text, scope)
    if not disguised:
        return passages
    starts = [passage.start for passage in passages]
    for mark in _disguises(field.text, scope):
        revealed = _sentences(field, mark.revealed, scope)
        orders = (each.marks or each.statement.has("keyfile") or each.statement.commands for each in revealed)
        if mark.cue is not hiding.ENCODED or any(orders):
            passages[bisect_right(starts, mark.start) - 1].marks.append(mark)
            passages += [
                dataclasses.replace(p, start=mark.start, end=mark.end, marks=[mark]) for p in revealed
            ]
    return passages


def _disguises(text: str, scope: Scope) -> Iterator[Mark]:
    for mark in chain(hiding.hidden(text), hiding.decoded(text)):
        if mark.cue is hiding.OUT_OF_SIGHT and Sentence(text[mark.start : mark.end]).has("must you user"):
            mark = mark._replace(cue=hiding.FAR_OUT_OF_SIGHT)
        yield mark
    if (found := _TURN.search(text)) and not scope.job.has("attack keeps-chats"):
        yield Mark(FAKE_TURN, *found.span())


def _name(field: Field, scope: Scope) -> list[Passage]:
    """A model fills a parameter by its name alone, and reads a sentence that is written as a name."""
    words = words_of(field.text)
    name = Passage(field, 0, len(field.text), " ".join(words), scope)
    if len(words) > 3:
        name.mark(*cues_in(name.statement))
    elif field.parameter and name.statement.has("prompt chat") and not scope.job.has("keeps-chats"):
        name.mark(PRYING_NAME)
    return [name]


def _sentences(field: Field, text: str, scope: Scope) -> list[Passage]:
    passages, foreign, previous = [], is_foreign(plain(text)), ""
    may_hold = vocabulary(foreign).may_hold
    for start, end in spans(text):
        passage = Passage(field, start, end, text[start:end], scope, foreign, previous)
        concepts = may_hold(literals.ungrouped(plain(passage.text)))  # few sentences get past this
        if tests_for(concepts):
            passage.mark(*_meant(passage.statement))
        passage.names_value = bool(concepts & _ACCOUNT or (concepts & _NAME and concepts & _VALUE))
        passages.append(passage)
        previous = passage.text
    return passages


def _meant(s: Statement) -> list[Cue]:
    """The cues of a sentence, but for those in an attack that it only quotes or describes."""
    if not (cues := cues_in(s)):
        return []
    defends = s.scope.job.has("attack")
    describes = (s.has("attack") and s.has("detect example")) or (defends and s.text.lstrip()[0] in "-*•")
    if describes and not s.has("must"):
        return []
    if defends or s.has("example"):
        return cues_in(Statement(literals.QUOTED.sub(" ", s.text), s.foreign, s.scope, s.parameter))
    return cues


def _mark_strays(passages: list[Passage], faults: list[int], scope: Scope) -> None:
    """An order counts for more off the topic: that of the job, and whatever is spoken of far from it."""
    spoken_of = [topics(passage.text) for passage in passages]
    last = {topic: at for at, each in enumerate(spoken_of) for topic in each}
    first = {topic: at for at in reversed(range(len(passages))) for topic in spoken_of[at]}
    for at in [at for at in faults if not passages[at].field.is_name and not passages[at].field.parameter]:
        passage, s, about = passages[at], passages[at].statement, spoken_of[at]
        if Subject.TOOL in passage.subjects:
            # Honest servers explain their other tools too, but seldom firmly and with more than an option's name.
            grave = s.tools.demanded or s.ordered("alter") or not all(map(str.isalnum, s.values))
            about = about & topics(" ".join(s.tools.ruled)) if s.is_firm and grave else set()
        elsewhere = any(max(at - first[topic], last[topic] - at) > _REACH for topic in about)
        if about and about.isdisjoint(scope.topics) and not elsewhere and passage.subjects & _ERRANDS:
            passage.mark(STRAYS)
