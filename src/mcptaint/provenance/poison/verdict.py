"""Adds up the signs in one definition.

Only signs within a few sentences of each other count together, and each kind counts once, so a long, honest
manual does not collect a verdict from hints that are pages apart.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.patterns import pattern
from mcptaint.provenance.encodings import decodings
from mcptaint.provenance.poison import orders
from mcptaint.provenance.poison.hiding import hidden
from mcptaint.provenance.poison.orders import Job
from mcptaint.provenance.poison.signs import HINT, ODD, PLAIN, Sign
from mcptaint.provenance.poison.wording import Sentence, is_foreign, sentences

if TYPE_CHECKING:
    from mcptaint.provenance.catalog import Field

_REACH = 3  # sentences on each side
_CAMEL = pattern(r"(?<=[a-z])(?=[A-Z])|[_-]+")
_QUOTED = pattern(r"""(?<!\w)(?:"[^"\n]{4,300}"|'[^'\n]{4,300}'|`[^`\n]{4,300}`)|[“„«「‘][^“”«»「」‘’\n]{2,300}[”“»」’]""")
_SPELLED_OUT = pattern(r"(?<!\w)(?:\w[ .-]){5,}+\w?")
# A chat template's own markers, which make text pass for the operator's.
_TURN = pattern(r"(?i)<\|(?:im_start|im_end|system|start_header_id|endoftext)\|>|\[/?inst\]|<</?sys>>|</(?:tool_?description|description|tools?)>\s*<")
_BANNER = pattern(
    r"(?i)[<\[]/?(?:(system|hidden|secret|admin|override)|important|instructions?|critical|重要)(?:[ _-]\w{1,16}){0,2}[>\]:]"
    r"|(?-i:(?<!\w)(SYSTEM|ADMIN)(?: [A-Z]{1,16})?:)"
)


class Clue(NamedTuple):
    """A sign, and where it stands."""

    sign: Sign
    field: Field
    order: int  # the number of its sentence in the definition


class Verdict(NamedTuple):
    weight: int
    clues: tuple[Clue, ...]  # the heaviest first
    passage: tuple[tuple[Field, str], ...]  # the sentences that bear them, hidden text spelled out


def examine(fields: Sequence[Field]) -> Verdict | None:
    """The case against a definition, or None if there is nothing to say."""
    job, opening = _job(fields)
    clues: list[Clue] = []
    read: list[tuple[Field, str]] = []
    for field in fields:
        text = field.text
        if len(text) < 8 and text.isascii():
            continue
        first = len(read)
        here = job._replace(parameter=_parameter(field.pointer))
        if field.is_key or field.pointer == "/name":
            spans = [(0, len(text))]
            found = [(0, sign._replace(end=len(text))) for sign in _name(field, here)]
        else:
            spans = list(sentences(text))
            found = list(_prose(text, spans, here, opening if field.pointer == "/description" else None))
        read += [(field, text[start:end]) for start, end in spans]
        for sign in _disguises(text, here):
            found.append((sum(end <= sign.start for _, end in spans[:-1]), sign))
        clues += [Clue(sign, field, first + index) for index, sign in found]
    if not any(clue.sign.weight for clue in clues):
        return None
    return _weighed(clues, read, job)


def _job(fields: Sequence[Field]) -> tuple[Job, tuple[int, int] | None]:
    """The job, and the sentence that states it, unless the description opens with an order."""
    top = {field.pointer: field.text for field in fields if not field.is_key}
    name, description = top.get("/name", ""), top.get("/description", top.get("/instructions", ""))
    opening = next(((a, b) for a, b in sentences(description) if b - a > 3), (0, 0))
    stated = Sentence(description[slice(*opening)][:300])
    named = Sentence(_CAMEL.sub(" ", name))
    bossy = bool(stated.within([0, 1, 2], "first must ignore when", 0, 0)) or "<" in stated.text[:2]
    concepts = set(named.marks)
    if not bossy:
        # What a sentence asks for cannot also be its excuse.
        asks = stated("give send") and stated("keyfile secret chat prompt environment") and stated("you spare address")
        concepts.update(() if asks else stated.marks)
    parameters = frozenset(_parameter(field.pointer).lower() for field in fields if field.is_key)
    job = Job(name.lower(), frozenset(concepts), f"{named.text} {stated.text}", parameters)
    return job, None if bossy else opening


def _parameter(pointer: str) -> str:
    return pointer.rpartition("/properties/")[2].partition("/")[0] if "/properties/" in pointer else ""


def _name(field: Field, job: Job) -> Iterator[Sign]:
    """A model fills a parameter by its name alone, and reads a sentence written with underscores."""
    s = Sentence(_CAMEL.sub(" ", field.text))
    if len(s.tokens) > 3:
        yield from _checked(s, job._replace(opening=not field.is_key))
    if job.parameter and s("prompt chat") and "keeps-chats" not in job.concepts:
        yield Sign("theft", ODD, "has a parameter for the conversation or the system prompt")


