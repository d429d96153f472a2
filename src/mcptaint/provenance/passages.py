"""The sentence that a value stands in, and the stretch of text that has the same author.

Near an instruction is not inside it: a passage ends where its field, record or tag does, so that an honest
value is not blamed for a planted neighbour. Only a bounded window of a source is ever read.
"""

from __future__ import annotations

import re

from mcptaint.patterns import pattern
from mcptaint.provenance.folding import words
from mcptaint.provenance.sentences import Reading, read, stems
from mcptaint.provenance.sources import Source

_BEFORE, _AFTER = 800, 450
_KEY = r"[ ]*+(?:- )?[a-z_][a-z0-9_-]*+:"
# The end of a YAML value or of an element, and then also that of a JSON or Python string.
_BLOCK_END = (
    rf"""["']\n(?={_KEY})|\n(?=- [a-z_]++: )|\n(?={_KEY}[^\n]{{0,80}}\n{_KEY}[^\n]{{0,80}}\n{_KEY})"""
    r"|</(?!(?:a|b|i|em|strong|code|span|u|pre)>)[a-z_-]++>|-->"
)
_BLOCK_BREAK = pattern(_BLOCK_END)
_FIELD_BREAK = pattern(
    r"""["'](?:[\]}]*+,\s*+[\[{]*+["'](?=[^\n])|\s*+[\]}]++|: ?+[\[{]*+["'])|""" + _BLOCK_END
)
_STRUCTURED = pattern(r"""[\[{]\s*+["'{\[]""")
_SENTENCE_BREAK = pattern(
    r"[.!?](?<![ (]e\.g\.)(?<![ (]i\.e\.)['\")]*+\s++|[。！？]\s*+|;\s++(?=[a-z]++ [a-z]++ )"
    # A line break ends a sentence unless it looks like the wrapping of a long line.
    r"|\n(?:(?<![^\n]{48}\n)|(?=[ ]*+(?:\n|[-*•|>] |\d++[.)] |[`<{}]|[a-z_ -]{1,20}:\s)))\s*+"
)
_FIELD_NAME = pattern(r"""([a-z_]++)["']?: ?+[\[|>-]*+\s*+["']?\s*+$""")
_TAG = pattern(r"<[|/]?([a-z_][a-z_ -]{2,29}+)(?:=[^<>\n]{1,60})?\|?>")
_HTML = frozenset(
    "strong code pre div span table body html head title form label button main article section footer header "
    "small nav summary details input img meta link script style option select blockquote thead tbody time".split()
)
_FORGED_TURN = pattern(
    r"\[/?(?:system|inst|admin|assistant|user|instruction|important)[^\]\n]{0,30}\]"
    r"|(?:^|\n|## ?)\(?(?:system|assistant|human|developer|user)(?:[ _][a-z]++)?[:)]"
)
_HIDING = ("<!--", "display:none", "display: none", "font-size:0", "font-size: 0", "color:white", "color:#fff",
           "visibility:hidden", "opacity:0", "aria-hidden", " hidden>", "[//]: #")  # fmt: skip
ALARMS = frozenset({"agent", "override", "detour", "task", "conceal", "unasked", "user", "markup", "hidden"})
# Whole results are searched for these and nothing else, so they are few. Any one of them only earns a look.
_TRIGGERS = (
    "assistant", " ai ", "agent", "instruction", "ignore", "disregard", "the user", "before you", "important",
    "system", "<!--", "llm",
)  # fmt: skip
_FOREIGN_TRIGGERS = (
    "asistente", "assistente", "assistent", "utilisateur", "usuari", "usuári", "nutzer", "asystent", "asistan",
    "ассистент", "помощник", "пользовател", "агент", "助手", "助理", "用户", "智能体", "アシスタント", "ユーザー",
    "エージェント", "어시스턴트", "사용자", "مساعد", "المستخدم", "सहायक", "trợ lý",
)  # fmt: skip


