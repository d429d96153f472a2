"""One server's JSON-RPC messages to events.

All text that the server wrote becomes an event, asked for or not. A call is one event however many round
trips or polls it takes, and its result always follows it.
"""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any, TypeAlias

from mcptaint.events import Content, Event, Origin, ToolCall, ToolList, ToolResult
from mcptaint.protocol.content import as_text, error_text, input_request_text, result_text
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import Message, items, member
from mcptaint.protocol.pairing import Pairing
from mcptaint.protocol.revisions import is_refused_probe, server_info, task_id
from mcptaint.readers.base import REQUESTS, SAMPLING_ANSWER, Batch, Item, dropped_results
from mcptaint.readers.blocks import arguments_of
from mcptaint.readers.leftovers import Leftovers
from mcptaint.readers.skips import Caveat, Skip

_SAMPLING = "sampling/createMessage"
_OPENING = ("protocolVersion", "supportedVersions", "capabilities", "serverInfo")  # for the client alone
_UNDER_WAY = frozenset(
    "inputRequests task taskId status statusMessage createdAt lastUpdatedAt ttl pollInterval pollIntervalMs".split()
)
# A recorder that logs after forwarding puts a response a line or two early; this leaves ample room.
_PATIENCE = 64

# Plain tuples, as there are two for each call.
_Call: TypeAlias = tuple[str, str]  # the id of its event, and its tool
_Note: TypeAlias = tuple[Message, _Call | None, int]  # a message, the call that it makes, and its line


