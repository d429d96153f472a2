"""The small files that mcptaint keeps. A reader finds the old content or the new, never a part of either."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from mcptaint.errors import UserError


def read_text(path: str | os.PathLike[str], missing_ok: bool = False) -> str:
    """A file that a person may have edited: UTF-8, with or without a byte-order mark."""
    try:
        with open(path, "rb") as stream:
            return stream.read().decode("utf-8-sig")
    except OSError as error:
        if missing_ok and isinstance(error, FileNotFoundError):
            return ""
        raise UserError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from error
    except UnicodeDecodeError:
        raise UserError(f"{os.fspath(path)}: not UTF-8 (UTF-16, perhaps); save it as UTF-8") from None


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, through links too, whether or not it exists yet."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def write_atomically(
    path: str | os.PathLike[str],
    content: str | bytes,
    *,
    inputs: Iterable[str | os.PathLike[str]] = (),
    mode: int = 0o666,
) -> None:
    """Replace `path`, unless it is one of `inputs`. A new file gets `mode`, and a private one private folders."""
    if any(same_file(path, source) for source in inputs):
        raise UserError(f"refusing to write over the input {os.fspath(path)}")
    data = content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")
    try:
        if _is_stream(os.fspath(path)):
            with open(path, "ab") as stream:
                stream.write(data)
        elif os.path.exists(path) and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")  # which a rename would not notice
        else:
            _replace(os.path.realpath(path), data, mode)
    except OSError as error:
        raise UserError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from error


@contextmanager
def file_lock(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait for other threads and processes that hold this lock. The system releases it if we die."""
    make_folder(os.path.dirname(os.path.abspath(path)))
    fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(fd, msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)


def make_folder(folder: str | os.PathLike[str], mode: int = 0o700) -> None:
    """Its missing parents get the mode too, which `os.makedirs` gives only to the last."""
    if (parent := os.path.dirname(folder)) and parent != os.fspath(folder) and not os.path.exists(parent):
        make_folder(parent, mode)
    os.makedirs(folder, mode, exist_ok=True)


def _is_stream(path: str) -> bool:
    """A device, a pipe or an open descriptor, none of which may be renamed over."""
    return path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path))


def _replace(target: str, data: bytes, mode: int) -> None:
    folder = os.path.dirname(target)
    make_folder(folder, 0o777 if mode & 0o077 else 0o700)
    draft = os.path.join(folder, f".mcptaint-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
