"""A request on its way to a server, and its answer on the way back.

`Calls.make` is the only way for the model's data to reach a server, and it judges before it sends. What is
sent is built from the very values that were judged. Everything here runs under the router's lock.
"""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mcptaint.errors import UserError
from mcptaint.live import refusals, storage
from mcptaint.live.approvals import Approvals, short_id
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.transport import Closed, TransportError
from mcptaint.live.gateway.directory import ServerEntry
from mcptaint.live.gateway.downstream import RESOURCE_MISSING, ClientRequest, Downstream, tool_error
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.upstream import explain
from mcptaint.live.refusals import Objection
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    Message,
    error_response,
    items,
    member,
    notification,
    request,
    response,
)
from mcptaint.protocol.revisions import META, is_modern_error

_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this one call", "default": False}},
    "required": ["allow"],
}
_QUESTION = "mcptaint"
_UNRECORDED = (
    "mcptaint did not forward this call, because it could not record it. "
    "The user can free some disk space, or start the gateway with --no-record."
)
_PROGRESS = {"progress": int | float, "total": int | float, "message": str}  # only the message is judged
_BURST, _PACE = 100, 0.1  # after so many reports of a call's progress, the seconds between those passed on
_OFFERED = 100  # the newest refused calls of a run are offered to `allow-once`


def approvals() -> Approvals:
    return Approvals(storage.place("held"))


@dataclass
class Refused:
    """A call that stays refused for the rest of the run, except once for each approval."""

    objection: Objection
    key: str = field(default_factory=lambda: os.urandom(16).hex())
    question: str = ""  # a nonce while the person is being asked through the client
    declined: bool = False  # then they are not asked again, so that retries cannot wear them down
    approved: bool = False


@dataclass(slots=True)
class Call:
    """`params` are as the server knows them, and `retry` routes the request again from the start."""

    asked: ClientRequest
    entry: ServerEntry
    params: dict[str, Any]
    retry: Callable[[ClientRequest], None]
    id: int = 0
    reports: int = 0
    reported_at: float = 0.0

    @property
    def tool(self) -> str:
        return str(self.params["name"]) if self.asked.method == "tools/call" else self.asked.method

    @property
    def key(self) -> str:
        given = {key: value for key, value in self.params.items() if value != {}}
        return storage.digest(self.entry.server.name, self.asked.method, given)