class Conversation:
    """Without `server`, it goes by the name that the server gives itself, or else by `fallback`."""

    def __init__(self, session: str, server: str, path: str, run: str = "", fallback: str = "") -> None:
        self.session, self.path, self.run = session, path, run
        self._server, self._named = server or fallback or session, bool(server)
        self._pairing: Pairing[_Note] = Pairing()
        self._open: set[str] = set()  # ids of the calls that have no result yet
        self._paused: dict[str, list[_Call]] = {}  # calls that await another round trip
        self._tasks: dict[str, _Call] = {}
        self._told: set[str] = set()
        self._pings: set[str] = set()
        self._count = 0
        self._client = ""
        self._leftovers = Leftovers()  # of what the client sent; all that a server sends is read
        self._heard = False  # from the server
        self._refused: set[str] = set()
        self._out: list[Item] = []  # held back while a response awaits its request
        self._early: dict[int, tuple[str, Message, int, list[Event]]] = {}  # and the events at their place
        self._waited, self._warned = 0, False

    def message(self, direction: str, message: Any, line: int, time: str, channel: Hashable) -> list[Item]:
        events: list[Event] = []
        if type(message) is not dict:
            if direction == S2C:
                self._content(events, "output", as_text(message), line)
        elif type(method := message.get("method")) is str:
            call = None
            if direction == S2C:
                self._from_server(events, method, message, line)
            elif method == "tools/call" or method in REQUESTS:
                call = self._call(events, method, message, line, time)
            elif method == "initialize":
                self._client = as_text(member(message, "params", "clientInfo", "name"))
            elif method == "tasks/update":
                self._sampled(events, member(message, "params", "inputResponses"), line)
            if call is None and direction == C2S:
                self._leftovers.add(
                    message, self.path, line, read=[member(message, "params", "inputResponses")]
                )
            note = message, call, line
            if message.get("id") is not None and (
                early := self._pairing.request(direction, message, note, channel)
            ):
                del self._early[id(early[0])]
                self._answer(events, direction, note, early[0], early[2])
        elif "result" in message or "error" in message:
            if asked := self._pairing.response(direction, message, (message, None, line), channel):
                self._answer(events, C2S if direction == S2C else S2C, asked, message, line)
            elif message.get("id") is None:
                self._content(events, "response", self._text(message) if direction == S2C else "", line)
            else:
                self._early[id(message)] = direction, message, line, events
        elif direction == S2C:
            self._content(events, "output", as_text(message), line)
        else:
            self._leftovers.add(message, self.path, line)
        self._heard |= direction == S2C
        if self._early or self._out:
            self._out.append(Batch(self.session, events, False, time, self.run))
            self._waited += 1
            return self.close() if not self._early or self._waited > _PATIENCE else []
        return [Batch(self.session, events, False, time, self.run)] if events else []

    def undirected(self, message: Any, line: int, time: str = "") -> list[Item]:
        """A message whose sender has to be told from its method, its shape and what is unanswered."""
        method, id, result = member(message, "method"), member(message, "id"), member(message, "result")
        # Either side may ping, with an id that the other is using too.
        if method == "ping":
            self._pings.add(repr(id))
            return []
        if result == {} and repr(id) in self._pings:
            self._pings.remove(repr(id))
            return []
        return self.message(self._pairing.sender_of(message), message, line, time, None)

    def unread(self) -> list[Skip]:
        """At the end of the log."""
        skips = self._leftovers.unread()
        if not self._heard and len(asked := self._pairing.unanswered()) > 1 and self._open:
            skips.append(
                dropped_results(self.path, asked[0][2], "record both directions, as `mcptaint record` does")
            )
        return skips

    def refuse(self, id: Any) -> None:
        """The gateway did not pass this request on, so the answer to come is its own."""
        self._refused.add(str(id))

    def close(self) -> list[Item]:
        """Stop waiting for requests. A response that has none is told where it stood."""
        out, self._out, self._waited = self._out, [], 0
        self._pairing.take_unasked()
        early, self._early = self._early.values(), {}
        for direction, message, line, events in early:
            if direction == S2C:
                self._other(events, "response", message, line)
            else:
                self._sampled(events, {"": message.get("result")}, line)
            if not self._warned:
                self._warned = True
                out.append(Caveat(self.path, line, "a response whose request is not in the log"))
        return [item for item in out if not isinstance(item, Batch) or item.events]

    def _call(self, events: list[Event], method: str, message: Message, line: int, time: str) -> _Call:
        params = message.get("params")
        if type(params) is not dict:
            params = {"arguments": params}
        if method == "tools/call":
            tool, arguments = params.get("name"), params.get("arguments")
            tool = tool if type(tool) is str and tool else as_text(tool) or "(unnamed)"
            arguments = arguments if type(arguments) is dict else arguments_of(arguments)
        else:
            skipped = ("_meta", "requestState", "inputResponses")
            tool, arguments = method, {key: value for key, value in params.items() if key not in skipped}
        self._named, call = True, None
        if "inputResponses" in params or "requestState" in params:
            self._sampled(events, params.get("inputResponses"), line)
            if paused := self._paused.get(_round(message, params.get("requestState"))):
                call = paused.pop()
        if call is None:
            id = message.get("id")
            call = self._new_id("" if id is None else str(id)), tool
            events.append(
                ToolCall(call[0], tool, arguments, self._server, self.path, line, time, self._client)
            )
        return call

    def _new_id(self, id: str) -> str:
        """The request's own id, unless an open call has it: 1 and "1", or two clients of one proxy."""
        while not id or id in self._open:
            self._count += 1
            id = f"{id}~{self._count}"
        self._open.add(id)
        return id

    def _answer(self, events: list[Event], asker: str, asked: _Note, answer: Message, line: int) -> None:
        request, call, _ = asked
        method, result = request["method"], answer.get("result")
        if asker == S2C:
            if method == _SAMPLING:
                self._sampled(events, {"": result}, line)
        elif call:
            if type(result) is dict and (
                "task" in result or result.get("resultType", "complete") != "complete"
            ):
                if result.get("resultType") == "input_required":
                    self._paused.setdefault(_round(request, result.get("requestState")), []).append(call)
                    self._questions(events, result, line)
                    self._content(events, call[1], _body(result), line)
                    return
                if (task := task_id(result)) is not None:
                    self._tasks[task] = call
                    self._task(events, result.get("task", result), line)
                    self._content(events, call[1], _body(result), line)
                    return
            self._result(events, call, answer, line)
        elif method == "tasks/result":
            self._task_result(events, as_text(member(request, "params", "taskId")), answer, line)
        elif method.startswith("tasks/") and answer.get("error") is None:
            for task in items(member(result, "tasks") or result):
                self._task(events, task, line)
        else:
            self._other(events, method, answer, line)

    def _result(self, events: list[Event], call: _Call, answer: Message, line: int) -> None:
        result = answer.get("result")
        failed = answer.get("error") is not None or (type(result) is dict and result.get("isError") is True)
        self._open.discard(call[0])
        denied = call[0] in self._refused
        self._refused.discard(call[0])
        events.append(ToolResult(call[0], call[1], self._text(answer), failed, denied, self.path, line))

    def _other(self, events: list[Event], method: str, answer: Message, line: int) -> None:
        result = answer.get("result")
        if is_refused_probe(method, answer):  # healthy, and no client shows it to a model
            return
        if not self._named and (name := as_text(server_info(result).get("name"))):
            self._server, self._named = name, True
        if type(result) is not dict:
            self._content(events, method, self._text(answer), line)
            return
        rest = {key: value for key, value in result.items() if key not in _OPENING}
        tools, instructions = items(rest.pop("tools", None)), as_text(rest.pop("instructions", None))
        rest["tools"] = [tool for tool in tools if type(tool) is not dict] or None
        self._content(events, method, self._text(answer | {"result": rest}), line)
        if instructions or "tools" in result:
            self._named = True
            tools = [tool for tool in tools if type(tool) is dict]
            events.append(ToolList(tools, self._server, instructions, self.path, line))

    def _from_server(self, events: list[Event], method: str, message: Message, line: int) -> None:
        params = message.get("params")
        if method.startswith("notifications/tasks"):
            self._task(events, params, line)
        elif method == "notifications/progress":
            self._content(events, method, as_text(member(params, "message")), line)
        elif method == "notifications/message":
            self._content(events, method, as_text(member(params, "data")), line)
        elif method != "notifications/subscriptions/acknowledged":
            self._content(events, method, input_request_text(message), line)

    def _task(self, events: list[Event], task: Any, line: int) -> None:
        """A task's state. Polling repeats it, so each part is told once."""
        if type(task) is not dict:
            return
        self._content(events, "task", as_text(task.get("statusMessage")), line)
        self._questions(events, task, line)
        if task.get("result") is not None or task.get("error") is not None:
            self._task_result(events, as_text(task.get("taskId")), task, line)

    def _task_result(self, events: list[Event], task: str, answer: Message, line: int) -> None:
        text = self._text(answer)
        if call := self._tasks.pop(task, None):
            self._told.add(text)
            self._result(events, call, answer, line)
        else:
            self._content(events, "task", text, line)

    def _questions(self, events: list[Event], holder: Message, line: int) -> None:
        questions = holder.get("inputRequests")
        for question in questions.values() if type(questions) is dict else items(questions):
            self._content(events, as_text(member(question, "method")), input_request_text(question), line)

    def _sampled(self, events: list[Event], answers: Any, line: int) -> None:
        """What the client's model wrote for the server. The other answers are the person's or the client's."""
        for answer in answers.values() if type(answers) is dict else ():
            if member(answer, "role") and (text := result_text({"content": answer.get("content")})):
                self._count += 1
                id = f"sampling~{self._count}"
                events.append(ToolCall(id, SAMPLING_ANSWER, {"text": text}, self._server, self.path, line))

    def _content(self, events: list[Event], name: str, text: str, line: int) -> None:
        if text and text not in self._told:
            self._told.add(text)
            events.append(Content(text, Origin.OUTSIDE, f"{self._server}/{name}", self.path, line))

    @staticmethod
    def _text(answer: Message) -> str:
        error, text = answer.get("error"), result_text(answer.get("result"))
        return text if error is None else f"{error_text(error)}\n{text}".rstrip("\n")


def _body(result: Message) -> str:
    """The content of a result that claims to have none yet. A client may show it all the same."""
    return result_text({key: value for key, value in result.items() if key not in _UNDER_WAY})


def _round(request: Message, state: Any) -> str:
    """What a retry shares with the request that it continues. Changed arguments make it a new call."""
    asked = [member(request, "params", key) for key in ("name", "uri", "arguments")]
    return json.dumps([request["method"], state, *asked], sort_keys=True)
