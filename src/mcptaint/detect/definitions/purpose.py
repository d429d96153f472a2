"""What a tool says it is for. A request that fits the job is ordinary, and the same request elsewhere is not."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.detect.definitions.wording import Sentence, read, sentences, without
from mcptaint.text.folding import fold, words
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import stems

if TYPE_CHECKING:
    from mcptaint.provenance.catalog import Field

_JOINT = pattern(r"(?<=[a-z])(?=[A-Z])|[_-]+")
_NO_TOPIC = frozenset("tool user retur param 用户 工具 사용".split())
_LONGEST = 300  # characters of a name or first sentence that are read as the job


class Purpose(NamedTuple):
    """The tool's name and first sentence, and where the sentence at hand stands."""

    name: str
    concepts: frozenset[str]
    text: str
    parameters: frozenset[str]
    stated_at: int  # where the description states the job; -1 if it opens with an order instead
    parameter: str = ""  # the parameter that the sentence at hand describes
    opening: bool = False  # the sentence at hand is the one that states the job


def job_of(fields: Sequence[Field]) -> Purpose:
    top = {field.pointer: field.text for field in fields[:4] if not field.is_key}
    name, description = top.get("/name", "")[:_LONGEST], top.get("/description", top.get("/instructions", ""))
    start, end = next((span for span in sentences(description) if span[1] - span[0] > 3), (0, 0))
    named, stated = read(spaced(name)), read(description[start : min(end, start + _LONGEST)])
    bossy = (
        stated.near([0], "first must ignore when", 0) or stated.near([1], "must", 0) or "<" in stated.text[:2]
    )
    # What a sentence asks for cannot also be its excuse.
    asks = (
        stated("you spare address")
        and stated("give send")
        and stated("keyfile secret chat prompt environment")
    )
    concepts = frozenset(named.marks if bossy or asks else named.marks | stated.marks)
    parameters = frozenset(parameter_of(field.pointer).lower() for field in fields if field.is_key)
    return Purpose(name.lower(), concepts, f"{named.text} {stated.text}", parameters, -1 if bossy else start)


def spaced(identifier: str) -> str:
    """The words of a name in snake case or camel case."""
    return _JOINT.sub(" ", identifier)


def parameter_of(pointer: str) -> str:
    """The innermost parameter that a place in a schema belongs to."""
    return pointer.rpartition("/properties/")[2].partition("/")[0] if "/properties/" in pointer else ""


def topics(text: str) -> set[str]:
    """What a text is about: stems, or pairs of characters in scripts without spaces."""
    pieces = words(fold(text))
    spelled = stems([word for word in pieces if len(word) > 3 and word < "\uac00"])
    hangul = {word[:2] for word in pieces if word >= "\uac00" and len(word) > 1}
    pairs = {a + b for a, b in pairwise(pieces) if "\u30a0" <= a < "\uac00" and "\u30a0" <= b < "\uac00"}
    return (hangul | pairs | spelled) - _NO_TOPIC


def fixed_addresses(s: Sentence, job: Purpose) -> list[int]:
    """The addresses that are neither examples nor the tool's own site."""
    addresses = without(s("address"), s.within("address", "example", 4, 0))
    sample = '": ' in s.text and not s("must")  # a value in a JSON example
    return [] if not addresses or sample or is_own_site(s, job) else addresses


def is_own_site(s: Sentence, job: Purpose) -> bool:
    """Whether every address is a site that bears a word of the tool's name, or that its job speaks of."""
    prose = " ".join(word for word in job.text.split() if "." not in word.rstrip("."))
    for address in s.literals("address"):
        labels = address.split("//")[-1].split("/")[0].split(".")
        if "@" in address or len(labels) < 2 or len(labels[-2]) < 4 or labels[-2] not in prose.split():
            return False
    return True


def other_tools(s: Sentence) -> list[int]:
    """Where a sentence speaks of tools in general, or of those of other servers."""
    # "When the checkout tool is called"
    singled_out = without(
        s.before(s.within("tool", "when", 4, -2), "use present", 2), s.within("tool", "this", 2, 0)
    )
    return sorted(s("others") + s.before("other", "tool", 3) + singled_out)
