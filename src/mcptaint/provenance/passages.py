"""Cuts a source into passages, which have one author each, and those into sentences.

Near an instruction is not inside it: a passage ends where its field, record or element does, so that an honest
value is not blamed for a planted neighbour.
"""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.provenance.sources import Source
from mcptaint.text.patterns import pattern, wide_pattern
from mcptaint.text.sentences import Wording, wording_of

_KEY = r"[ ]*+(?:- )?[a-z_][a-z0-9_-]*+:"
# The end of a YAML value or of an element, and then also that of a JSON or Python string. Each pattern opens
# with one class of characters, which `re` can skip to.
_BLOCK_END = (
    rf"""(?<=["'])\n(?={_KEY})|(?<=\n)(?=- [a-z_]++: |{_KEY}[^\n]{{0,80}}+\n{_KEY}[^\n]{{0,80}}+\n{_KEY})"""
    r"|/(?<=</)(?!(?:a|b|i|em|strong|code|span|u|pre)>)[a-z_0-9-]++>|->(?<=-->)"
)
_STRING_END = r"""(?<=["'])(?:[\]}]*+,\s*+[\[{]*+["'](?=[^\n])|\s*+[\]}]++|: ?+[\[{]*+["'])"""
_BLOCK_BREAK = pattern(rf"""["'\n<-](?:{_BLOCK_END})""")
_FIELD_BREAK = pattern(rf"""["'\n<-](?:{_STRING_END}|{_BLOCK_END})""")
_STRUCTURED = pattern(r"""[\[{]\s*+["'{\[]""")
_SENTENCE_BREAK = wide_pattern(
    r"[.!?;。\n](?:(?<=\.)(?<![ (]e\.g\.)(?<![ (]i\.e\.)['\")]*+(?:\s|(?=<))|(?<=。)|(?<=[!?])(?=[\s<\u3040-\u9fff])"
    r"|(?<=;)\s++(?=[a-z]++ [a-z]++ )"
    # A line break ends a sentence unless it looks like the wrapping of a long line of words.
    r"|(?<=\n)(?!(?<=[^\n]{48}\n)(?<![^\n]{160}\n)(?![ ]*+[a-z_ -]{1,20}:\s)"
    r"(?:[ ]++[\w'\"($]|[a-z]++,? [a-z]++[ ,.]|[^\s]++ ?[a-z]*+\.\s)))\s*+"
)
_TWO_WORDS = pattern(r"[a-z] ++[^ ]|[^\0-\x7f]")
_LIST_LENGTH = 4  # how far below its introduction an item may stand


class Sentence:
    """One sentence or line. `passage` holds all those of its author, in order."""

    __slots__ = ("cue_tags", "cues", "enclosing", "end", "number", "passage", "source", "start", "text")

    def __init__(self, source: Source, start: int, end: int, passage: list[Sentence]) -> None:
        self.source, self.start, self.end = source, start, end
        self.passage, self.number = passage, len(passage)
        self.text = source.folded[start:end]
        # What `cues` has worked out
        self.cues: frozenset[str] | None = None
        self.cue_tags: frozenset[str] | None = None
        self.enclosing: frozenset[str] | None = None

    @property
    def wording(self) -> Wording:
        return wording_of(self.text)

    def near(self, before: int, after: int) -> list[Sentence]:
        """This sentence among its neighbours."""
        return self.passage[max(0, self.number - before) : self.number + after + 1]

    @property
    def lead(self) -> Sentence | None:
        """The sentence that speaks of this one: itself if it is prose, else one that introduces it."""
        for other in reversed(self.near(_LIST_LENGTH, 0)):
            wording = other.wording
            if wording.is_prose or wording.orders:
                return other if other is self or wording.orders or other.text.rstrip()[-1:] == ":" else None
        return None


def passages_in(source: Source, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Where each stretch with one author lies, if it could be prose."""
    text = source.folded
    end = len(text) if end is None else min(end, len(text))
    # In prose, a snippet of JSON is part of its sentence.
    structured = _STRUCTURED.search(text, 0, 80) or text.find('"},{"', start, end) >= 0
    for found in (_FIELD_BREAK if structured else _BLOCK_BREAK).finditer(text, start, end):
        if found.start() - start > 11 and _TWO_WORDS.search(text, start, found.start()):
            yield start, found.start()
        start = found.end()
    if end - start > 11 and _TWO_WORDS.search(text, start, end):
        yield start, end


def sentences_in(source: Source, start: int, end: int) -> list[Sentence]:
    """The sentences of one passage."""
    passage: list[Sentence] = []
    for found in _SENTENCE_BREAK(source.folded).finditer(source.folded, start, end):
        if found.start() > start:
            passage.append(Sentence(source, start, found.start() + 1, passage))
        start = found.end()
    if start < end:
        passage.append(Sentence(source, start, end, passage))
    return passage


def is_datum(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is a whole field, cell or list item, and so not part of a sentence."""
    after = text[end : end + 3]
    if after[:1] not in "\n'\",}":
        return False
    before = text[start - 40 if start > 40 else 0 : start].rpartition("\n")[2]
    if after[:1] in ("", "\n") or after[:2] in ("'\n", '"\n'):
        lead = before.strip(" '\"")
        return lead == "-" or (lead[-1:] == ":" and len(lead.split()) <= 2) or lead[-1:] in ("|", ",", "\t")
    lead = before.rstrip(" ")
    if after[0] in "'\"":
        return after[1:2] in ",:]}\n" and lead[-1:] == after[0] and lead[:-1].rstrip(" ")[-1:] in ":[{,"
    return after[0] in ",}" and lead[-2:] in ("':", '":')
