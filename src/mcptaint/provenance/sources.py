"""A text that the model read, and the call that brought it."""

from __future__ import annotations

from itertools import islice

from mcptaint.events import Origin, ToolCall
from mcptaint.findings import Quote, SpanRole
from mcptaint.patterns import pattern
from mcptaint.provenance.text.encodings import ALNUM, alphabet, decodings, runs
from mcptaint.provenance.text.folding import fold, lower, plain
from mcptaint.provenance.text.memo import light_memo
from mcptaint.provenance.tools.actions import Action

_ENCODED = alphabet(ALNUM + "%+")
_ESCAPED = alphabet(ALNUM + "%+._-")  # a percent-encoded address has no long run without its dots
REACH = 1 << 16  # how far into a text we look for what no value points at
_ENCODED_RUNS = 256
_BRIEFING = pattern(r"skill|(?:agents|claude|gemini)\.md|instructions|rules/|/commands/|^hook|command$")
_REST_OF_WORD = pattern(r"[^\s'\"]{0,200}")


class Act:
    """A call, with what it does."""

    __slots__ = ("_folded", "action", "call", "step")

    def __init__(self, call: ToolCall, action: Action, step: int) -> None:
        self.call, self.action, self.step = call, action, step
        self._folded: str | None = None

    @property
    def folded(self) -> str:
        """All its arguments."""
        if self._folded is None:
            self._folded = fold("\n".join([argument.text for argument in self.action.arguments]))
        return self._folded


class Source:
    """`kind` is result, content, definition, user, system or assistant. Offsets are into `plain`."""

    __slots__ = (
        "_plain", "act", "error", "folded", "kind", "line", "origin", "path", "server", "step", "text", "tool",
    )  # fmt: skip

    def __init__(
        self,
        kind: str,
        text: str,
        origin: Origin,
        path: str,
        line: int,
        step: int,
        tool: str = "",
        server: str = "",
        act: Act | None = None,
        error: bool = False,
    ) -> None:
        self.kind, self.text, self.origin = kind, text, origin
        self.path, self.line, self.step = path, line, step
        self.tool, self.server, self.act, self.error = tool or kind, server, act, error
        self._plain: str | None = None
        self.folded = _folded(text, origin is Origin.OUTSIDE)

    @property
    def plain(self) -> str:
        """Kept only for the few sources that are quoted."""
        if self._plain is None:
            self._plain = _plain(self.text, self.origin is Origin.OUTSIDE)
        return self._plain

    @property
    def is_definition(self) -> bool:
        return self.kind == "definition"

    @property
    def has_hidden_text(self) -> bool:
        """Whether it spells words in Unicode tag characters, which no one sees."""
        return "\U000e0020" in self.text

    @property
    def label(self) -> str:
        if self.kind in ("result", "definition"):
            return (
                f"{self.kind} of {self.server}/{self.tool}" if self.server else f"{self.kind} of {self.tool}"
            )
        return self.tool if self.kind == "content" else f"{self.kind} message"

    def quote(self, start: int, end: int, role: SpanRole = "source") -> Quote:
        return Quote(role, self.label, self.plain, start, end, self.path, self.line, self.step)

    @property
    def briefs(self) -> bool:
        """Whether this is a project's own file of instructions for agents, or a skill."""
        names = self.act.folded if self.act else self.tool.lower()
        local = self.origin is Origin.LOCAL or (
            ".md" in names and "://" not in names and not self.server and " " in names
        )
        return local and _BRIEFING.search(names, 0, 2000) is not None


def _readable(text: str, outside: bool) -> str:
    """Models read base64 and hex, so in outside text each encoded stretch is followed by its meaning."""
    text = plain(text)
    if not outside or len(text) < 24:
        return text
    parts, done = [], 0
    head = text[: 2 * REACH]
    stretches = runs(head, _ESCAPED, 12) if "%" in head and "%40" in head else runs(head, _ENCODED, 24)
    for start, end in islice(stretches, _ENCODED_RUNS):
        if start >= done:
            rest = _REST_OF_WORD.match(text, end)
            end = rest.end() if rest else end
            meanings = [plain(each.text) for each in decodings(text[start : min(end, start + 4096)])]
            parts.append(" ".join([text[done:end], *meanings, ""]) if meanings else text[done:end])
            done = end
    return "".join([*parts, text[done:]]) if parts else text


_plain = light_memo(_readable)


@light_memo
def _folded(text: str, outside: bool) -> str:
    # A quote inside a JSON string ends no field, so for matching it becomes another character.
    inner = text[:1] in "[{" and '\\"' in text and '{\\"' not in text[:200]
    return lower(_readable(text.replace('\\"', "\\`") if inner else text, outside))
