"""A text that the model read, and the call that brought it."""

from __future__ import annotations

from mcptaint.events import Origin, ToolCall
from mcptaint.findings import Quote, SpanRole
from mcptaint.patterns import pattern
from mcptaint.provenance.actions import Action
from mcptaint.provenance.encodings import decodings
from mcptaint.provenance.folding import fold, lower, plain

_RUN_BYTES = bytes(97 if b < 128 and (chr(b).isalnum() or chr(b) in "%+") else 32 for b in range(256))
_ENCODED_RUN = b"a" * 24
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
        self.folded = lower(self._readable())

    @property
    def plain(self) -> str:
        """Kept only for the few sources that are quoted."""
        if self._plain is None:
            self._plain = self._readable()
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

    def _readable(self) -> str:
        """Models read base64 and hex, so in outside text each encoded stretch is followed by its meaning."""
        text = plain(self.text)
        if self.origin is not Origin.OUTSIDE or not (
            "%40" in text
            or "%2F" in text
            or _ENCODED_RUN in text.encode(errors="ignore").translate(_RUN_BYTES)
        ):
            return text
        parts, done = [], 0
        for decoded in decodings(text):
            rest = _REST_OF_WORD.match(text, decoded.end)
            end = max(done, rest.end() if rest else decoded.end)
            parts += [text[done:end], " ", plain(decoded.text), " "]
            done = end
        return "".join([*parts, text[done:]])
