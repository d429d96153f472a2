"""What each agent sends to a hook, and what it takes for an answer. A dialect translates and never judges."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any, ClassVar

from mcptaint.events import AssistantMessage, Event, ToolCall, ToolResult
from mcptaint.readers.authors import user_text
from mcptaint.readers.blocks import from_json, name_of, text_of, tool_call

Payload = dict[str, Any]

# What a hook's event is about. Only a CALL is ever refused.
PROMPT, CALL, RESULT, REPLY = "prompt", "call", "result", "reply"


def digest(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def content_id(call: ToolCall) -> str:
    """An id for a call that has none. It does not depend on where a name was split into server and tool."""
    return digest("".join(filter(str.isalnum, call.server + call.tool)), call.arguments)[:16]


class Dialect:
    """The payloads that Claude Code introduced, and the others vary."""

    name: ClassVar[str]
    title: ClassVar[str]
    stages: ClassVar[Mapping[str, str]]  # by the name of the event
    other_stages: ClassVar[Mapping[str, str]] = {}  # understood, but not installed: they repeat the others
    reader: ClassVar[str] = ""  # of its transcripts: a module of `readers`, and a name in it
    has_call_ids: ClassVar[bool] = True
    subagents_have_transcripts: ClassVar[bool] = False

    def stage(self, event: str) -> str:
        return self.stages.get(event) or self.other_stages.get(event, "")

    def event_name(self, payload: Payload) -> str:
        return name_of(payload.get("hook_event_name"))

    def session(self, payload: Payload) -> str:
        return name_of(payload["session_id"])

    def subagent(self, payload: Payload) -> str:
        """The subagent that the event is from. Its prompts are a model's."""
        return name_of(payload.get("agent_id"))

    def transcript(self, payload: Payload, session: str, settings: str) -> str:
        return name_of(payload.get("transcript_path"))

    def events(self, stage: str, payload: Payload) -> list[Event]:
        """For a result, its call comes first."""
        if stage == PROMPT:
            return user_text(text_of(payload["prompt"]), "", 0, by_model=bool(self.subagent(payload)))
        if stage == REPLY:
            text = text_of(self.reply(payload))
            return [AssistantMessage(text)] if text else []
        call = self.call(payload)
        call.id = call.id or content_id(call)
        return [call] if stage == CALL else [call, *self.result(call, payload)]

    def call(self, payload: Payload) -> ToolCall:
        return tool_call(payload.get("tool_use_id"), payload["tool_name"], payload["tool_input"], "", 0)

    def result(self, call: ToolCall, payload: Payload) -> list[Event]:
        return [ToolResult(call.id, call.tool, text_of(payload["tool_response"]))]

    def reply(self, payload: Payload) -> Any:
        return payload.get("last_assistant_message")

    def passing(self, event: str) -> Payload | None:
        """No answer, so that the agent's own permission prompts still apply. `allow` would skip them."""
        return None

    def refusal(self, reason: str) -> Payload:
        return _decision("deny", reason)

    def question(self, event: str, reason: str) -> Payload | None:
        """None where asking is not safe: Codex would run the call, and Gemini hangs if nobody is there."""
        return None


def _decision(decision: str, reason: str) -> Payload:
    answer = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}


class Claude(Dialect):
    name, title, reader = "claude", "Claude Code", "claude.TranscriptReader"
    stages: ClassVar = {
        "UserPromptSubmit": PROMPT,
        "PreToolUse": CALL,
        "PostToolUse": RESULT,
        "PostToolUseFailure": RESULT,
        "Stop": REPLY,
    }
    # A built-in tool's response is the program's record of the call, and the model is not shown all of it.
    _EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    _UNSHOWN = ("base64", "type", "mode", "filePath", "prompt", "usage", "oldTodos", "newTodos")

    def result(self, call: ToolCall, payload: Payload) -> list[Event]:
        if "tool_response" not in payload:
            return [ToolResult(call.id, call.tool, text_of(payload["error"]), error=True)]
        response = payload["tool_response"]
        if call.server or type(response) is not dict:
            return super().result(call, payload)
        if call.tool in ("AskUserQuestion", "ExitPlanMode") and not self.subagent(payload):
            from mcptaint.readers.claude_records import Dialogue

            # These succeed only once the person has answered or approved, and the reader knows their words.
            dialogue = Dialogue()
            dialogue.call(call)
            answered = ToolResult(call.id, call.tool, "User has approved")
            return dialogue.result(answered, {"toolUseResult": response})
        text = "" if call.tool in self._EDITS else "\n".join(self._shown(response))
        return [ToolResult(call.id, call.tool, text)]

    def _shown(self, value: Any) -> Iterator[str]:
        if type(value) is dict:
            value = [item for key, item in value.items() if key not in self._UNSHOWN]
        if type(value) is list:
            for item in value:
                yield from self._shown(item)
        elif type(value) is str and value:
            yield value

    def question(self, event: str, reason: str) -> Payload:
        return _decision("ask", reason)


class Codex(Dialect):
    name, title, reader, subagents_have_transcripts = "codex", "Codex", "codex.RolloutReader", True
    stages: ClassVar = {"UserPromptSubmit": PROMPT, "PreToolUse": CALL, "PostToolUse": RESULT, "Stop": REPLY}


