"""Finds the tool calls in the JavaScript that Codex runs, without running it.

Literals, constants, templates, `+`, `join` and `JSON.stringify` are worked out. Any other expression stands for
all the loose strings of the script, since it may evaluate to any of them. Time is linear in the script's size.
"""

from __future__ import annotations

import re
from typing import Any

from mcptaint.protocol.content import to_json
from mcptaint.text.patterns import pattern

_TOKEN = pattern(
    r"""(?>(?:\s++|//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))*)"""
    r"""("(?>(?:[^"\\\n]++|\\(?s:.))*)"?|'(?>(?:[^'\\\n]++|\\(?s:.))*)'?"""
    r"""|\d[\w.]*+|[\w$]++|\.\.\.|=>|[=!]==?|(?s:.)|\Z)"""
)
_REGEX = pattern(r"(?>(?:[^/\\\n\[]|\\.|\[(?>(?:[^\]\\\n]|\\.){0,100})\]){1,200})/")
_ESCAPE = pattern(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|(?s:.))")
_STRETCH = pattern(r"((?>(?:[^`\\$]++|\\(?s:.)|\$(?!\{))*))(`|\$\{|)")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ENDS = frozenset([",", ")", "]", "}", ";", "", "const", "let", "var", "for", "if", "return"])
_OPERATORS = frozenset("?|&-*/%<>.([") | {"=>", "==", "===", "!=", "!=="}
_BEFORE_REGEX = frozenset("(,=:[!&|?{;")
_UNKNOWN = "\ue000"  # stands in a string for a part that is not known
_MAX_DEPTH = 60


class _TooComplex(Exception):
    pass


def calls_in(script: str) -> list[tuple[str, Any]]:
    """The name and the first argument of each `tools.name(...)`. Empty if there is none, or no telling."""
    try:
        return _Script(script).calls()
    except _TooComplex:
        return []


def _tokens(script: str) -> list[str]:
    """A template comes out as a sum in brackets, with a plain string for each stretch of its text."""
    tokens: list[str] = []
    position = 0
    braces: list[str] = []  # "{" for a block or an object; "" or "raw" for a hole in a template
    while (found := _TOKEN.match(script, position)) and (token := found[1]):
        position = found.end()
        mode = "{"
        if token == "`":
            mode = "raw" if tokens[-3:] == ["String", ".", "raw"] else ""
            tokens[len(tokens) - (3 if mode else 0) :] = ["("]
        elif token == "{":
            braces.append(token)
        elif token == "}" and braces and (mode := braces.pop()) != "{":
            tokens += ")", "+"
        elif token == "/" and (not tokens or tokens[-1] in _BEFORE_REGEX):
            regex = _REGEX.match(script, position)  # it may hold a lone quote
            position = regex.end() if regex else position
        if mode == "{":
            tokens.append(token)
        elif stretch := _STRETCH.match(script, position):
            position = stretch.end()
            tokens.append("`" + (stretch[1].replace("\\", "\\\\") if mode else stretch[1]) + "`")
            if stretch[2] == "${":
                braces.append(mode)
                tokens += "+", "("
            else:
                tokens.append(")")
    return tokens


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:].strip("{}"), 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def _text(value: Any) -> str:
    return value if type(value) is str else to_json(value)


