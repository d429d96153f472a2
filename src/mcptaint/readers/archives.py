"""The files in a zip or tar archive. No member is written under its name, and no link is followed.

One budget covers an archive and all the archives inside it.
"""

from __future__ import annotations

import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from mcptaint.readers.compression import BUFFER, unpacked
from mcptaint.readers.files import Log, group_members, reason_for
from mcptaint.readers.skips import Ignored, Skip, Unreadable

MAX_MEMBERS = 100_000
MAX_DEPTH = 3
_IN_MEMORY = 64 << 20  # of an archive that cannot be read where it lies; the rest goes to a nameless file
_UNPACK = "unpack it, and scan the folder"
_LINK = "a link or a device"

_Member = tuple[str, int, Callable[[], Any]] | Skip  # a name, a size and what opens it


class Budget:
    def __init__(self, size: int) -> None:
        self._size = self._bytes = size
        self._members = MAX_MEMBERS
        self.depth = 0

    @property
    def is_spent(self) -> bool:
        return self._bytes < 0 or self._members < 0

    def spend(self, size: int = 0, members: int = 0) -> None:
        self._bytes, self._members = self._bytes - size, self._members - members
        if self.is_spent:
            limit = f"{self._size >> 20} MiB" if self._bytes < 0 else f"{MAX_MEMBERS:,} files"
            raise Unreadable(
                f"the archive holds more than the limit of {limit}, and the rest was not read; {_UNPACK}"
            )


class _Metered(io.RawIOBase):
    """A member's bytes, counted after any compression of its own."""

    def __init__(self, opener: Callable[[], Any], budget: Budget) -> None:
        self._member = opener()
        self._stream, self._budget = unpacked(io.BufferedReader(self._member, BUFFER)), budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self._budget.spend(size)
        return size

    def close(self) -> None:
        super().close()
        if hasattr(self, "_stream"):
            self._stream.close()


@contextmanager
def members_of(
    log: Log, path: str, stream: IO[bytes], in_place: bool, budget: Budget
) -> Iterator[list[Log | Skip]]:
    """They can be opened until the block ends. `in_place` says that `stream` is a plain file on disk."""
    if budget.depth >= MAX_DEPTH:
        raise Unreadable(f"archives are nested more than {MAX_DEPTH} deep; {_UNPACK}")
    skips: list[Skip] = []
    logs: list[Log] = []
    with ExitStack() as stack:
        if not in_place:
            source, stream = stream, stack.enter_context(SpooledTemporaryFile(_IN_MEMORY))
            skips += _copy(source, stream, path, budget)
        stream.seek(0)
        listing = _zip_members if stream.read(2) == b"PK" and zipfile.is_zipfile(stream) else _tar_members
        stream.seek(0)
        try:
            for member in listing(stream, path):
                budget.spend(members=1)
                if isinstance(member, Skip):
                    skips.append(member)
                else:
                    opener = partial(_Metered, member[2], budget)
                    logs.append(Log(member[0], member[1] or 1, False, (), log.exclude, opener))
        except (tarfile.TarError, zipfile.BadZipFile):
            skips.append(Skip(path, 0, "the archive is damaged or cut off"))
        budget.depth += 1
        yield [*skips, *group_members(path, logs)]
        budget.depth -= 1


def _copy(source: Any, target: IO[bytes], path: str, budget: Budget) -> list[Skip]:
    try:
        while data := source.read1(BUFFER):
            budget.spend(len(data))
            target.write(data)
    except Unreadable:
        raise
    except Exception as error:  # each decompressor has its own; what came before can still be read
        return [Skip(path, 0, reason_for(error))]
    return []


def _inside(archive: str, name: str) -> str:
    return f"{archive}/{name.removeprefix('./').lstrip('/')}"


def _zip_members(file: IO[bytes], path: str) -> Iterator[_Member]:
    archive = zipfile.ZipFile(file)
    for info in archive.infolist():
        name = _inside(path, info.filename)
        if info.flag_bits & 1:
            yield Skip(name, 0, f"encrypted; {_UNPACK}")
        elif stat.S_ISLNK(info.external_attr >> 16):
            yield Ignored(name, 0, _LINK)
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # `zipfile` unpacks the other methods with no limit on memory.
            yield Skip(name, 0, f"packed by a method other than deflate; {_UNPACK}")
        elif info.file_size or not info.is_dir():
            yield name, info.file_size, partial(archive.open, info)


def _tar_members(file: IO[bytes], path: str) -> Iterator[_Member]:
    archive = tarfile.TarFile(fileobj=file)
    for info in archive:
        if info.isfile():
            yield _inside(path, info.name), info.size, partial(archive.extractfile, info)
        elif not info.isdir():
            yield Ignored(_inside(path, info.name), 0, _LINK)
    file.seek(
        archive.offset
    )  # `tarfile` takes a damaged header, or the start of a second archive, for the end
    rest = iter(partial(file.read, BUFFER), b"")
    if any(data.strip(b"\0") for data in rest) or file.tell() == archive.offset:
        raise tarfile.ReadError