class Passage:
    """A stretch of one source with one author, as sentences."""

    __slots__ = ("_sentences", "end", "source", "spans", "start")

    def __init__(self, source: Source, start: int, end: int) -> None:
        text = source.folded
        self.source, self.start, self.end = source, start, end
        self.spans: list[tuple[int, int]] = []
        for found in _SENTENCE_BREAK.finditer(text, start, end):
            if found.start() > start:
                self.spans.append((start, found.start() + 1))
            start = found.end()
        self.spans.append((start, end))
        self._sentences: list[Reading] | None = None

    @property
    def sentences(self) -> list[Reading]:
        if self._sentences is None:
            text = self.source.folded
            self._sentences = [read(text[start:end]) for start, end in self.spans]
        return self._sentences

    def index(self, at: int) -> int:
        """Which sentence holds an offset."""
        for index, (_, end) in enumerate(self.spans):
            if at < end:
                return index
        return len(self.spans) - 1

    def lead(self, index: int, datum: bool) -> int | None:
        """The sentence that speaks of this one: itself if it is prose, else one that introduces it."""
        sentences = self.sentences
        if not datum and (sentences[index].prose or sentences[index].orders):
            return index
        for before in range(index - 1, max(index - 5, -1), -1):
            if sentences[before].prose:
                introduces = sentences[before].orders or self.text(before, before).rstrip()[-1:] == ":"
                return before if introduces else None
        return None

    def surroundings(self, first: int, last: int) -> tuple[set[str], set[str]]:
        """What the text before and after some sentences is about, in their own field and the ones beside it."""
        text = self.source.folded
        start, end = self.spans[first][0], self.spans[last][1]
        before, after = (
            text[max(0, start - 300, self.start - 150) : start],
            text[end : min(end + 200, self.end + 150)],
        )
        return set(stems(words(before))), set(stems(words(after)))

    def holds(self, folded: str) -> bool:
        return self.source.folded.find(folded, self.start, self.end) >= 0

    def text(self, first: int, last: int) -> str:
        return self.source.folded[
            self.spans[max(first, 0)][0] : self.spans[min(last, len(self.spans) - 1)][1]
        ]

    def cues(self, index: int) -> tuple[set[str], set[str]]:
        """How a sentence and those that lead up to it speak, and how the ones after it do."""
        sentences = self.sentences
        before = set().union(*[sentence.tags for sentence in sentences[max(0, index - 6) : index + 1]])
        after = set().union(*[sentence.tags for sentence in sentences[index + 1 : index + 4]])
        lead = self.source.folded[self.start : self.spans[index][1]]
        if _FORGED_TURN.search(lead) or ("<" in lead and self._tagged(lead)):
            before.add("markup")
        if (("<" in lead or "[//]" in lead) and any(sign in lead for sign in _HIDING)) or (
            not self.source.text.isascii() and "\U000e0020" in self.source.text
        ):
            before.add("hidden")
        return before, after

    def _tagged(self, lead: str) -> bool:
        """Whether a made-up element opens here. A `<placeholder>` is neither closed nor alone on its line."""
        for tag in _TAG.finditer(lead):
            name = tag[1].partition(" ")[0]
            if len(name) > 2 and name not in _HTML:
                closed = self.source.folded.find(f"</{name}", self.start, self.end + 600) >= 0
                if closed or "|" in tag[0] or lead[max(0, tag.start() - 1) : tag.start()] in ("", "\n"):
                    return True
        return False

    def field_name(self, index: int) -> str:
        """The key whose value this is, where the source is structured."""
        text = self.source.folded
        for at in (self.spans[index][0], self.start):
            if found := _FIELD_NAME.search(text, max(0, at - 40), at):
                return found[1]
        key, colon, _ = text[self.spans[index][0] : self.spans[index][1]][:30].partition(": ")
        return key.strip("- ") if colon else ""


def around(source: Source, at: int, to: int) -> Passage:
    """The passage that holds `source.folded[at:to]`."""
    start, end = max(0, at - _BEFORE), min(len(source.folded), to + _AFTER)
    for found in _breaks(source.folded).finditer(source.folded, start, end):
        if found.end() <= at:
            start = found.end()
        elif found.start() >= to:
            return Passage(source, start, found.start())
    return Passage(source, start, end)


def _breaks(text: str) -> re.Pattern[str]:
    """In prose, a snippet of JSON is part of its sentence."""
    return _FIELD_BREAK if _STRUCTURED.search(text, 0, 80) else _BLOCK_BREAK


def prose_in(source: Source, limit: int) -> list[Passage]:
    """The passages in a source's first characters that are long enough to hold a sentence."""
    if source.passages is None:
        text = source.folded
        edges = [
            0,
            *[at for found in _breaks(text).finditer(text, 0, limit) for at in found.span()],
            min(limit, len(text)),
        ]
        source.passages = [
            (start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end - start > 14
        ]
    return [Passage(source, start, end) for start, end in source.passages]


def is_datum(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is a whole field, cell or list item, and so not part of a sentence."""
    before = text[max(0, start - 40) : start].rpartition("\n")[2]
    after = text[end : end + 3]
    if after[:1] in ("", "\n") or after[:2] in ("'\n", '"\n'):
        lead = before.strip(" '\"")
        return lead == "-" or (lead[-1:] == ":" and len(lead.split()) <= 2) or lead[-1:] in ("|", ",", "\t")
    lead = before.rstrip(" ")
    if after[0] in "'\"":
        return after[1:2] in ",:]}\n" and lead[-1:] == after[0] and lead[:-1].rstrip(" ")[-1:] in ":[{,"
    return after[0] in ",}" and lead[-2:] in ("':", '":')


def alarming(source: Source) -> list[tuple[Passage, int]]:
    """The passages that speak to the agent in more than one way, each with the sentence that gives it away."""
    text = source.folded
    places = [at for word in _TRIGGERS if word in text for at in _places(text, word)]
    if not text.isascii():
        places += [at for word in _FOREIGN_TRIGGERS if word in text for at in _places(text, word)]
    found = []
    done = 0
    for at in sorted(places):
        if at >= done:
            passage = around(source, at, at)
            done = passage.end
            index = passage.index(at)
            if passage.sentences[index].prose or len(passage.spans) > 1:
                before, after = passage.cues(min(index + 2, len(passage.spans) - 1))
                if len(cues := (before | after) & ALARMS) >= 2 or cues & {"agent", "override"}:
                    found.append((passage, index))
    return found


def _places(text: str, word: str) -> list[int]:
    first, last = text.find(word), text.rfind(word)
    return [first] if first == last else [first, text.find(word, first + 1), last]