class Calls:
    def __init__(self, guard: Guard, downstream: Downstream, lock: threading.RLock, timeout: float) -> None:
        self._guard, self._downstream, self._lock, self._timeout = guard, downstream, lock, timeout
        self._approvals = approvals()
        self._refused: dict[str, Refused] = {}  # by `Call.key`
        self._offered: deque[str] = deque()
        self.running: dict[int, Call] = {}

    def make(self, call: Call, client: Client) -> None:
        guard, asked, server = self._guard, call.asked, call.entry.server
        call.id = next(guard.ids)
        objection = guard.see(server, C2S, request(call.id, asked.method, call.params))
        if objection and guard.monitor:
            guard.decide(server, "blocked", call.tool, objection, id=call.id)
        elif objection:
            self._refused.setdefault(call.key, Refused(objection)).objection = objection
        if self._refused and (refused := self._refused.get(call.key)):
            if refused.question and asked.params.get("requestState") == refused.question:
                self._hear(refused, member(asked.params, "inputResponses", _QUESTION))
            approved, refused.approved = refused.approved, False
            if not (self._approvals.spend(refused.key) or approved):
                self._block(call, refused)
                return
            self._approvals.withdraw(refused.key)
            guard.decide(server, "allowed-once", call.tool, refused.objection, id=call.id)
        if guard.recording and not guard.recording.kept_last and not guard.monitor:
            guard.see(server, S2C, response(call.id, tool_error(_UNRECORDED)), denied=True)
            asked.refuse(_UNRECORDED)
        else:
            self._send(call, client)

    def progressed(self, entry: ServerEntry, params: Any) -> bool:
        """Pass on a server's report of progress. Returns whether it was wanted."""
        token = member(params, "progressToken")
        call = self.running.get(token) if type(token) is int else None
        token = call and call.entry is entry and member(call.asked.params, "_meta", "progressToken")
        if not call or type(token) not in (int, str):
            return False
        call.reports += 1
        if call.reports > _BURST and time.monotonic() - call.reported_at < _PACE:
            return False
        call.reported_at = time.monotonic()
        method = "notifications/progress"
        shown = {key: params[key] for key, kind in _PROGRESS.items() if isinstance(params.get(key), kind)}
        if not self._guard.see(entry.server, S2C, notification(method, params)) or self._guard.monitor:
            self._downstream.notify(method, shown | {"progressToken": token})
        return True

    def close(self) -> None:
        for key in self._offered:
            self._approvals.withdraw(key)

    def _block(self, call: Call, refused: Refused) -> None:
        guard, asked, server = self._guard, call.asked, call.entry.server
        guard.decide(server, "blocked", call.tool, refused.objection, id=call.id)
        guard.see(server, S2C, response(call.id, tool_error("Blocked by the gateway.")), denied=True)
        name = guard.mask(
            server.exposed(call.tool) if asked.method == "tools/call" else server.qualified(call.tool)
        )
        arguments = call.params.get("arguments", {}) if asked.method == "tools/call" else call.params
        description = refusals.for_person(name, arguments, refused.objection, guard.mask)
        if refused.key not in self._offered:
            self._offered.append(refused.key)
        if len(self._offered) > _OFFERED:
            self._approvals.withdraw(self._offered.popleft())
        try:
            self._approvals.offer(refused.key, name, description, os.getpid())
        except (UserError, OSError) as error:
            guard.warn(f"`allow-once` will not find this call: {error}")
        refusal = refusals.for_model(
            name, refused.objection, f"mcptaint gateway allow-once {short_id(refused.key)}"
        )
        form = {
            "message": f"{description}\nAllow it only if you asked for this yourself.",
            "requestedSchema": _FORM,
        }

        def answered(result: Any) -> None:
            self._hear(refused, result)
            if refused.approved:
                call.retry(asked)
                refused.approved = False  # even if the call could not be made
            else:
                asked.refuse(refusal)

        if refused.declined or not self._downstream.can_elicit(asked):
            asked.refuse(refusal)
        elif asked.modern:
            refused.question = refused.question or os.urandom(16).hex()
            questions = {_QUESTION: {"method": "elicitation/create", "params": {"mode": "form", **form}}}
            asked.answer(
                {"resultType": "input_required", "inputRequests": questions, "requestState": refused.question}
            )
        else:
            self._downstream.elicit(asked, form, answered)

    @staticmethod
    def _hear(refused: Refused, result: Any) -> None:
        refused.approved = member(result, "action") == "accept" and member(result, "content", "allow") is True
        refused.declined, refused.question = not refused.approved, ""

    def _send(self, call: Call, client: Client) -> None:
        asked, meta = call.asked, _own_meta(call.asked.params)
        if "progressToken" in meta:
            meta["progressToken"] = call.id
        if client.modern and self._downstream.log_level:
            meta[META + "logLevel"] = self._downstream.log_level
        params = call.params | {"_meta": meta} if meta else call.params

        def answered(answer: Message | TransportError) -> None:
            with self._lock:
                try:
                    if self.running.pop(call.id, None):
                        self._answered(call, client, answer)
                except Exception as error:
                    asked.fail(
                        INTERNAL_ERROR, f"mcptaint could not pass on the answer ({type(error).__name__})"
                    )

        def cancel() -> None:
            del self.running[call.id]
            client.cancel(sent)
            self._guard.see(
                call.entry.server, C2S, notification("notifications/cancelled", {"requestId": call.id})
            )

        self.running[call.id], asked.cancel = call, cancel
        sent: int = client.send(asked.method, params, answered, timeout=self._timeout)

    def _answered(self, call: Call, client: Client, answer: Message | TransportError) -> None:
        guard, asked, entry = self._guard, call.asked, call.entry
        if isinstance(answer, TransportError):
            assert entry.upstream
            if isinstance(answer, Closed):
                entry.upstream.lose(client, answer)
            else:
                entry.upstream.refresh()  # which reconnects a server that has hung
            fault = f"gave no answer: {explain(answer, entry.server, entry.upstream.tokens)}"
        else:
            fault = _fault(answer)
        if fault or isinstance(answer, TransportError):
            answer = error_response(call.id, INTERNAL_ERROR, f"{entry.server.name} {fault}")
        elif answer.get("error") is None:
            result = answer["result"]
            if meta := _own_meta(result):
                result["_meta"] = meta
            else:
                result.pop("_meta", None)
        answer["id"] = call.id
        if not guard.vets_answers:
            with guard.judging_afterwards(entry.server, answer):
                self._pass_on(call, client, answer, bool(fault))
            return
        if objection := guard.see(entry.server, S2C, answer):
            guard.decide(entry.server, "withheld", call.tool, objection, id=call.id)
        if objection and not guard.monitor:
            asked.refuse(refusals.withheld(entry.server.qualified(call.tool), objection))
        else:
            self._pass_on(call, client, answer, bool(fault))

    @staticmethod
    def _pass_on(call: Call, client: Client, answer: Message, ours: bool) -> None:
        asked, entry = call.asked, call.entry
        if ours:
            asked.refuse(answer["error"]["message"])
        elif error := answer.get("error"):
            # Errors about revisions concern our connection to the server, not the client's to us.
            code = INTERNAL_ERROR if is_modern_error(error) else error["code"]
            if asked.method == "resources/read" and code == (
                INVALID_PARAMS if client.modern else RESOURCE_MISSING
            ):
                code = asked.unknown_code
            asked.fail(code, error["message"], error.get("data"))
        else:
            entry.note_links(result := answer["result"])
            if asked.method == "resources/read" and asked.params["uri"] != call.params["uri"]:
                contents = [
                    part | {"uri": asked.params["uri"]} if member(part, "uri") == call.params["uri"] else part
                    for part in items(result.get("contents"))
                ]
                result = result | {"contents": contents}
            asked.answer(result)


def _own_meta(holder: dict[str, Any]) -> dict[str, Any]:
    """`_meta` without the protocol's keys, which describe one connection and not the next."""
    meta = holder.get("_meta")
    return {k: v for k, v in meta.items() if not k.startswith(META)} if isinstance(meta, dict) else {}


def _fault(answer: Message) -> str:
    error, result = answer.get("error"), answer.get("result")
    if error is not None:
        sound = type(member(error, "code")) is int and type(member(error, "message")) is str
        return "" if sound else "sent a malformed error"
    if not isinstance(result, dict):
        return "sent a malformed result"
    if result.get("resultType", "complete") != "complete":
        return "asked for input or started a task, which the gateway does not pass on"
    return ""