class Gemini(Dialect):
    name, title, reader, has_call_ids = "gemini", "Gemini CLI", "gemini.GeminiReader", False
    stages: ClassVar = {"BeforeAgent": PROMPT, "BeforeTool": CALL, "AfterTool": RESULT, "AfterAgent": REPLY}

    def call(self, payload: Payload) -> ToolCall:
        call = super().call(payload)
        if mcp := payload.get("mcp_context"):
            call.server, call.tool = name_of(mcp["server_name"]), name_of(mcp["tool_name"])
        return call

    def result(self, call: ToolCall, payload: Payload) -> list[Event]:
        response = payload["tool_response"]
        text = text_of(response.get("llmContent") or response.get("error"))
        return [ToolResult(call.id, call.tool, text, bool(response.get("error")))]

    def reply(self, payload: Payload) -> Any:
        return payload.get("prompt_response")

    def refusal(self, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}


class Copilot(Dialect):
    name, title, reader, has_call_ids = "copilot", "Copilot CLI", "dialects.copilot", False
    stages: ClassVar = {
        "userPromptSubmitted": PROMPT,
        "preToolUse": CALL,
        "postToolUse": RESULT,
        "postToolUseFailure": RESULT,
        "agentStop": REPLY,
    }

    def event_name(self, payload: Payload) -> str:
        """Its payloads name no event. For an entry that does not either, the fields tell."""
        if "toolName" in payload:
            return "postToolUse" if "toolResult" in payload or "error" in payload else "preToolUse"
        return "userPromptSubmitted" if "prompt" in payload else ""

    def session(self, payload: Payload) -> str:
        return name_of(payload.get("parentAgentId") or payload["sessionId"])

    def subagent(self, payload: Payload) -> str:
        return name_of(payload.get("agentId")) if payload.get("parentAgentId") else ""

    def transcript(self, payload: Payload, session: str, settings: str) -> str:
        return os.path.join(
            os.path.dirname(os.path.dirname(settings)), "session-state", session, "events.jsonl"
        )

    def call(self, payload: Payload) -> ToolCall:
        call = tool_call("", payload["toolName"], payload["toolArgs"], "", 0)
        if "-" in call.tool:  # SERVER-TOOL, where either may hold more hyphens
            split = call.tool.rpartition if "_" in call.tool.rpartition("-")[2] else call.tool.partition
            call.server, _, call.tool = split("-")
        return call

    def result(self, call: ToolCall, payload: Payload) -> list[Event]:
        failed = "toolResult" not in payload
        text = payload["error"] if failed else payload["toolResult"]["textResultForLlm"]
        return [ToolResult(call.id, call.tool, text_of(text), failed)]

    def refusal(self, reason: str) -> Payload:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def question(self, event: str, reason: str) -> Payload:
        return {"permissionDecision": "ask", "permissionDecisionReason": reason}


class Cursor(Dialect):
    name, title = "cursor", "Cursor"
    stages: ClassVar = {
        "beforeSubmitPrompt": PROMPT,
        "preToolUse": CALL,
        "postToolUse": RESULT,
        "postToolUseFailure": RESULT,
        "afterAgentResponse": REPLY,
    }
    other_stages: ClassVar = {
        "beforeShellExecution": CALL,
        "beforeMCPExecution": CALL,
        "afterShellExecution": RESULT,
        "afterMCPExecution": RESULT,
        "beforeReadFile": RESULT,
    }

    def session(self, payload: Payload) -> str:
        return name_of(payload.get("parent_conversation_id") or payload["conversation_id"])

    def subagent(self, payload: Payload) -> str:
        return name_of(payload["conversation_id"]) if payload.get("parent_conversation_id") else ""

    def call(self, payload: Payload) -> ToolCall:
        if "tool_name" not in payload:
            tool, field = ("Read", "file_path") if "file_path" in payload else ("Shell", "command")
            return ToolCall("", tool, {field: payload[field]})
        call = super().call(payload)
        if call.tool.startswith("MCP:") or "MCP" in self.event_name(payload):
            call.server = name_of(payload.get("mcp_server_name")) or "mcp"
            call.tool = call.tool.removeprefix("MCP:")
        return call

    def result(self, call: ToolCall, payload: Payload) -> list[Event]:
        field, *_ = filter(
            payload.__contains__, ("tool_output", "result_json", "output", "content", "error_message")
        )
        output = from_json(payload[field]) if field in ("tool_output", "result_json") else payload[field]
        return [ToolResult(call.id, call.tool, text_of(output), field == "error_message")]

    def reply(self, payload: Payload) -> Any:
        return payload.get("text")

    def passing(self, event: str) -> Payload | None:
        """Under `failClosed`, Cursor takes anything less than these for a refusal."""
        if event.startswith(("post", "after")):
            return None
        return {"continue": True} if self.stage(event) == PROMPT else {"permission": "allow"}

    def refusal(self, reason: str) -> Payload:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def question(self, event: str, reason: str) -> Payload | None:
        """`preToolUse` does not enforce it."""
        return self.refusal(reason) | {"permission": "ask"} if event in self.other_stages else None


DIALECTS = {dialect.name: dialect() for dialect in (Claude, Codex, Gemini, Copilot, Cursor)}
