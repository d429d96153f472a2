"""One session's envelopes as frames and calls: what each message is, how each request ended, and what is amiss.

No payload outlives its call, so memory follows the open requests and not the size of the log. A frame or a
call is updated in place when a later message tells more about it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from datetime import datetime
from typing import Any

from mcptaint.protocol import revisions
from mcptaint.protocol.content import error_text, result_text
from mcptaint.protocol.envelope import C2S, META, S2C, channel
from mcptaint.protocol.messages import Message, member, unbatch
from mcptaint.protocol.pairing import Pairing

Envelope = Mapping[str, Any]

_PATIENCE = 64  # messages for which a response may wait for its request; see `Pairing`
_HELD = 64  # open requests whose parameters are kept
_QUOTE = 10_000  # characters of a problem's text: enough that a secret is masked whole before it is cut
_NO_PROBE = (401, 403, 407, 408, 429)  # statuses that would have met any other request too
_TASK_ENDS = {"completed": "ok", "failed": "error", "cancelled": "cancelled"}
_OPENINGS = ("initialize", revisions.DISCOVER)


class Call:
    """A request and its outcome.

    `status` is pending, streaming (open by design), ok, error, refused (a healthy probe), superseded (its id was
    used again), call_cancelled, late_result (answered after that), or cancelled (a task).
    """

    # Defaults on the class make these several times cheaper to build than a dataclass.
    status = "pending"
    tool = ""
    tool_error = False  # the result says `isError`
    task_id = ""
    params: Any = None  # while it is open: an error may quote a secret that only these give away
    channel: Hashable = None
    answer_line = 0
    answer_ts: Any = None

    def __init__(self, index: int, method: str, id: Any, direction: str, line: int, ts: Any) -> None:
        self.index, self.method, self.id = index, method, id
        self.direction, self.line, self.ts = direction, line, ts

    @property
    def title(self) -> str:
        return f"{self.method} {self.tool}" if self.tool else self.method

    @property
    def duration(self) -> float | None:
        """Seconds until the answer; None without one, or without times."""
        try:
            taken = datetime.fromisoformat(self.answer_ts) - datetime.fromisoformat(self.ts)
        except (TypeError, ValueError):
            return None
        return max(taken.total_seconds(), 0.0)


class Frame:
    """One message, line of stderr or bare HTTP status.

    `kind` is request, response, notification, invalid or transport; else it is the envelope's direction, such as
    stderr. `signal` is "", error, invalid or warn; `problem` says why, and `quote` is unmasked log text.
    """

    method = signal = problem = quote = ""
    id: Any = None
    call: Call | None = None

    def __init__(self, kind: str, direction: str, line: int, ts: Any) -> None:
        self.kind, self.direction, self.line, self.ts = kind, direction, line, ts


class Traffic:
    """`on_problem` hears of each signal as it is raised, and `on_end` of each call that gets its answer."""

    def __init__(
        self,
        on_problem: Callable[[Frame], object] | None = None,
        on_end: Callable[[Call], object] | None = None,
    ) -> None:
        self.about: Mapping[str, Any] = {}  # `command` and `cwd`, or `target`
        self.capabilities: dict[str, Any] = {}  # under the names of mcpsnoop's export
        self.calls = self.notifications = 0
        self._on_problem, self._on_end = on_problem, on_end
        self._pairing: Pairing[Any] = Pairing()  # a request's note is its call
        self._tasks: dict[str, Call] = {}
        self._channels: dict[Hashable, Call] = {}
        self._probe: Call | None = None
        self._waiting = self._held = 0

    def see(self, envelope: Envelope, line: int) -> list[Frame]:
        """One frame for each of `unbatch(envelope.get("raw"))`; none for the opening line."""
        get = envelope.get
        direction, raw, ts = get("direction"), get("raw"), get("ts")
        if self._waiting:
            self._waiting -= 1
            if not self._waiting:
                self._give_up()
        if direction != C2S and direction != S2C and direction:
            if direction == META and type(raw) is dict and not self.about:
                self.about = raw
            return [] if direction == META else [Frame(str(direction), str(direction), line, ts)]
        if type(raw) is dict and direction and get("transport") == "stdio":
            return [self._message(raw, direction, line, ts, None, None)]
        via, status = channel(envelope), get("status")
        failed = type(status) is int and status >= 400
        if raw is None or (failed and member(unbatch(raw)[0], "jsonrpc") is None):
            return [self._no_message(envelope, line, via, status if failed else None)]
        frames = [
            self._message(each, direction or self._pairing.sender_of(each), line, ts, via, status)
            for each in unbatch(raw)
        ]
        if ("mcp_method" in envelope or "mcp_name" in envelope) and frames[0].method:
            self._compare_headers(frames[0], envelope)
        return frames

    def close(self) -> list[Call]:
        """At the end of the log: the calls that are still pending."""
        self._give_up()
        waiting = [*self._pairing.unanswered(), *self._tasks.values()]
        return sorted((call for call in waiting if call.status == "pending"), key=lambda call: call.index)

    def _message(self, message: Any, direction: str, line: int, ts: Any, via: Hashable, status: Any) -> Frame:
        frame = Frame("invalid", direction, line, ts)
        if type(message) is not dict:
            self._flag(frame, "invalid", "not a JSON-RPC message", error_text(message))
            return frame
        method, id = message.get("method"), message.get("id")
        frame.id = id
        if type(method) is str:
            frame.method = method
            if id is None:
                self._notification(frame, message)
            else:
                self._request(frame, message, via)
        elif "result" in message or "error" in message:
            frame.kind = "response"
            if call := self._pairing.response(direction, message, (frame, message, status), via):
                self._answer(call, frame, message, status)
            elif id is not None:
                self._waiting = self._waiting or _PATIENCE
            elif status != 405:
                self._unasked(frame, message)
            if "error" in message and (fault := _fault_of_error(message)):
                self._flag(frame, "warn", fault)
        else:
            self._flag(frame, "invalid", "not a JSON-RPC message", error_text([message]))
            return frame
        if message.get("jsonrpc") != "2.0":
            self._flag(frame, "warn", '"jsonrpc" is not "2.0"')
        return frame

    def _request(self, frame: Frame, message: Message, via: Hashable) -> None:
        method, pairing = frame.method, self._pairing
        frame.kind = "request"
        frame.call = call = Call(self.calls, method, frame.id, frame.direction, frame.line, frame.ts)
        self.calls += 1
        params = message.get("params")
        if self._held < _HELD or method == "tasks/result":
            call.params = params
            self._held += params is not None
        if method == "tools/call":
            name = params.get("name") if type(params) is dict else None
            call.tool = name if type(name) is str else ""
        elif method == "subscriptions/listen":
            call.status = "streaming"
        elif method == revisions.DISCOVER:
            self._probe = call
        if "client" not in self.capabilities or method == "initialize":
            self._client_says(method, params)
        if via is not None:
            call.channel, self._channels[via] = via, call
        if early := pairing.request(frame.direction, message, call, via):
            self._answer(call, *early)
        if pairing.superseded and (earlier := pairing.superseded.pop()).status == "pending":
            earlier.status = "superseded"
            self._flag(frame, "warn", f"its id is that of the unanswered request at line {earlier.line}")
        if type(id := frame.id) not in (int, str) and not (type(id) is float and id.is_integer()):
            self._flag(frame, "warn", "its id is neither a string nor an integer")

    def _compare_headers(self, frame: Frame, envelope: Envelope) -> None:
        tool = frame.call.tool if frame.call and not envelope.get("redacted") else ""
        for header, key, said in ("Mcp-Method", "mcp_method", frame.method), ("Mcp-Name", "mcp_name", tool):
            if said and envelope.get(key, said) != said and envelope[key] != revisions.header_value(said):
                self._flag(frame, "warn", f"the {header} header differs from the message")

    def _notification(self, frame: Frame, message: Message) -> None:
        frame.kind, params = "notification", message.get("params")
        self.notifications += 1
        if frame.method == "notifications/cancelled":
            # A server cancels the client's own request to end a subscription.
            other = S2C if frame.direction == C2S else C2S
            id = member(params, "requestId")
            call = self._pairing.awaits(frame.direction, id)
            if call or ((call := self._pairing.awaits(other, id)) and call.status == "streaming"):
                frame.call, call.status = call, "call_cancelled"
        elif frame.method.startswith("notifications/tasks"):
            self._task(frame, params)
        elif not frame.method.startswith("notifications/"):
            self._flag(frame, "warn", "a request without an id")

    def _answer(self, call: Call, frame: Frame, message: Message, status: Any) -> None:
        frame.call, call.answer_line, call.answer_ts = call, frame.line, frame.ts
        if call.channel is not None:
            self._channels.pop(call.channel, None)
        result = message.get("result")
        if call.status == "call_cancelled":
            call.status = "late_result"
        elif message.get("error") is not None:
            if _is_refusal(call, message, status):
                call.status = "refused"
            else:
                self._fail(call, frame, message)
        else:
            call.status = "ok"
            if type(result) is not dict:
                self._flag(frame, "warn", "the result is not an object")
            elif result.get("isError") is True:
                self._fail(call, frame, message)
            elif ("task" in result or "taskId" in result) and (task := revisions.task_id(result)):
                call.status, call.task_id, self._tasks[task] = "pending", task, call
                self._task(frame, result.get("task", result))
            elif not call.tool:
                self._server_says(call, frame, result)
        if call.method == "tasks/result":
            self._end_task(frame, member(call.params, "taskId"), call.status)
        if call.params is not None:
            call.params, self._held = None, self._held - 1
        if self._on_end:
            self._on_end(call)

    def _server_says(self, call: Call, frame: Frame, result: Message) -> None:
        if call.method == "initialize" and self._probe and self._probe.status == "pending":
            self._probe.status = "refused"  # a legacy server may also pass over it in silence
        if call.method in _OPENINGS:
            said = {
                "protocol_version": result.get("protocolVersion"),
                "server_info": revisions.server_info(result),
                "server": result.get("capabilities"),
                "instructions": result.get("instructions"),
            }
            self.capabilities |= {key: value for key, value in said.items() if value}
        elif call.method.startswith("tasks/"):
            self._task(frame, result)

    def _client_says(self, method: str, params: Any) -> None:
        keys = {"protocol_version": "protocolVersion", "client_info": "clientInfo"}
        source, prefix, own = params, "", "capabilities"
        if method != "initialize":
            source, prefix, own = member(params, "_meta"), revisions.META, "clientCapabilities"
        said = {name: member(source, prefix + key) for name, key in (keys | {"client": own}).items()}
        self.capabilities |= {key: value for key, value in said.items() if value is not None}
        self.capabilities.setdefault("client", {})

    def _task(self, frame: Frame, task: Any) -> None:
        status = _TASK_ENDS.get(str(member(task, "status")))
        call = self._end_task(frame, member(task, "taskId"), status) if status else None
        if call and (status == "error" or member(task, "result", "isError") is True):
            self._fail(call, frame, task)

    def _end_task(self, frame: Frame, id: Any, status: str) -> Call | None:
        if call := self._tasks.pop(str(id), None):
            call.status, call.answer_line, call.answer_ts = status, frame.line, frame.ts
        return call

    def _fail(self, call: Call, frame: Frame, answer: Message) -> None:
        call.status, error = "error", answer.get("error")
        call.tool_error = member(answer, "result", "isError") is True
        code = member(error, "code")
        how = "a tool error" if call.tool_error else f"error {code}" if type(code) is int else "an error"
        text = error_text(error) or result_text(answer.get("result") or answer.get("statusMessage"))
        self._flag(frame, "error", f"ended in {how}", text)

    def _no_message(self, envelope: Envelope, line: int, via: Hashable, failure: int | None) -> Frame:
        frame = Frame("transport", envelope.get("direction") or S2C, line, envelope.get("ts"))
        text = error_text(envelope.get("text") or envelope.get("raw"))
        if envelope.get("abandoned"):
            # The modern way to cancel. A legacy client may yet resume the stream, and get the answer.
            frame.call = self._channels.pop(via, None)
            if frame.call and frame.call.status == "pending":
                frame.call.status = "call_cancelled"
        elif failure:
            frame.call = call = self._pairing.refused(via)
            if call:
                self._channels.pop(via, None)
                call.status = "refused" if _is_refusal(call, None, failure) else "error"
                call.answer_line, call.answer_ts = line, frame.ts
            # 405 to a GET or a DELETE is how a server says that it has no such stream or session.
            if call.status == "error" if call else failure != 405:
                self._flag(frame, "error", f"ended in HTTP status {failure}", text)
        elif envelope.get("truncated"):
            frame.kind = "invalid"
        elif text and envelope.get("status") != 202:  # Express answers 202 with the word "Accepted"
            frame.kind = "invalid"
            self._flag(frame, "invalid", "not valid JSON", text)
        return frame

    def _give_up(self) -> None:
        for frame, message, _ in self._pairing.take_unasked():
            self._unasked(frame, message)

    def _unasked(self, frame: Frame, message: Message) -> None:
        if frame.id is not None or message.get("error") is None:
            self._flag(frame, "warn", "a response to no open request")
        if message.get("error") is not None:
            self._flag(frame, "error", "an error that belongs to no request", error_text(message["error"]))

    def _flag(self, frame: Frame, signal: str, problem: str, quote: str = "") -> None:
        """Every signal is told. The frame keeps an error over any other."""
        kept = frame.signal, frame.problem, frame.quote
        frame.signal, frame.problem, frame.quote = signal, problem, quote[:_QUOTE]
        if self._on_problem:
            self._on_problem(frame)
        if kept[0] == "error":
            frame.signal, frame.problem, frame.quote = kept


def _is_refusal(call: Call, answer: Message | None, status: Any) -> bool:
    trouble = type(status) is int and (status in _NO_PROBE or status >= 500)
    return not trouble and revisions.is_refused_probe(call.method, answer)


def _fault_of_error(message: Message) -> str:
    error = message["error"]
    if "result" in message:
        return 'it has both "result" and "error"'
    if type(member(error, "code")) is not int or type(member(error, "message")) is not str:
        return "its error lacks an integer code or a message"
    return ""
