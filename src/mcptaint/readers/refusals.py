"""How agents word the result of a call that a person, a policy or a hook did not let run.

Only the start of a failed result counts: anywhere else, these are words that a page can hold.
"""

from __future__ import annotations

from mcptaint.text.patterns import pattern

_WORDINGS = (
    # Claude Code
    "The user doesn't want to (?:proceed with this tool use|take this action)",
    "Claude requested permissions to",
    "Permission (?:to use|for this (?:action|tool use) (?:was|has been) denied)",
    r"PreToolUse:\S+ hook (?:blocking )?error",
    r"Hook PreToolUse:\S+ denied",
    # Codex
    "(?:Command|Tool call) blocked by PreToolUse hook",
    "user (?:rejected|cancelled) MCP tool call",
    # Gemini CLI
    r"Tool execution (?:blocked|(?:for \S+ )?denied)",
    r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)",
    # Copilot CLI
    "Denied by preToolUse hook",
    "Permission denied and could not request permission",
    "The user rejected this tool call",
    # OpenCode
    "(?:Error: )?The user (?:rejected permission|has specified a rule which prevents)",
    # Cline
    "The user denied this operation",
    # The gateway and the hook, as the agent's own log shows them
    "mcptaint blocked this call",
)
_REFUSAL = pattern("|".join(_WORDINGS))


def is_refusal(text: str) -> bool:
    return _REFUSAL.match(text) is not None
