"""What the files that a session wrote hold, so that data and harm are followed from one call to a later one.

A file is known by its base name: the working folder of a command is seldom in the log.
"""

from __future__ import annotations

from mcptaint.tools.actions import DOWNLOAD, RUNS_DOWNLOAD, SENDS_CREDENTIALS, Action, Argument, Write
from mcptaint.tools.paths import base_name, is_credentials_path

_OTHER_LANGUAGES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")


class WrittenFile:
    __slots__ = ("_program", "pieces", "sources", "step")

    def __init__(self, step: int) -> None:
        self.step = step  # of the latest write
        self.sources: dict[
            str, None
        ] = {}  # the files and `$VARIABLES` that its bytes came from, however far back
        self.pieces: list[str] = []  # what the agent itself wrote
        self._program: tuple[int, Action] | None = None

    def program(self, name: str) -> Action:
        """What running it does."""
        from mcptaint.tools import shell

        if self._program is None or self._program[0] != len(self.pieces):
            text = "\n".join(self.pieces)
            other = name.endswith(_OTHER_LANGUAGES) or text.startswith(
                ("#!/usr/bin/env py", "#!/usr/bin/env node")
            )
            self._program = len(self.pieces), (shell.read_code if other else shell.read_command)(text, "")
        return self._program[1]


class Files:
    def __init__(self) -> None:
        self.written: dict[str, WrittenFile] = {}

    def get(self, path: str) -> WrittenFile | None:
        return self.written.get(base_name(path))

    def follow(self, action: Action, step: int) -> None:
        """Note what a call writes, and add to its action what the files that it runs, reads or sends hold."""
        if action.writes or "write" in action.roles:
            action.writes = action.writes or tuple(_edits(action))
            for write in action.writes:
                self._write(write, step)
        if not self.written:
            return
        for path in action.runs:
            if file := self.get(path):
                self._run(action, path, file)
        for argument in action.arguments.copy():
            if argument.role in ("input", "upload") and (file := self.get(argument.text)):
                self._read(action, argument, file)

    def _write(self, write: Write, step: int) -> None:
        earlier = [file for source in write.sources if (file := self.get(source))]
        file = (write.appends and self.get(write.path)) or WrittenFile(step)
        file.step = step
        file.sources |= dict.fromkeys(write.sources)
        for other in earlier:
            if other is not file:
                file.sources = _merged(file.sources, other.sources)
                file.pieces += other.pieces
        if write.text:
            file.pieces.append(write.text)
        file.pieces = [*dict.fromkeys(file.pieces)] if earlier else file.pieces
        if file.sources or file.pieces:
            self.written[base_name(write.path)] = file
        else:
            self.written.pop(base_name(write.path), None)

    def _run(self, action: Action, path: str, file: WrittenFile) -> None:
        if DOWNLOAD in file.sources and RUNS_DOWNLOAD not in action.dangers:
            action.roles |= {"install"}
            action.dangers += (RUNS_DOWNLOAD,)
        if file.pieces:
            known = len(action.arguments)
            pointer = next(part.pointer for part in action.arguments if part.role in ("command", "code"))
            action.absorb(file.program(path))
            action.arguments[known:] = [part._replace(pointer=pointer) for part in action.arguments[known:]]

    def _read(self, action: Action, argument: Argument, file: WrittenFile) -> None:
        secret = any(map(_is_secret, file.sources))
        action.reads_credentials |= secret
        if argument.role == "upload":
            action.arguments += [
                argument._replace(text=source) for source in file.sources if source[0] != "\0"
            ]
            action.arguments += [Argument(argument.pointer, "content", piece) for piece in file.pieces]
            if secret and SENDS_CREDENTIALS not in action.dangers:
                action.dangers += (SENDS_CREDENTIALS,)


def _edits(action: Action) -> list[Write]:
    """The writes of a tool that takes paths and text."""
    paths = [part.text for part in action.arguments if part.role == "path"]
    if not paths:
        return []
    sources = tuple(part.text for part in action.arguments if part.role == "input")
    if action.words[:1] in (("move",), ("rename",), ("copy",)) and len(paths) == 2:
        sources = (paths.pop(0),)
    text = "\n".join([part.text for part in action.arguments if part.role == "content"])
    whole = action.words[:1] in (("write",), ("create",), ("save",), ("copy",), ("move",))
    return [Write(path, sources, text, not whole) for path in paths]


def _is_secret(source: str) -> bool:
    return source in ("$ENV", "$KEYSTORE") or is_credentials_path(source)


def _merged(own: dict[str, None], inherited: dict[str, None]) -> dict[str, None]:
    """A long chain of copies would otherwise grow with its square. The sources that matter always stay."""
    merged = own | inherited
    if len(merged) <= 64:
        return merged
    return dict.fromkeys(
        sorted(merged, key=lambda source: source != DOWNLOAD and not _is_secret(source))[:32]
    )
