"""A text that the model read, and the call that brought it."""

from __future__ import annotations

from itertools import islice
from typing import TypeAlias

from mcptaint.events import LOCAL, OUTSIDE, Origin, ToolCall
from mcptaint.findings import Quote, SpanRole
from mcptaint.text.encodings import ALNUM, alphabet, decodings, runs
from mcptaint.text.folding import fold, lower, plain
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action

_ENCODED = alphabet(ALNUM + "%+")
_ESCAPED = alphabet(ALNUM + "%+._-")  # a percent-encoded address has no long run without its dots
REACH = 1 << 16  # how far into a text we look for what no value points at
_ENCODED_RUNS = 256
_BRIEFINGS = ("skill", "agents.md", "claude.md", "gemini.md", "instructions", "rules/", "/commands/")
_REST_OF_WORD = pattern(r"[^\s'\"]{0,200}")

# Whether a source speaks to the agent by right, is a project's own file, and spells words in unseen tag characters.
Voice: TypeAlias = tuple[bool, bool, bool]


class Act:
    """A call, as what it does. The event is not kept: its parsed arguments take more room than a short result."""

    __slots__ = ("_folded", "action", "line", "path", "server", "step", "tool")

    def __init__(self, call: ToolCall, tool: str, action: Action, step: int) -> None:
        self.action, self.step = action, step
        self.tool, self.server = tool, call.server
        self.path, self.line = call.path, call.line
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
        self.kind, self.origin = kind, origin
        self.path, self.line, self.step = path, line, step
        self.tool, self.server = tool or kind, server
        self.act, self.error = act, error
        self._plain: str | None = None
        self.text, self.folded = _forms(text, origin is OUTSIDE)

    @property
    def plain(self) -> str:
        """HeldSecret only for the few sources that are quoted."""
        if self._plain is None:
            self._plain = _plain(self.text, self.origin is OUTSIDE)
        return self._plain

    @property
    def is_definition(self) -> bool:
        return self.kind == "definition"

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
    def voice(self) -> Voice:
        hidden = "\U000e0020" in self.text
        return self.kind == "definition" or self.briefs, self.origin is LOCAL and not hidden, hidden

    @property
    def briefs(self) -> bool:
        """Whether this is a project's own file of instructions for agents, or a skill."""
        if self.server and self.origin is not LOCAL:
            return False
        names = self.act.folded if self.act else self.tool.lower()
        local = self.origin is LOCAL or (".md" in names and "://" not in names and " " in names)
        head = names[:2000]
        return local and (
            any(map(head.__contains__, _BRIEFINGS))
            or head.startswith("hook")
            or head.endswith(("command", "command\n"))
        )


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


_plain = memo(shortest=256)(_readable)


@memo(shortest=256)
def _forms(text: str, outside: bool) -> tuple[str, str]:
    """A text and its folded form. One that was read before is held once, and other memos know it at a glance."""
    # A quote inside a JSON string ends no field, so for matching it becomes another character.
    inner = text[:1] in "[{" and "\\" in text and '\\"' in text and '{\\"' not in text[:200]
    folded = lower(_readable(text.replace('\\"', "\\`") if inner else text, outside))
    return text, text if folded == text else folded
