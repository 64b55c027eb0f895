"""Writing a file whole or not at all."""

import errno
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_STANDARD_NAMES = {"/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MAX_LINKS = 40


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a temporary file that replaces `path` if the block ends without an error.

    A symbolic link is followed, and a file that is replaced keeps its permissions. A device, a pipe
    or an open descriptor, such as `/dev/fd/1`, is written to directly, after what it already holds.

    Args:
        path: The file to write.

    Yields:
        A binary stream.
    """
    if is_stream(path):
        with _open_stream(path) as stream:
            yield stream
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` names a device, a pipe or a descriptor, and so cannot be replaced."""
    file = Path(path)
    if find_descriptor(path) is not None or _match_descriptor(file):
        return True
    return file.exists() and not file.is_file() and not file.is_dir()


def find_descriptor(path: str | os.PathLike[str]) -> int | None:
    """Return the descriptor of this process that `path` names, if any: 1 for `/dev/fd/1`."""
    if os.fspath(path) in _STANDARD_NAMES:  # also on a system that has no such files
        return _STANDARD_NAMES[os.fspath(path)]
    match = _match_descriptor(Path(path))
    if match and match["process"] in (None, Path(os.path.realpath("/proc/self")).name):
        return int(match["number"])
    return None


def _match_descriptor(path: Path) -> re.Match[str] | None:
    """Follow links one at a time, since the last leads past the descriptor to its file."""
    for _ in range(_MAX_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if (match := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return match
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))


def _open_stream(path: str | os.PathLike[str]) -> BinaryIO:
    if (descriptor := find_descriptor(path)) is None:
        return Path(path).open("ab" if Path(path).is_file() else "wb")
    if printed := {1: sys.stdout, 2: sys.stderr}.get(descriptor):
        printed.flush()
    # Opening it by name would give another offset, and later writes would overwrite ours.
    return open(descriptor, "wb", closefd=False)
