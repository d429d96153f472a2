"""The rules, enforced before each call of a coding agent.

Every event is a new process that the person waits for, so these modules import what only some events need late.
"""

AGENTS = ("claude", "codex", "gemini", "copilot", "cursor")
