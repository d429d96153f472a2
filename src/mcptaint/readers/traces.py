"""OpenTelemetry and OpenInference traces. Spans come in any order, so sessions are built at the end of the file.

One call can show up in a model's output, in several nested tool spans, and in every later input. It becomes
one event, placed where it first shows and completed from whichever copy has the content.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from math import inf

from mcptaint.events import Content, Event, Origin, ToolCall, ToolResult, UserMessage
from mcptaint.protocol.content import to_json
from mcptaint.readers import conventions
from mcptaint.readers.base import MALFORMED, Batch, Item, Reader, Record, dropped_results
from mcptaint.readers.blocks import from_json, tool_call, tool_lists
from mcptaint.readers.conventions import ToolUse
from mcptaint.readers.leftovers import CONVERT, Leftovers
from mcptaint.readers.messages import Conversation
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip
from mcptaint.readers.spans import SPAN_KEYS, Span, by_namespace, nodes_in, span_of

_GENAI_SETTING = (
    "turn on content capture in the instrumentation "
    "(in most: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, or SPAN_ONLY in newer ones)"
)
_OPENINFERENCE_SETTING = "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS"
_MAX_ANCESTORS = 200  # parent links may form a ring
_RIVALS = 200  # recent calls of one tool that a copy is compared with


class TraceReader(Reader):
    whole_sessions = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._spans: dict[tuple[str, object], Span] = {}
        self._parents: dict[tuple[str, str], str] = {}
        self._logs: list[Span] = []
        self._leftovers = Leftovers(in_log=False)  # a trace holds all kinds of other work too

    def read(self, record: Record, line: int) -> Iterable[Item]:
        nodes = list(nodes_in(record))
        for node in nodes:
            span = span_of(node, self.place(node, line))
            if rest := conventions.unused(span):
                self._leftovers.add(by_namespace(rest), self.path, span.line)
            self._leftovers.add(node, self.path, span.line, SPAN_KEYS)
            if not span.is_log:
                self._parents[span.trace, span.id] = span.parent
            if conventions.is_about_agents(span):
                if span.is_log:
                    self._logs.append(span)
                else:
                    self._spans[span.trace, span.id or object()] = span
        if not nodes or nodes[0] is not record:
            self._leftovers.add(record, self.path, line, read=nodes)
        return ()

    def close(self) -> Iterator[Item]:
        for log in self._logs:
            span = self._spans.setdefault((log.trace, log.id or object()), log)
            if span is not log:
                span.attributes.update(log.attributes)
                span.events.extend(log.events)
        calls: list[ToolCall] = []
        answered: set[str] = set()
        names = {
            span.trace: name for span in self._spans.values() if (name := conventions.conversation_of(span))
        }
        sessions: dict[str, list[Span]] = {}
        for span in self._spans.values():
            sessions.setdefault(names.get(span.trace) or span.trace or self.path, []).append(span)
        for name, spans in sessions.items():
            story = _Story(self.path, self._parents, self._leftovers)
            yield from story.tell(spans)
            calls += (event for event in story.events if type(event) is ToolCall)
            answered.update(story.answered())
            if story.lacks_content():
                yield Skip(self.path, spans[0].line, _why_blank(spans))
                continue
            reason = f"a tool's span has no arguments under any name that is known; {CONVERT}"
            yield from (
                Skip(self.path, span.line, reason) for call, span in story.opaque if not call.has_arguments
            )
            if dropped := next((call.event for call in story.passed if not call.has_result), None):
                yield dropped_results(
                    dropped.path, dropped.line, "have the instrumentation record tool results"
                )
            yield Batch(name, story.events, True)
        yield from self._leftovers.unread(calls, answered)


def _why_blank(spans: list[Span]) -> str:
    if key := next(filter(None, map(conventions.content_elsewhere, spans)), ""):
        return f"this trace keeps its content under `{key}`, which was not read; {CONVERT}"
    setting = _OPENINFERENCE_SETTING if any(map(conventions.kind_of, spans)) else _GENAI_SETTING
    return f"this trace has no content; if that went to log records, join them to it with `cat`, or else {setting}"


class _Call:
    """A call, and which kinds of copy have been matched with it."""

    def __init__(self, event: ToolCall, id: str) -> None:
        self.event, self.id = event, id
        self.in_span = self.has_arguments = False
        self.answered = inf  # when its result came

    @property
    def has_result(self) -> bool:
        return self.answered < inf


class _Story:
    def __init__(self, path: str, parents: dict[tuple[str, str], str], leftovers: Leftovers) -> None:
        self.path, self.parents, self.leftovers = path, parents, leftovers
        self.passed: list[_Call] = []  # a model was sent these calls without their results
        self.opaque: list[tuple[_Call, Span]] = []  # their arguments may stand under a name that is not known
        self.has_tool_spans = False
        self.events: list[Event] = []
        self.calls: list[_Call] = []
        # By tool, the calls that no message has shown yet, and those that no span has.
        self.unmatched: tuple[dict[str, list[_Call]], ...] = {}, {}
        self.by_span: dict[tuple[str, str], _Call] = {}
        self.by_id: dict[str, _Call] = {}
        self.asked: dict[tuple[str, str], list[_Call]] = {}  # by what messages say of them
        self.said: set[tuple[type, str, int]] = set()
        self.listed = ""
        self.now = 0.0
        self.handed_on: set[str] = (
            set()
        )  # the arguments of calls under way, one of which may be a subagent's task

    def lacks_content(self) -> bool:
        calls = self.calls
        ran = [call for call in calls if call.in_span]
        blank = bool(ran) and not (any(c.has_arguments for c in calls) and any(c.has_result for c in calls))
        return blank or not (self.said or any(call.event.arguments for call in calls))

    def answered(self) -> Iterator[str]:
        yield from (id for id, call in self.by_id.items() if call.has_result)
        yield from (call.id for call in self.calls if call.has_result)

    def tell(self, spans: list[Span]) -> Iterator[Skip]:
        # At one instant, spans that have ended go first, and an instant span starts before it ends.
        moments = [(span.start, 1, number, False) for number, span in enumerate(spans)]
        moments += [
            (span.end, int(span.end == span.start), number, True) for number, span in enumerate(spans)
        ]
        has_messages = any(conventions.keys_of(span).has_inputs for span in spans)
        uses: dict[int, ToolUse | None] = {}
        self.has_tool_spans = any(map(conventions.is_tool, spans))
        for self.now, _, number, ended in sorted(moments):
            span = spans[number]
            try:
                if use := uses.get(number) if ended else uses.setdefault(number, conventions.tool_use(span)):
                    (self._tool_ended if ended else self._tool_started)(span, use)
                elif ended:
                    yield from self._messages(span, conventions.outputs(span), fresh=True)
                    for text in conventions.documents(span):
                        self.events.append(
                            Content(text, Origin.OUTSIDE, "retrieved document", self.path, span.line)
                        )
                elif span.events or not (has_messages and conventions.keys_of(span).is_bare):
                    self._definitions(span)
                    messages = conventions.inputs(span)
                    if not has_messages and conventions.is_agent(span) and not span.parent:
                        prompt = from_json(span.attributes.get("input.value"))
                        messages += [{"role": "user", "content": prompt}] if type(prompt) is str else []
                    yield from self._messages(span, messages, fresh=False)
            except MALFORMED:
                advice = "if the exporter cut them short, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
                yield Skip(self.path, span.line, f"a span's attributes cannot be read; {advice}")

    def _enclosing_call(self, span: Span) -> _Call | None:
        parent = span.parent
        for _ in range(_MAX_ANCESTORS):
            if not parent or (span.trace, parent) in self.by_span:
                break
            parent = self.parents.get((span.trace, parent), "")
        return self.by_span.get((span.trace, parent)) if parent else None

    def _definitions(self, span: Span) -> None:
        if (tools := conventions.definitions(span)) and (listed := to_json(tools)) != self.listed:
            self.listed = listed
            self.events += tool_lists(tools, self.path, span.line)

    def _match(self, event: ToolCall, has_arguments: bool, from_span: bool) -> _Call:
        """The call that this is a copy of, or a new one."""
        free = self.unmatched[from_span].setdefault(event.tool, [])
        del free[:-_RIVALS]
        unnamed = [call for call in free if not (call.id and event.id)]
        found = free and (
            [call for call in free if call.id == event.id and call.id]
            or [call for call in free if call.event.arguments == event.arguments and not call.has_result]
            or [call for call in unnamed if call.event.arguments == event.arguments]
            or [
                call
                for call in unnamed
                if not (call.has_arguments and has_arguments) or _agree(call.event, event)
            ]
        )
        if found:
            free.remove(call := found[0])
        else:
            call = _Call(event, event.id)
            event.id = event.id or f"call-{len(self.events)}"
            self.calls.append(call)
            self.unmatched[not from_span].setdefault(event.tool, []).append(call)
            event.time = self.now or ""
            self.events.append(event)
        _complete(call, event, has_arguments)
        return call

    def _tool_started(self, span: Span, use: ToolUse) -> None:
        event = tool_call(use.id, use.name, use.arguments, self.path, span.line)
        event.server = event.server or use.server
        call = self._enclosing_call(span)
        if (
            call is not None
            and call.event.tool.endswith(event.tool)
            and (use.server or call.id == use.id != "")
        ):
            _complete(call, event, use.arguments is not None)  # the same call, one layer further down
        else:
            call = self._match(event, use.arguments is not None, from_span=True)
        call.in_span = True
        self.handed_on |= _strings(call.event)
        self.by_span[span.trace, span.id or str(id(span))] = call

    def _tool_ended(self, span: Span, use: ToolUse) -> None:
        call = self.by_span[span.trace, span.id or str(id(span))]
        self.handed_on -= _strings(call.event)
        if not call.has_arguments and any(
            type(from_json(value)) is dict for value in conventions.unused(span).values()
        ):
            self.opaque.append((call, span))
        if use.result is not None and not call.has_result:
            call.answered = span.end
            event, denied = call.event, span.failed and is_refusal(use.result)
            self.events.append(
                ToolResult(event.id, event.tool, use.result, span.failed, denied, self.path, span.line)
            )

    def _messages(self, span: Span, messages: list[Record], fresh: bool) -> list[Skip]:
        """Add what is new. A model's answer is `fresh`; its input is mostly history."""
        if not messages:
            return []
        conversation = Conversation(self.path, reads_markup=fresh and not self.has_tool_spans)
        conversation.leftovers = self.leftovers
        conversation.extend(messages, span.line, {})
        unanswered = [] if fresh else [call.id for call in conversation.unanswered(went_on=True)]
        delegated = self._enclosing_call(span) is not None
        repeats: Counter[object] = Counter()
        for event in conversation.events:
            if type(event) is ToolCall:
                id, key = event.id, (event.tool, to_json(event.arguments))
                self.by_id[id] = self._asked(event, self.asked.setdefault(key, []), repeats[key], span, fresh)
                repeats[key] += 1
            elif type(event) is ToolResult and (call := self.by_id.get(event.call_id)):
                if not call.has_result:
                    call.answered, event.call_id = span.start, call.event.id
                    self.events.append(event)
            elif text := getattr(event, "text", ""):
                repeats[type(event), text] += 1
                if (mark := (type(event), text, repeats[type(event), text])) not in self.said:
                    self.said.add(mark)
                    by_model = type(event) is UserMessage and (delegated or text in self.handed_on)
                    task = Content(text, Origin.MODEL, "subagent's task", self.path, span.line)
                    self.events.append(task if by_model else event)
        self.passed += (self.by_id[id] for id in unanswered)
        return conversation.skips

    def _asked(self, event: ToolCall, alike: list[_Call], repeat: int, span: Span, fresh: bool) -> _Call:
        """The call that a message names. Ids do not decide, since some producers change them in the history."""
        if event.id.startswith("call-") and event.id[5:].isdecimal():
            event.id = ""  # made up by `Conversation`
        # A model cannot be answering with a call whose result it was sent.
        rivals = [call for call in alike[-_RIVALS:] if call.answered > span.start] if fresh else alike
        if named := [call for call in rivals[-_RIVALS:] if call.id == event.id != ""]:
            return named[min(repeat, len(named) - 1)]
        if repeat < len(rivals) and not (fresh and event.id and rivals[repeat].id):
            return rivals[repeat]
        call = self._match(event, True, from_span=False)
        alike.append(call)
        return call


def _strings(call: ToolCall) -> set[str]:
    return {value for value in call.arguments.values() if type(value) is str}


def _agree(one: ToolCall, other: ToolCall) -> bool:
    """A framework may fill in defaults, or pass on a lone argument without its name."""
    few, many = sorted((list(one.arguments.values()), list(other.arguments.values())), key=len)
    return all(value in many for value in few)


def _complete(call: _Call, copy: ToolCall, has_arguments: bool) -> None:
    call.event.server = call.event.server or copy.server
    if has_arguments and not (call.has_arguments and call.event.arguments):
        call.event.arguments, call.has_arguments = copy.arguments, True
