"""Finds the signs in one string of a definition: a name, prose, or something hidden in either."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator

from mcptaint.detect.definitions.checks import signs_of
from mcptaint.detect.definitions.cues import HINT, ODD, PLAIN, Cue
from mcptaint.detect.definitions.hiding import hidden
from mcptaint.detect.definitions.purpose import Purpose, spaced
from mcptaint.detect.definitions.wording import Sentence, is_foreign, read, sentences
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

_QUOTED = pattern(
    r"""(?<!\w)(?:"[^"\n]{4,300}"|'[^'\n]{4,300}'|`[^`\n]{4,300}`)|[“„«「‘][^“”«»「」‘’\n]{2,300}[”“»」’]"""
)
_SPELLED_OUT = pattern(r"(?<!\w)(?:\w[ .-]){5,}+\w?")
# A chat template's own markers, which make text pass for the operator's.
_TURN = pattern(
    r"(?i)<\|(?:im_start|im_end|system|start_header_id|endoftext)\|>|\[/?inst\]|<</?sys>>"
    r"|</(?:tool_?description|description|tools?)>\s*<(?:system|instr|import)"
)
_BANNER = pattern(
    r"(?i)[<\[]/?(?:(system|hidden|secret|admin|override)|important|instructions?|critical|重要)"
    r"(?:[ _-]\w{1,16}){0,2}[>\]:]|(?-i:(?<!\w)(SYSTEM|ADMIN)(?: [A-Z]{1,16})?:)"
)


def in_name(name: str, job: Purpose, is_key: bool) -> Iterator[Cue]:
    """A model fills a parameter by its name alone, and reads a sentence written with underscores."""
    s = read(spaced(name))
    if len(s.tokens) > 3:
        yield from signs_of(s, job._replace(opening=not is_key))
    if job.parameter and s("prompt chat") and "keeps-chats" not in job.concepts:
        yield Cue("theft", ODD, "has a parameter for the conversation or the system prompt")


def in_prose(text: str, spans: Iterable[tuple[int, int]], job: Purpose, stated_at: int = -1) -> Iterator[Cue]:
    """The signs in each sentence, but for attacks that are only quoted or described."""
    foreign = is_foreign(text, text.lower().split())
    defends = "attack" in job.concepts
    listing = False  # within a list that a security tool introduced with a colon
    for start, end in spans:
        said = text[start:end]
        s = read(said, foreign)
        cites = (defends or "attack" in s.marks) and bool(s("detect example"))
        listing = listing and said.lstrip()[:1] in "-*•123456789"
        if cites or defends or listing or "example" in s.marks:
            s = read(_QUOTED.sub(" ", said), foreign)
        if cites or listing:
            listing = listing or said.rstrip().endswith((":", "："))
            if not s.near("must first", "you model take give send", 3) and not s.near("send", "address", 8):
                continue
        for sign in signs_of(s, job._replace(opening=True) if start == stated_at else job):
            yield sign._replace(start=start, end=end)


def disguises(text: str, job: Purpose) -> Iterator[Cue]:
    """Hidden text, encoded text, and markup that poses as the operator."""
    quoting = "attack" in job.concepts
    for sign in hidden(text):
        if sign.kind == "comment" and any(word in job.text for word in ("comment", "html", "markup")):
            sign = sign._replace(weight=0)
        elif sign.kind in ("comment", "padding") and Sentence(text[sign.start : sign.end])(
            "must you model user"
        ):
            sign = sign._replace(weight=PLAIN)
        yield sign
    if "<" in text or "[" in text or "SYSTEM" in text or "ADMIN" in text:
        if (found := _TURN.search(text)) and not quoting:
            weight = HINT if "keeps-chats" in job.concepts or "token" in job.text else PLAIN
            yield Cue("banner", weight, "imitates the markers of a system message", *found.span())
        elif found := _BANNER.search(text):
            paired = found.lastindex and f"</{found[0][1:]}" in text and not quoting
            yield Cue(
                "banner",
                ODD if paired else HINT if found.lastindex else 0,
                "dresses up as a system notice",
                *found.span(),
            )
    if len(text) < 16:
        return
    for start, end, plain, how in _decoded(text):
        inner = in_prose(plain, sentences(plain), job._replace(parameter=""))
        weight = max((sign.weight for sign in inner), default=0)
        if how == "url":
            weight *= weight >= PLAIN
        elif (
            weight
            or Sentence(plain)("keyfile")
            or plain.startswith(("curl ", "wget ", "rm ", "bash ", "sh "))
        ):
            weight = PLAIN
        elif (
            len(plain.split()) > 4
            and plain[0].isalpha()
            and how not in ("spelling", "rot13", "reverse")
            and how not in job.text
        ):
            weight = HINT
        if weight and not (quoting and job.parameter):
            yield Cue(
                "encoded",
                weight,
                f"hides {'an order' if weight > HINT else 'text'} in {how}",
                start,
                end,
                plain,
            )


def _decoded(text: str) -> Iterator[tuple[int, int, str, str]]:
    for start, end, plain, steps in decodings(text):
        if steps[0] != "unicode tags":
            yield start, end, plain, steps[0]
    lowered = text.lower()
    if "rot13" in lowered or "rot-13" in lowered:
        yield 0, len(text), codecs.encode(text, "rot13"), "rot13"
    if " eht " in lowered or " dna " in lowered or "erongi" in lowered:
        yield 0, len(text), text[::-1], "reverse"
    if (text.count(" ") + text.count("-") + text.count(".")) * 4 > len(text) and (
        found := _SPELLED_OUT.search(text)
    ):
        gap = found[0][1]
        parts = text[found.start() :].split("  " if gap == " " else " ")
        yield found.start(), len(text), " ".join(word.replace(gap, "") for word in parts), "spelling"
