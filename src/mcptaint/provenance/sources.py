"""A text that the model read, and the call that brought it."""

from __future__ import annotations

from mcptaint.events import LOCAL, OUTSIDE, Origin, ToolCall
from mcptaint.findings import Outcome, Quote, SpanRole
from mcptaint.text.encodings import with_meanings
from mcptaint.text.folding import fold, lower, plain
from mcptaint.tools.actions import Action
from mcptaint.tools.paths import is_briefing_path, is_credentials_path

_BRIEFINGS = (
    "skill",
    "hook",
    "command",
    "instruction",
    "rules",
)  # in the name of text that came with no call


class Act:
    """A call, as what it does. The event is not kept: its parsed arguments take more room than a short result."""

    __slots__ = (
        "_folded", "action", "agent", "line", "origin", "outcome", "path", "project", "server", "step", "time", "tool",
    )  # fmt: skip

    def __init__(self, call: ToolCall, tool: str, action: Action, step: int, origin: Origin) -> None:
        self.origin = origin  # who writes its result
        self.action, self.step = action, step
        self.tool, self.server = tool, call.server
        self.path, self.line = call.path, call.line
        self.time, self.agent, self.project = call.time, call.agent, call.project
        self.outcome = Outcome.UNKNOWN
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
        "_folded", "_plain", "act", "error", "kind", "line", "origin", "path", "server", "step", "text", "tool",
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
        self.tool, self.server = tool or kind, server
        self.act, self.error = act, error
        self._plain: str | None = None
        self._folded: str | None = None

    @property
    def plain(self) -> str:
        """The text as a model reads it. Only the few sources that are quoted keep this form."""
        if self._plain is None:
            self._plain = self._readable(self.text)
        return self._plain

    @property
    def folded(self) -> str:
        """The form that is searched. Only the sources that a call has needed keep it."""
        if self._folded is None:
            text = self.text
            # A quote inside a JSON string ends no field, so for matching it becomes another character.
            if text[:1] in "[{" and '\\"' in text and '{\\"' not in text[:200]:
                text = text.replace('\\"', "\\`")
            folded = lower(self._readable(text))
            self._folded = self.text if folded == self.text else folded
        return self._folded

    def release(self) -> None:
        """Give up the forms that can be worked out again."""
        self._folded = self._plain = None

    def _readable(self, text: str) -> str:
        # Models read base64 and hex. Local text is full of long names, so there only a sentence's worth counts.
        return with_meanings(plain(text, marked=True), 24 if self.origin is OUTSIDE else 48)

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
    def is_briefing(self) -> bool:
        """Whether this speaks to agents by right: a skill, or a project's own file of instructions."""
        if self.act:
            read = (
                part.text for part in self.act.action.arguments if part.role in ("input", "url", "target")
            )
            return "skill" in self.act.action.words or any(map(is_briefing_path, read))
        name = self.tool.lower()
        return self.origin is LOCAL and (is_briefing_path(name) or any(map(name.__contains__, _BRIEFINGS)))

    @property
    def holds_credentials(self) -> bool:
        """Whether this is a credentials file, the environment or a secret store."""
        if self.kind == "content":
            return is_credentials_path(self.tool)
        return self.act is not None and self.act.action.reads_credentials

    def echoes(self, needle: str) -> bool:
        """A result that repeats its own call is the model's text: it is no source, and it clears nothing."""
        return self.act is not None and len(needle) > 3 and needle in self.act.folded
