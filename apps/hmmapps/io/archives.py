"""Unpacks compressed input as it is read, and names the cause if it is cut short or damaged.

Also compresses output.
"""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO, cast

from xopen import xopen

# The empty block that ends a whole bgzip file. Its bytes 0-3 and 12-15 are those of any block.
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

MakeError = Callable[[str], Exception]


@contextmanager
def unpack(file: BinaryIO, is_zip: bool, error: MakeError) -> Iterator[BinaryIO]:
    """Yield the unpacked bytes, or `file` itself if its content is not compressed."""
    with ExitStack() as stack:
        if is_zip:
            file = _explain_errors(stack.enter_context(open_member(file, error)), error)
        watched: Any = _BgzipEndCheck(file)
        if (unpacked := xopen(watched, "rb", threads=0)) is watched:
            yield file
        else:
            yield _explain_errors(stack.enter_context(unpacked), error)


@contextmanager
def compress(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """Yield a file that writes to `file`, compressed as the extension of `name` says."""
    stem, _, extension = name.rpartition(".")
    if extension.lower() == "zip":
        member = zipfile.ZipInfo(stem)  # with no time stamp, so that output is reproducible
        member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
        with (
            zipfile.ZipFile(file, "w") as archive,
            archive.open(member, "w", force_zip64=True) as packed,
        ):
            yield cast(BinaryIO, packed)
    else:
        with xopen(file, "wb", compresslevel=6, threads=0, format=extension.lower()) as compressed:
            yield compressed


def open_member(file: BinaryIO, error: MakeError) -> IO[bytes]:
    """Open the only file of a zip archive. The hidden ones that macOS adds do not count."""
    try:
        archive = zipfile.ZipFile(file)
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(members) == 1:
            return archive.open(members[0])
    except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as cause:
        raise error(f"this is not a readable zip archive ({cause})") from cause
    raise error(f"this zip archive holds {len(members)} files; unpack it, and give one of them")


def _explain_errors(unpacked: Any, error: MakeError) -> BinaryIO:
    class Explaining(io.RawIOBase):
        readable, seekable, seek = unpacked.readable, unpacked.seekable, unpacked.seek

        def readinto(self, buffer: Any) -> int:
            try:
                return int(unpacked.readinto1(buffer))
            except EOFError as cause:
                raise error("the compressed data ends early; the file is truncated") from cause
            except Exception as cause:  # Each codec has a class of error of its own.
                raise error(f"the compressed data is damaged ({cause})") from cause

    return cast(BinaryIO, io.BufferedReader(Explaining(), 2**17))


class _BgzipEndCheck(io.RawIOBase):
    """Raises EOFError if bgzip data lacks its end marker.

    An interrupted bgzip leaves whole blocks, which gzip would accept. This wrapper has no name, so
    xopen goes by the content alone.
    """

    def __init__(self, file: Any) -> None:
        self.file, self.peek = file, file.peek
        self.head = self.tail = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self.file.seekable())

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self.file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        size, end = int(self.file.readinto(buffer)), len(BGZIP_END)
        data = memoryview(buffer)[:size]
        self.head += data[: end - len(self.head)]
        self.tail = (self.tail + data[-end:])[-end:]
        is_bgzip = (self.head[:4], self.head[12:16]) == (BGZIP_END[:4], BGZIP_END[12:16])
        if len(buffer) and not size and is_bgzip and self.tail != BGZIP_END:
            raise EOFError
        return size