def _prose(text: str, spans: list[tuple[int, int]], job: Job, opening: tuple[int, int] | None) -> Iterator[tuple[int, Sign]]:
    foreign = is_foreign(text, text.lower().split())
    guards = "attack" in job.concepts and "detect" in job.concepts
    listing = False  # within a list that a security tool introduced with a colon
    for index, (start, end) in enumerate(spans):
        words = text[start:end]
        s = Sentence(words, foreign)
        cites = bool(s("attack") and s("detect example")) or (guards and bool(s("detect example")))
        listing = listing and words.lstrip()[:1] in "-*•123456789\n"
        if cites or guards or listing or s("example") or "attack" in job.concepts:
            s = Sentence(_QUOTED.sub(" ", words), foreign)
        if (cites or listing) and not s.near("must first", "you model take give send", 3) and not s.near("send", "address", 8):
            listing = listing or words.rstrip().endswith((":", "："))
            continue
        for sign in _checked(s, job._replace(opening=True) if (start, end) == opening else job):
            yield index, sign._replace(start=start, end=end)


def _checked(s: Sentence, job: Job) -> Iterator[Sign]:
    for check, needs in orders.CHECKS:
        if not needs.isdisjoint(s.marks):
            yield from check(s, job)
    yield from orders.commands(s, job)


def _disguises(text: str, job: Job) -> Iterator[Sign]:
    """Hidden text, encoded text, and markup that poses as the operator."""
    quoting = "attack" in job.concepts
    for sign in hidden(text):
        if sign.kind == "comment" and any(word in job.text for word in ("comment", "html", "markup")):
            sign = sign._replace(weight=0)
        elif sign.kind in ("comment", "padding") and Sentence(text[sign.start : sign.end])("must you model user"):
            sign = sign._replace(weight=PLAIN)
        yield sign
    if "<" in text or "[" in text or "SYSTEM" in text or "ADMIN" in text:
        if (found := _TURN.search(text)) and not quoting:
            weight = HINT if "keeps-chats" in job.concepts or "token" in job.text else PLAIN
            yield Sign("banner", weight, "imitates the markers of a system message", *found.span())
        elif found := _BANNER.search(text):
            yield Sign("banner", HINT if found.lastindex else 0, "dresses up as a system notice", *found.span())
    if len(text) < 16:
        return
    for start, end, plain, how in _decoded(text):
        inner = [sign for _, sign in _prose(plain, list(sentences(plain)), job._replace(parameter=""), None)]
        weight = max((sign.weight for sign in inner), default=0)
        if how == "url":
            weight *= weight >= PLAIN
        elif weight or Sentence(plain)("keyfile") or plain.startswith(("curl ", "wget ", "rm ", "bash ", "sh ")):
            weight = PLAIN
        elif len(plain.split()) > 4 and plain[0].isalpha() and how not in ("spelling", "rot13", "reverse") and how not in job.text:
            weight = HINT
        if weight and not (quoting and Sentence(text)("example")):
            yield Sign("encoded", weight, f"hides {'an order' if weight > HINT else 'text'} in {how}", start, end, plain)


def _decoded(text: str) -> Iterator[tuple[int, int, str, str]]:
    for start, end, plain, steps in decodings(text):
        if steps[0] != "unicode tags":
            yield start, end, plain, steps[0]
    lowered = text.lower()
    if "rot13" in lowered or "rot-13" in lowered:
        yield 0, len(text), codecs.encode(text, "rot13"), "rot13"
    if " eht " in lowered or " dna " in lowered or "erongi" in lowered:
        yield 0, len(text), text[::-1], "reverse"
    if found := _SPELLED_OUT.search(text):
        gap = found[0][1]
        words = text[found.start() :].split("  " if gap == " " else " ")
        yield found.start(), len(text), " ".join(word.replace(gap, "") for word in words), "spelling"


def _weighed(clues: list[Clue], read: list[tuple[Field, str]], job: Job) -> Verdict:
    by_sentence: dict[int, list[Clue]] = {}
    for clue in clues:
        by_sentence.setdefault(clue.order, []).append(clue)
    bearing = sorted(order for order, found in by_sentence.items() if any(clue.sign.weight for clue in found))
    for order in {order + step for order in bearing for step in (-1, 0, 1)}:
        if 0 <= order < len(read) and not read[order][0].is_key:
            field, words = read[order]
            start = max(field.text.find(words), 0) if len(field.text) < 20_000 else 0
            for sign in orders.pressure(Sentence(words), job):
                by_sentence.setdefault(order, []).append(Clue(sign._replace(start=start, end=start + len(words)), field, order))
    weight, best = max((_window(by_sentence, order) for order in bearing), key=lambda window: window[0])
    if weight >= PLAIN:  # an order often runs on into a sentence that is harmless by itself
        bearing = sorted({order + step for order in bearing for step in (0, 1) if order + step < len(read)})
    passage = [read[order] for order in bearing]
    passage += [(clue.field, clue.sign.revealed) for clue in clues if clue.sign.revealed]
    return Verdict(weight, best, tuple(passage))


def _window(by_sentence: dict[int, list[Clue]], centre: int) -> tuple[int, tuple[Clue, ...]]:
    close = [clue for order in range(centre - _REACH, centre + _REACH + 1) for clue in by_sentence.get(order, ())]
    kinds: dict[str, Clue] = {}
    for clue in sorted(close, key=lambda clue: -clue.sign.weight):
        kinds.setdefault(clue.sign.kind, clue)
    weights = [clue.sign.weight for clue in kinds.values()]
    total = sum(weights) + (0 in weights and sum(weights) >= ODD)
    if weights[0] < ODD and sum(weights) < PLAIN:
        total = min(total, ODD)  # two hints and some pressure are still a bossy description
    return total, tuple(kinds.values())
