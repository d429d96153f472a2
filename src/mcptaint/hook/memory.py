"""Which events a journal holds lately. Most arrive twice, from a hook and from the transcript, and count once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mcptaint.events import MODEL, Content, Event, ToolCall, ToolList, ToolResult, UserMessage
from mcptaint.hook.dialects import digest
from mcptaint.readers.authors import between

_KEPT = 2000  # marks; the transcript lags by a few events, and a subagent's hooks may add hundreds meanwhile
_OPEN = 64
_NOTIFICATION = "<task-notification>"


def _mark(*parts: object) -> str:
    return digest(*parts)[:12]


def _text_mark(text: str) -> str:
    return _mark("text", text.strip())


def mark_of(event: Event) -> str:
    if isinstance(event, ToolCall):
        return _mark("call", event.id)
    if isinstance(event, ToolList):
        return _mark("tools", event.server, event.instructions, event.tools)
    if isinstance(event, ToolResult) and not event.text.startswith(_NOTIFICATION):
        return _mark("result", event.call_id)  # a hook and a transcript word it differently
    return _text_mark(event.text)


class Memory:
    def __init__(self, marks: str = "", waiting: Iterable[str] = ()) -> None:
        self.marks = dict.fromkeys(marks.split())
        self.waiting = list(waiting)  # the marks of the results that calls of this turn have yet to get

    def saved(self) -> tuple[str, list[str]]:
        return " ".join(list(self.marks)[-_KEPT:]), self.waiting[-_OPEN:]

    def note(self, event: Event) -> None:
        self._keep(mark := mark_of(event))
        if mark in self.waiting:
            self.waiting.remove(mark)
        if type(event) is ToolCall:
            result = _mark("result", event.id)
            self.marks.pop(result, None)  # that of an earlier call just like it
            self.waiting.append(result)
            if type(task := event.arguments.get("prompt")) is str:
                self._keep(_mark("task", task.strip()))
        elif type(event) is UserMessage:
            self.waiting.clear()

    def news(self, followed: Iterable[Event], told: Iterable[Event]) -> Iterator[Event]:
        """The transcript's events that neither the journal nor the hook at hand has."""
        just_told, answered = set(map(mark_of, told)), set()
        for event in followed:
            mark = mark_of(event)
            if type(event) is ToolResult:
                if mark in answered:  # more output from a command that went on running
                    mark = _text_mark(event.text)
                answered.add(mark)
            if mark not in self.marks and mark not in just_told:
                yield event

    def attributed(self, event: Event) -> Event:
        """What comes as a prompt may be a model's: a task that it scheduled, or a background task's report."""
        if type(event) is UserMessage and (task := _mark("task", event.text.strip())) in self.marks:
            self._keep(task)
            return Content(event.text, MODEL, "scheduled task")
        if type(event) is Content and event.text.startswith(_NOTIFICATION):
            id = between(event.text[:400], "tool-use-id")
            if _mark("call", id) in self.marks:
                return ToolResult(id, text=event.text)
        return event

    def _keep(self, mark: str) -> None:
        self.marks.pop(mark, None)
        self.marks[mark] = None
