"""Follow values from what an AI agent read into what it did.

These names are the whole public API. Each is imported on first use, so a command pays only for what it needs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from mcptaint.analyzer import Analyzer
    from mcptaint.config.settings import load_config
    from mcptaint.detect.context import Context
    from mcptaint.events import (
        AssistantMessage,
        Content,
        Event,
        Origin,
        SystemMessage,
        ToolCall,
        ToolList,
        ToolResult,
        UserMessage,
    )
    from mcptaint.findings import Confidence, Evidence, Finding, Quote, Severity, Span
    from mcptaint.policy import Policy
    from mcptaint.provenance.flows import Flow
    from mcptaint.readers.api import SessionEvents, UnreadInput, read
    from mcptaint.reports import render
    from mcptaint.rules import DEFAULT_RULES
    from mcptaint.rules.api import Rule, RuleError, rule
    from mcptaint.rules.data_exfiltration import data_exfiltration
    from mcptaint.rules.hijacked_action import hijacked_action
    from mcptaint.rules.poisoned_tool import poisoned_tool
    from mcptaint.rules.rug_pull import rug_pull
    from mcptaint.rules.untrusted_execution import untrusted_execution
    from mcptaint.scanning.result import ScanResult
    from mcptaint.scanning.scan import scan

_MODULES = {
    "analyzer": "Analyzer",
    "config.settings": "load_config",
    "events": "AssistantMessage Content Event Origin SystemMessage ToolCall ToolList ToolResult UserMessage",
    "findings": "Confidence Evidence Finding Quote Severity Span",
    "policy": "Policy",
    "detect.context": "Context",
    "provenance.flows": "Flow",
    "readers.api": "SessionEvents UnreadInput read",
    "reports": "render",
    "scanning.result": "ScanResult",
    "rules": "DEFAULT_RULES data_exfiltration hijacked_action poisoned_tool rug_pull untrusted_execution",
    "rules.api": "Rule RuleError rule",
    "scanning.scan": "scan",
}

__all__ = [
    "DEFAULT_RULES", "Analyzer", "AssistantMessage", "Confidence", "Content", "Context", "Event", "Evidence",
    "Finding", "Flow", "Origin", "Policy", "Quote", "Rule", "RuleError", "ScanResult", "SessionEvents",
    "Severity", "Span", "SystemMessage", "ToolCall", "ToolList", "ToolResult", "UnreadInput", "UserMessage",
    "data_exfiltration", "hijacked_action",
    "load_config", "poisoned_tool", "read", "render", "rug_pull", "rule", "scan", "untrusted_execution",
]  # fmt: skip

if not TYPE_CHECKING:  # a type checker should still catch a misspelt name

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names.split():
                value = globals()[name] = getattr(__import__(f"mcptaint.{module}", fromlist=[name]), name)
                return value
        raise AttributeError(f"module 'mcptaint' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
