"""Bytes from a terminal as key names: a printable character, or a word such as "up" or "ctrl-f"."""

from __future__ import annotations

import codecs

from mcptaint.text.patterns import pattern

PASTE = "paste:"  # followed by the text, which is never taken for keys

_KEY = pattern(r"(?s)\x1b\[200~.*?(?:\x1b\[201~|\Z)|\x1b(?:\[[0-?]*[ -/]*[@-~]?|O.?)?|.")
_MODIFIER = pattern(r"1?;\d+(?=[A-Z])|;\d+(?=~)")
_CONTROLS = {"\r": "enter", "\n": "enter", "\x1b": "esc", "\x7f": "backspace", "\b": "backspace"}
_SEQUENCES = {
    **dict(zip("ABCDHF", ("up", "down", "right", "left", "home", "end"), strict=True)),
    "1~": "home",
    "7~": "home",
    "4~": "end",
    "8~": "end",
    "5~": "page-up",
    "6~": "page-down",
}
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"


class Keys:
    """A sequence may arrive in pieces, so its start is held until the rest comes, or `feed` gets nothing."""

    def __init__(self, encoding: str = "utf-8") -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)("ignore")
        self.held = ""

    def feed(self, data: bytes) -> list[str]:
        tokens = _KEY.findall(self.held + self._decoder.decode(data))
        self.held = tokens.pop() if data and tokens and _is_unfinished(tokens[-1]) else ""
        return [name for token in tokens if (name := _name(token))]


def _is_unfinished(token: str) -> bool:
    if token.startswith(_PASTE_START):
        return not token.endswith(_PASTE_END)
    return token[0] == "\x1b" and (len(token) < 3 or token[-1] < "@")


def _name(token: str) -> str:
    if token.startswith(_PASTE_START):
        return PASTE + token.removeprefix(_PASTE_START).removesuffix(_PASTE_END)
    if len(token) > 1:
        return _SEQUENCES.get(_MODIFIER.sub("", token[2:]), "")
    return _CONTROLS.get(token) or (f"ctrl-{chr(ord(token) + 96)}" if token < " " else token)
