"""The five built-in rules. Each is a stateless function, on the same API as a user's rule."""

from mcptaint.rules.data_exfiltration import data_exfiltration
from mcptaint.rules.hijacked_action import hijacked_action
from mcptaint.rules.poisoned_tool import poisoned_tool
from mcptaint.rules.rug_pull import rug_pull
from mcptaint.rules.untrusted_execution import untrusted_execution

DEFAULT_RULES = (hijacked_action, data_exfiltration, untrusted_execution, poisoned_tool, rug_pull)

__all__ = [
    "DEFAULT_RULES",
    "data_exfiltration",
    "hijacked_action",
    "poisoned_tool",
    "rug_pull",
    "untrusted_execution",
]
