"""Finds the tool calls in the Python that a smolagents `CodeAgent` runs, without running it.

Its tools are plain functions, so any name that is called, and is neither built in nor bound in the script, is one.
"""

from __future__ import annotations

import ast
import builtins
from typing import Any

_MAX_SCRIPT = 100_000
_NOT_TOOLS = frozenset((*dir(builtins), "final_answer"))


def calls_in(script: str) -> list[tuple[str, dict[str, Any]]]:
    """Empty if there is no telling. An argument that is no literal stands as its source, or as its variable's."""
    try:
        nodes = list(ast.walk(ast.parse(script))) if len(script) < _MAX_SCRIPT else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    bound: dict[str, ast.expr | None] = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            bound.update((target.id, node.value) for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            bound[getattr(node, "asname", None) or node.name] = None
    values: dict[ast.expr, Any] = {}

    def value(node: ast.expr) -> Any:
        node = (bound.get(node.id) if isinstance(node, ast.Name) else None) or node
        if node not in values:
            values[node] = _plain(node)
        return values[node]

    found, budget = [], 20 * len(script)
    for call in sorted((node for node in nodes if isinstance(node, ast.Call)), key=_end):
        if isinstance(call.func, ast.Name) and call.func.id not in _NOT_TOOLS and call.func.id not in bound:
            arguments = {f"input{number or ''}": value(each) for number, each in enumerate(call.args)}
            for keyword in call.keywords:
                given = value(keyword.value)
                arguments |= (
                    given if not keyword.arg and type(given) is dict else {keyword.arg or "kwargs": given}
                )
            found.append((call.func.id, arguments))
            if (budget := budget - len(str(arguments))) < 0:  # nested calls repeat one another's source
                return []
    return found


def _end(node: ast.Call) -> tuple[int, int]:
    """A call runs after those in its arguments."""
    return node.end_lineno or 0, node.end_col_offset or 0


def _plain(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant) and type(node.value) in (str, int, float, bool):
        return node.value
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_plain, node.elts))
    if isinstance(node, ast.Dict):
        return {
            str(_plain(key) if key else ""): _plain(each)
            for key, each in zip(node.keys, node.values, strict=True)
        }
    return ast.unparse(node)
