"""A small summary of a session, from which most calls can be passed without loading the session.

It may say yes too often, but where it says no, the built-in rules have no finding that blocks.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mcptaint.detect.breakouts import breakouts
from mcptaint.detect.leaks.suspicion import may_leak
from mcptaint.events import OUTSIDE, Content, Event, Origin, ToolCall, ToolList, ToolResult, UserMessage
from mcptaint.provenance.files import Files
from mcptaint.tools.actions import Action
from mcptaint.tools.paths import base_name
from mcptaint.tools.roles import classify
from mcptaint.tools.stake import stake_of

if TYPE_CHECKING:
    from mcptaint.policy import Policy

_MOST_FILES, _MOST_OPEN, _MOST_TOOLS = 4096, 256, 1024


class Watch:
    def __init__(self, policy: Policy | None, saved: Mapping[str, Any] | None = None) -> None:
        """With no policy the defaults hold, and their module is not imported."""
        self._policy, saved = policy, saved or {}
        self._alarmed: bool = saved.get("alarmed", False)  # any call may block
        self._has_credentials: bool = saved.get("credentials", False)
        self._has_outside_text: bool = saved.get("outside", False)
        self._files: dict[str, bool] = dict(saved.get("files", {}))  # whether each was made from other files
        self._open: dict[str, str] = dict(saved.get("open", {}))  # who writes the result of each recent call
        self._tools = set(saved.get("tools", ()))  # those that are defined, or that a definition orders about
        self._latest: tuple[ToolCall, Action] | None = None

    def saved(self) -> dict[str, Any]:
        """Plain JSON data, of a bounded size."""
        flags = {
            "alarmed": self._alarmed,
            "credentials": self._has_credentials,
            "outside": self._has_outside_text,
        }
        return {**flags, "files": self._files, "open": self._open, "tools": sorted(self._tools)}

    @property
    def may_obey(self) -> bool:
        """False if no call at all can obey a definition."""
        return self._alarmed or bool(self._tools)

    def has_stake(self, call: ToolCall) -> bool:
        """Whether a call could do harm in itself."""
        return bool(stake_of(self._action(call)))

    def may_block(self, call: ToolCall) -> bool:
        """Ask before `see` is given the call."""
        action, policy = self._action(call), self._policy
        return (
            self._alarmed
            or bool(policy and str(policy.fail_on) in ("low", "medium"))
            or bool(stake_of(action))
            or call.tool.lower() in self._tools
            or self._uses_written_file(action)
            or may_leak(action, self._has_credentials or bool(policy and policy.secret_patterns))
            or (self._has_outside_text and any(breakouts(action)))
        )

    def see(self, event: Event) -> None:
        """Every event, in order."""
        if isinstance(event, ToolCall):
            self._see_call(event)
        elif isinstance(event, ToolResult):
            self._see_text(Content(event.text, Origin(self._open.get(event.call_id, OUTSIDE)), ""))
        elif isinstance(event, Content | UserMessage):
            self._see_text(event)
        elif isinstance(event, ToolList):
            self._see_tools(event)

    def _action(self, call: ToolCall) -> Action:
        if not self._latest or self._latest[0] is not call:
            self._latest = call, classify(call, None, self._policy.tool_roles if self._policy else {})
        return self._latest[1]

    def _uses_written_file(self, action: Action) -> bool:
        read = [part.text for part in action.arguments if part.role in ("input", "upload")]
        return any(base_name(path) in self._files for path in action.runs) or any(
            self._files.get(base_name(path)) for path in read
        )

    def _see_call(self, call: ToolCall) -> None:
        action, files = self._action(call), Files()
        # Neither what a written file holds nor a tool's definition is kept here.
        unsure = self._uses_written_file(action) or call.tool.lower() in self._tools
        self._has_credentials |= action.reads_credentials or unsure
        self._open.pop(call.id, None)
        self._open[call.id] = (
            OUTSIDE if unsure or (self._policy and self._policy.untrusted_sources) else action.returns
        )
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        files.follow(action, 0)
        self._latest = None
        for name, file in files.written.items():
            self._files[name] = self._files.get(name, False) or bool(file.sources)
        if len(self._files) > _MOST_FILES:
            self._alarmed, self._files = True, {}

    def _see_tools(self, listing: ToolList) -> None:
        from mcptaint.detect.definitions.obedience import tools_ordered
        from mcptaint.provenance.catalog import definitions

        for definition in definitions(listing, 0):
            self._tools |= tools_ordered(definition) | ({definition.name.lower()} if listing.tools else set())
        if "" in self._tools or len(self._tools) > _MOST_TOOLS:
            self._alarmed, self._tools = True, set()

    def _see_text(self, event: Content | UserMessage) -> None:
        from mcptaint.policy import Policy
        from mcptaint.provenance.session import SessionState

        if not self._alarmed:
            alone = SessionState(self._policy or Policy())
            alone.record(event)
            self._alarmed = alone.sentences.alarming
            self._has_credentials |= alone.has_credentials
            self._has_outside_text |= alone.has_outside_text
