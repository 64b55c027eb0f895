"""Inputs: a file, a gzipped file, `-` for standard input, or the name of a data set."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, TextIO, TypeGuard, cast

from hmmapps.console.progress import is_in_foreground, is_watched, pause_progress, working
from hmmapps.errors import BadInputError
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmdata

PathLike = str | os.PathLike[str]

GZIP_MAGIC = b"\x1f\x8b"
# The empty block that ends a whole bgzip file. Its bytes 0-3 and 12-15 are those of any block.
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
MAX_NAME_BYTES = 255


def is_name(given: object) -> TypeGuard[PathLike]:
    """Return whether an argument is a path or a name, as opposed to in-memory data."""
    return isinstance(given, str | os.PathLike)


def ending_of(path: PathLike) -> str:
    """Return the extension that names a file's format: `.fa` for `chr1.FA.gz`. It may be empty."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def fetch(dataset: str) -> Path:
    """Return the file of a data set, downloading it if need be."""
    with pause_progress():
        return hmmdata.fetch(dataset, progress=is_watched() and is_in_foreground())


class _BgzipEndCheck:
    """A file wrapper that raises EOFError if bgzip data lacks its end marker.

    An interrupted bgzip leaves whole blocks, which the gzip module would accept.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.seek = file, file.seek
        self.head = self.tail = b""

    def read(self, size: int = -1, /) -> bytes:
        data, end = self.file.read(size), len(BGZIP_END)
        self.head += data[: end - len(self.head)]
        self.tail = (self.tail + data[-end:])[-end:]
        is_bgzip = (self.head[:4], self.head[12:16]) == (BGZIP_END[:4], BGZIP_END[12:16])
        if size and not data and is_bgzip and self.tail != BGZIP_END:
            raise EOFError
        return data


def _check_name(given: str) -> None:
    if not given:  # which Path would take for the current folder
        raise BadInputError("an input's name is empty")
    is_odd = len(os.fsencode(given)) > MAX_NAME_BYTES or "\n" in given
    if is_odd and not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a long name)
        raise BadInputError(
            f"{given[:40]!r}... ({len(given):,} characters): no such file; "
            "a string is read as a file's name, and never as the data itself"
        )


class Source:
    """One input of a verb. Nothing is opened or downloaded until it is needed.

    Args:
        given: A path, `-` for standard input, or a name from `hmm data list`.

    Attributes:
        given: The argument, as a string.
        name: The name to use in messages and output.
        is_stdin: Whether the input is standard input.
    """

    def __init__(self, given: PathLike) -> None:
        self.given = os.fspath(given)
        _check_name(self.given)
        self.is_stdin = self.given == "-"
        self.name = "standard input" if self.is_stdin else self.given

    @cached_property
    def dataset(self) -> str | None:
        """The data set's name, or None for any other input. A file of that name comes first."""
        if self.is_stdin or Path(self.given).is_file():
            return None
        return self.given if self.given in hmmdata.CATALOGUE else None

    @property
    def is_missing(self) -> bool:
        """Whether no file or data set has this name. An app may know it as a corpus or a ticker."""
        return not (self.is_stdin or Path(self.given).exists() or self.dataset)

    @cached_property
    def path(self) -> Path:
        """The input's path. A data set is downloaded first if need be."""
        return Path(self.given) if self.dataset is None else fetch(self.dataset)

    @property
    def ending(self) -> str:
        """The file extension, in lower case and ignoring `.gz`: `.fa` for `chr1.FA.gz`."""
        return ending_of(self.path)

    def files(self, *extensions: str) -> list["Source"]:
        """List the files of an input that may be a folder.

        Args:
            *extensions: The extensions to look for in a folder, such as `.txt`.

        Returns:
            The matching files in and below a folder, sorted, without hidden ones. Any other input
            gives just itself.
        """
        if self.is_stdin or not self.path.is_dir():
            return [self]
        found = [
            Source(path)
            for path in sorted(self.path.rglob("*"))
            if ending_of(path) in extensions
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(self.path).parts)
        ]
        if not found:
            raise self.error(f"this folder has no {' or '.join(extensions)} file")
        return found

    def error(self, cause: str, line: int | None = None) -> BadInputError:
        """Make the exception to raise for bad input.

        Args:
            cause: What is wrong.
            line: The line number, counted from 1.

        Returns:
            An error whose message names the input, the line and the cause.
        """
        location = self.name if line is None else f"{self.name}, line {line}"
        return BadInputError(f"{location}: {cause}")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Open the input as UTF-8 text, decompressed, with no byte-order mark or `\\r`."""
        try:
            with self.open_binary() as binary:
                text = io.TextIOWrapper(binary, encoding="utf-8-sig")
                try:
                    yield text
                finally:
                    if not text.closed:
                        text.detach()  # or it would close standard input
        except UnicodeDecodeError as error:
            cause = "this is not UTF-8 text; save it as UTF-8, or unpack it if it is an archive"
            raise self.error(cause, self._find_undecodable_line()) from error

    @contextmanager
    def open_binary(self) -> Iterator[BinaryIO]:
        """Open the input as bytes, decompressed if it is gzip or bgzip."""
        if self.is_missing:
            raise self.error("no such file, and no such name in `hmm data list`")
        try:
            with ExitStack() as stack:
                yield self._open_decompressed(stack)
        except IsADirectoryError as error:
            raise self.error("this is a folder; give a file") from error
        except EOFError as error:
            raise self.error("the gzip data ends early; the file is truncated") from error
        except (gzip.BadGzipFile, zlib.error) as error:
            raise self.error(f"the gzip data is damaged ({error})") from error
        except PermissionError as error:
            raise self.error("no permission to read it") from error

    def _open_decompressed(self, stack: ExitStack) -> BinaryIO:
        file = sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))
        stack.enter_context(pause_progress(file.isatty()))
        if not self.is_stdin and file.seekable():
            offset = partial(os.lseek, file.fileno(), 0, os.SEEK_CUR)  # `tell` waits for a read
            stack.enter_context(
                working(f"reading {self.path.name}", offset, self.path.stat().st_size)
            )
        if cast(io.BufferedReader, file).peek(2).startswith(GZIP_MAGIC):
            return cast(
                BinaryIO,
                stack.enter_context(gzip.GzipFile(None, "rb", fileobj=_BgzipEndCheck(file))),
            )
        return file

    def _find_undecodable_line(self) -> int | None:
        if self.is_stdin or not self.path.is_file():  # a pipe cannot be read again
            return None
        with self.open_binary() as binary:
            for number, line in enumerate(binary, start=1):
                try:
                    line.decode()
                except UnicodeDecodeError:
                    return number
        return None


def files_among(*given: object) -> list[Path]:
    """Return the files that the arguments name, skipping in-memory data. Nothing is downloaded."""
    files = []
    for source in map(Source, filter(is_name, given)):
        if source.dataset is None:
            files.append(Path("/dev/stdin" if source.is_stdin else source.given))
        elif found := hmmdata.locate(source.dataset):
            files.append(found)
    return files
