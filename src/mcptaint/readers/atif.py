"""ATIF, the trajectory format of the Harbor framework: one document a session, with subagents inside it."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.events import AssistantMessage, Content, Event, Origin, SystemMessage, ToolCall, ToolResult
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import Batch, Item, Reader, Record
from mcptaint.readers.blocks import name_of, stamp, text_of, tool_call, tool_lists
from mcptaint.readers.claude_records import Dialogue
from mcptaint.readers.codex import unwrap
from mcptaint.readers.leftovers import Leftovers, calls_and_answers, shapes_in
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Caveat

_ELSEWHERE = "refers to a trajectory in another file, which is scanned only as a session of its own"
_TRAJECTORY_KEYS = frozenset(("agent", "steps", "subagent_trajectories"))
_STEP_KEYS = frozenset("step_id source timestamp message tool_calls observation metrics".split())


class AtifReader(Reader):
    whole_sessions = True

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if "steps" not in record:
            yield from shapes_in(record, self.path, line)
            return
        self._texts: set[str] = set()
        self._elsewhere = bool(record.get("continued_trajectory_ref"))
        self._leftovers = Leftovers()
        events = list(self._trajectory(record, line, by_model=False))
        yield from self._leftovers.unread(*calls_and_answers(events))
        if self._elsewhere:
            yield Caveat(self.path, line, _ELSEWHERE)
        yield Batch(name_of(record.get("session_id")) or f"{self.path}:{line}", events, True)

    def _trajectory(self, trajectory: Record, line: int, by_model: bool) -> Iterator[Event]:
        agent = trajectory.get("agent") or {}
        self._leftovers.add(trajectory, self.path, line, _TRAJECTORY_KEYS)
        program = name_of(agent.get("name")).lower()
        dialogue = Dialogue() if "claude" in program else None
        subagents = {
            child.get("trajectory_id") or child.get("session_id") or number: child
            for number, child in enumerate(trajectory.get("subagent_trajectories") or ())
        }
        yield from tool_lists(agent.get("tool_definitions"), self.path, self.place(agent, line))
        for step in sorted(trajectory["steps"], key=lambda step: step.get("step_id") or 0):
            place, copied = self.place(step, line), bool(step.get("is_copied_context"))
            extra = step.get("extra") or {}
            self._leftovers.add(step, self.path, place, _STEP_KEYS, "steps")
            if (text := text_of(step.get("message"))) and self._is_new(text, copied):
                if step["source"] == "user":
                    yield from user_text(
                        text, self.path, place, by_model=by_model or bool(extra.get("is_sidechain"))
                    )
                else:
                    yield (SystemMessage if step["source"] == "system" else AssistantMessage)(
                        text, self.path, place
                    )

            calls: dict[str, ToolCall] = {}
            for entry in step.get("tool_calls") or ():
                id = entry.get("tool_call_id") or f"step-{step.get('step_id')}-{len(calls)}"
                call = tool_call(
                    id, entry["function_name"], entry["arguments"], self.path, self.place(entry, place)
                )
                stamp([call], step.get("timestamp"), agent.get("name"), extra.get("cwd"))
                calls[call.id] = call
                if not copied:
                    yield from dialogue.call(call) if dialogue else [call]

            results = (step.get("observation") or {}).get("results") or ()
            for number, entry in enumerate(results):
                for reference in entry.get("subagent_trajectory_ref") or ():
                    if child := subagents.pop(
                        reference.get("trajectory_id") or reference.get("session_id"), None
                    ):
                        yield from self._trajectory(child, line, by_model=True)
                    else:
                        self._elsewhere |= bool(reference.get("trajectory_path"))
                text, at = text_of(entry.get("content")), self.place(entry, place)
                if not self._is_new(text, copied):
                    continue
                # With no id, results go by position; the last call gets those that are left over.
                ids = list(calls)[number if len(results) == len(calls) else -1 :]
                id = name_of(entry.get("source_call_id")) or (ids[0] if ids else "")
                if not id:
                    yield Content(text, Origin.OUTSIDE, "observation", self.path, at)
                    continue
                tool = calls[id].tool if id in calls else ""
                flags = {**extra, **(entry.get("extra") or {})}
                error = bool(flags.get("is_error") or flags.get("tool_result_is_error"))
                if "codex" in program and id in calls and not calls[id].server:
                    text, _, error = unwrap(text)
                result = ToolResult(
                    "" if copied else id, tool, text, error, error and is_refusal(text), self.path, at
                )
                yield from dialogue.result(result, {}) if dialogue and not copied else [result]
        for child in subagents.values():
            yield from self._trajectory(child, line, by_model=True)

    def _is_new(self, text: str, copied: bool) -> bool:
        """A copied step is context where its original is in another file, and a repeat where it is in this one."""
        new = not copied or text not in self._texts
        self._texts.add(text)
        return new
