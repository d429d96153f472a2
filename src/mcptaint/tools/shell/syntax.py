"""Splits a script into simple commands, in one pass. Nothing is expanded, and broken syntax is read as far as it goes.

A command is gathered as pieces with a control character between words, so a run of plain words costs one match.
"""

from __future__ import annotations

from mcptaint.text.patterns import pattern

MAX_DEPTH = 24
_BREAK, _EMPTY, _REDIRECT = "\0", "\1", "\2"
_EXPANSION = r"""\$\{?(?:env:)?(?P<variable>[A-Za-z_]\w*+)|(?P<escape>\\\r?\n|\\[^\w])"""
_PIECE = pattern(
    r"""(?P<plain>[^\n|&;<>()'"\\`$\#]++)|'(?P<single>[^']*+)'?|"(?P<double>[^"\\`$]*+)"|(?P<quote>")"""
    r"""|(?P<end>\n|&&|\|\||;|&(?!>)|\|&?)|(?P<copy>[<>]&[\d-]++)|(?P<sum>\$?\(\([^()$`]*+\)\))"""
    r"""|(?P<open>[$<>]?\(|`)|(?P<close>\))|(?P<redirect><<<|&?>[>&|]?|<(?!<)>?)"""
    r"""|<<-?[ \t]*+(?P<heredoc>'[^'\n]*+'|"[^"\n]*+"|[^\s;|&<>()]++)|\$'(?P<ansi>(?>(?:[^'\\]++|\\.)*))'?"""
    rf"""|(?<![^\s;&|(])(?P<comment>\#[^\n]*+)|{_EXPANSION}|(?P<literal>[\s\S])"""
)
_QUOTED = pattern(rf"""(?P<quote>")|(?P<open>\$\((?!\()|`)|{_EXPANSION}|(?P<literal>[^"\\`$]++|[\s\S])""")


class TooComplexError(Exception):
    """The script nests or expands far beyond real use."""


class Command:
    """One simple command, or a group in parentheses if it has no words."""

    __slots__ = ("heredoc", "inner", "piped", "redirects", "variables", "words")

    def __init__(self, piped: bool = False) -> None:
        self.piped = piped  # reads the previous command's output
        self.words: list[str] = []
        self.redirects: list[tuple[str, str]] = []
        self.inner: list[list[Command]] = []  # substitutions
        self.variables: list[str] = []
        self.heredoc = ""


def parse(text: str) -> list[Command]:
    return _script(text.replace(_BREAK, "").replace(_EMPTY, "").replace(_REDIRECT, ""), 0, "", 0)[0]


def _script(text: str, at: int, closer: str, depth: int) -> tuple[list[Command], int]:
    if depth > MAX_DEPTH:
        raise TooComplexError
    commands: list[Command] = []
    command = Command()
    pieces: list[str] = []
    heredocs: list[tuple[Command, str]] = []
    match, size = _PIECE.match, len(text)
    while at < size and (found := match(text, at)):
        kind = found.lastgroup or ""
        piece, start, at = found[kind], at, found.end()
        if kind == "plain":
            pieces.append(piece.replace(" ", _BREAK).replace("\t", _BREAK).replace("\r", _BREAK))
        elif kind in {"single", "double", "literal", "sum"}:
            pieces.append(piece or _EMPTY)
        elif piece == closer and kind in ("open", "close"):
            break
        elif kind in ("end", "close"):
            if _finish(command, pieces) or (heredocs and heredocs[-1][0] is command):
                commands.append(command)
                command = Command(piece in ("|", "|&"))
            pieces = []
            if heredocs and piece == "\n":
                for owner, delimiter in heredocs:
                    at = _heredoc(text, at, owner, delimiter, depth)
                heredocs = []
        elif kind == "quote":
            at = _quoted(text, at, command, pieces, depth, '"')
        elif kind == "open":
            inner, at = _script(text, at, "`" if piece == "`" else ")", depth + 1)
            command.inner.append(inner)
            pieces.append(_BREAK if piece == "(" else text[start:at])
        elif kind in ("redirect", "copy"):
            if pieces and pieces[-1][-2:] in (_BREAK + "1", _BREAK + "2", _BREAK + "0"):
                pieces[-1] = pieces[-1][:-1]
            pieces.append(_BREAK if kind == "copy" else _BREAK + _REDIRECT + piece + _BREAK)
        elif kind == "heredoc":
            heredocs.append((command, piece))
        elif kind == "variable":
            command.variables.append(piece)
            pieces.append(found[0])
        elif kind == "escape":
            pieces.append(piece[1:].strip("\r\n"))
        elif kind == "ansi":
            pieces.append(piece or _EMPTY)
    if _finish(command, pieces):
        commands.append(command)
    return commands, at


def _quoted(text: str, at: int, command: Command, pieces: list[str], depth: int, closer: str) -> int:
    while found := _QUOTED.match(text, at):
        kind, piece, start, at = found.lastgroup, found[0], at, found.end()
        if piece == closer:
            break
        if kind == "open":
            inner, at = _script(text, at, "`" if piece == "`" else ")", depth + 1)
            command.inner.append(inner)
            piece = text[start:at]
        elif kind == "variable":
            command.variables.append(found["variable"])
        elif kind == "escape" and piece[1] in '"\\`$\n':
            piece = piece[1].strip()
        pieces.append(piece)
    return at


def _heredoc(text: str, at: int, command: Command, delimiter: str, depth: int) -> int:
    word, start, stop = delimiter.strip("'\"\\"), at, len(text)
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        line, at = at, end
        if text[line:end].strip() == word:
            stop = line
            break
    command.heredoc = text[start:stop]
    if word == delimiter:
        _quoted(command.heredoc, 0, command, [], depth, "")
    return at


def _finish(command: Command, pieces: list[str]) -> bool:
    """Fill in the command's words, and say whether there is anything to it."""
    line = "".join(pieces).strip(_BREAK)
    words = line.split(_BREAK)
    if "" in words:
        words = list(filter(None, words))
    if _EMPTY in line:
        words = [word.replace(_EMPTY, "") for word in words]
    if _REDIRECT in line:
        rest = iter(words)
        words = []
        for word in rest:
            if word.startswith(_REDIRECT):
                command.redirects.append((word[1:], next(rest, "")))
            else:
                words.append(word)
    command.words = words
    return bool(words or command.inner or command.redirects)