class _Script:
    def __init__(self, script: str) -> None:
        self.tokens = _tokens(script)
        self.at = 0
        self.constants: dict[str, Any] = {}
        self.found: list[tuple[str, Any]] = []
        self.loose: list[str] = []  # strings outside any call
        self.in_call = 0
        self.budget = 20 * len(script) + 10_000  # `a + a`, again and again, would never end

    def calls(self) -> list[tuple[str, Any]]:
        while self.at < len(self.tokens):
            if self._peek(1) == "=" and self._peek().isidentifier():
                name = self._peek()
                self.at += 2
                self.constants[name] = self._expression(0)
            else:
                self._step(0)
        loose = "\n".join(self.loose)
        return [(name, self._filled(value, loose, 0)) for name, value in self.found]

    def _filled(self, value: Any, loose: str, depth: int) -> Any:
        self._spend(1, depth)
        if type(value) is dict:
            return {key: self._filled(item, loose, depth + 1) for key, item in value.items()}
        if type(value) is list:
            return [self._filled(item, loose, depth + 1) for item in value]
        if type(value) is str:
            self._spend(len(value) + value.count(_UNKNOWN) * len(loose), depth)
            return value.replace(_UNKNOWN, loose)
        return value

    def _spend(self, amount: int, depth: int) -> None:
        self.budget -= amount
        if self.budget < 0 or depth > _MAX_DEPTH:
            raise _TooComplex

    def _spelt(self, value: Any) -> str:
        return _text(self._filled(value, _UNKNOWN, 0))

    def _peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else ""

    def _take(self, *tokens: str) -> bool:
        matches = self.tokens[self.at : self.at + len(tokens)] == list(tokens)
        self.at += len(tokens) * matches
        return matches

    def _step(self, depth: int) -> None:
        """Pass over one token, or over a call or a string, which are noted."""
        if not self._call(depth):
            token = self._peek()
            self.at += 1
            if token[:1] in ("'", '"', "`"):
                self._string(token)

    def _call(self, depth: int) -> bool:
        if self._peek() != "tools":
            return False
        if self._peek(1) == "." and self._peek(3) == "(" and self._peek(2).isidentifier():
            name, width = self._peek(2), 4
        elif (
            self._peek(1) == "["
            and (self._peek(3), self._peek(4)) == ("]", "(")
            and self._peek(2)[0] in "'\""
        ):
            name, width = self._peek(2)[1:-1] or "unknown", 5
        else:
            raise _TooComplex  # the tools are passed around, so a call could be anywhere
        self.at += width
        self.in_call += 1
        arguments = self._sequence(")", depth + 1)
        self.in_call -= 1
        self.found.append((name, arguments[0] if arguments else None))
        return True

    def _string(self, token: str) -> str:
        text = token[1:].removesuffix(token[0])
        if "\\" in text:  # JavaScript spells an emoji as two halves, which are put together here
            halves = _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass")
            text = halves.decode("utf-16", "surrogatepass")
        if text and not self.in_call:
            self.loose.append(text)
        return text

    def _sequence(self, closer: str, depth: int) -> list[Any]:
        items = []
        while self._peek() and not self._take(closer):
            before = self.at
            if not self._take(","):
                items.append(self._expression(depth))
            self.at += self.at == before
        return items

    def _object(self, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        while (key := self._peek()) and not self._take("}"):
            if self._take("..."):
                spread = self._expression(depth)
                self._spend(len(spread) if type(spread) is dict else 0, depth)
                fields.update(spread if type(spread) is dict else {"input": spread})
            elif self._peek(1) == ":":
                self.at += 2
                fields[key.strip("'\"")] = self._expression(depth)
            elif key.isidentifier() and self._peek(1) in (",", "}"):
                self.at += 1
                fields[key] = self.constants.get(key, _UNKNOWN)
            else:
                self._step(depth)
        return fields

    def _expression(self, depth: int) -> Any:
        self._spend(1, depth)
        terms = [self._term(depth)]
        while self._take("+"):
            terms.append(self._term(depth))
        value = terms[0] if len(terms) == 1 else "".join(map(self._spelt, terms))
        if self._peek() not in _OPERATORS:
            return value
        # Pass over the rest, and keep any strings in it.
        seen, nesting = [value], 0
        while (token := self._peek()) and (nesting or token not in _ENDS):
            nesting += (token in "([{") - (token in ")]}")
            if token[0] in "'\"`":
                self.at += 1
                seen.append(self._string(token))
            else:
                self._step(depth)
        return " ".join(dict.fromkeys(item for item in seen if type(item) is str)) or _UNKNOWN

    def _term(self, depth: int) -> Any:
        self._take("await")
        token = self._peek()
        value: Any = _UNKNOWN
        if token in _ENDS or self._call(depth):
            return value
        self.at += 1
        if token[0] in "'\"`":
            value = self._string(token)
        elif token == "{":
            value = self._object(depth + 1)
        elif token == "[":
            value = self._sequence("]", depth + 1)
        elif token == "(":
            value = (self._sequence(")", depth + 1) or [_UNKNOWN])[-1]
        elif token == "JSON" and self._take(".", "stringify", "("):
            value = to_json(self._filled((self._sequence(")", depth + 1) or [None])[0], _UNKNOWN, 0))
        elif token[0].isdigit():
            value = int(token) if token.isascii() and token.isdigit() and len(token) < 20 else token
        else:
            value = _CONSTANTS[token] if token in _CONSTANTS else self.constants.get(token, _UNKNOWN)
        while self._peek() == ".":
            if type(value) is list and self._take(".", "join", "("):
                glue = self._spelt((self._sequence(")", depth + 1) or [","])[0])
                self._spend(len(glue) * len(value), depth)
                value = glue.join(map(self._spelt, value))
            elif type(value) is dict and self._peek(1) in value:
                value = value[self._peek(1)]
                self.at += 2
            else:
                break
        return value
