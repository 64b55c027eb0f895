"""INPUT: a file, a gzipped file, `-` for standard input, or a name from the catalogue."""

import gzip
import io
import logging
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, TextIO, TypeGuard, cast

from hmmapps.console.messages import logger
from hmmapps.console.progress import paused, working
from hmmapps.errors import BadInputError

PathLike = str | os.PathLike[str]

GZIP_MAGIC = b"\x1f\x8b"
# The empty block that ends a whole bgzip file. Its bytes 0-3 and 12-15 are those of any block.
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
LONGEST_FILE_NAME = 255  # in bytes


def is_name(given: object) -> TypeGuard[PathLike]:
    """Whether an argument names its data, rather than holds it."""
    return isinstance(given, str | os.PathLike)


def ending_of(path: PathLike) -> str:
    """The ending that names a file's format: `.fa` for `chr1.FA.gz`, empty if there is none."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def fetch(dataset: str) -> Path:
    """The file of a catalogue name. A download shows its progress unless --quiet is given."""
    import hmmdata

    with paused():
        return hmmdata.fetch(dataset, progress=logger.isEnabledFor(logging.INFO))


class _WatchedGzip:
    """Compressed bytes. A bgzip that is stopped leaves whole blocks, which gzip would accept."""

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


def _refuse_what_is_no_name(given: str) -> None:
    if not given:  # which Path would take for the current folder
        raise BadInputError("an input's name is empty")
    is_odd = len(os.fsencode(given)) > LONGEST_FILE_NAME or "\n" in given
    if is_odd and not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a long name)
        raise BadInputError(
            f"{given[:40]!r}... ({len(given):,} characters): no such file; "
            "a string is read as a file's name, and never as the data itself"
        )


class Source:
    """One INPUT. Nothing is opened or downloaded until it is asked for."""

    def __init__(self, given: PathLike) -> None:
        self.given = os.fspath(given)
        _refuse_what_is_no_name(self.given)
        self.is_stdin = self.given == "-"
        self.name = "standard input" if self.is_stdin else self.given

    @cached_property
    def dataset(self) -> str | None:
        """The catalogue name, if this is one. A file of the same name comes first."""
        if self.is_stdin or Path(self.given).is_file():
            return None
        import hmmdata

        return self.given if self.given in hmmdata.CATALOGUE else None

    @property
    def is_missing(self) -> bool:
        """True if nothing has this name. An app may know it as a corpus or a ticker."""
        return not (self.is_stdin or Path(self.given).exists() or self.dataset)

    @cached_property
    def path(self) -> Path:
        """Where the data is, after fetching it if it is in the catalogue."""
        return Path(self.given) if self.dataset is None else fetch(self.dataset)

    @property
    def ending(self) -> str:
        return ending_of(self.path)

    def files(self, *endings: str) -> list["Source"]:
        """This input, or, if it is a folder, the files with these endings in it and below it."""
        if self.is_stdin or not self.path.is_dir():
            return [self]
        found = [
            Source(path)
            for path in sorted(self.path.rglob("*"))
            if ending_of(path) in endings
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(self.path).parts)
        ]
        if not found:
            raise self.error(f"this folder has no {' or '.join(endings)} file")
        return found

    def error(self, cause: str, line: int | None = None) -> BadInputError:
        """The error to raise for a fault in this input."""
        place = self.name if line is None else f"{self.name}, line {line}"
        return BadInputError(f"{place}: {cause}")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The input as UTF-8 text, without a byte-order mark, every line ending in `\\n`."""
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
            raise self.error(cause, self._first_undecodable_line()) from error

    @contextmanager
    def open_binary(self) -> Iterator[BinaryIO]:
        """The input's bytes, decompressed if it is gzip or bgzip."""
        if self.is_missing:
            raise self.error("no such file, and no such name in `hmm data list`")
        try:
            with ExitStack() as stack:
                yield self._decompressed(stack)
        except IsADirectoryError as error:
            raise self.error("this is a folder; give a file") from error
        except EOFError as error:
            raise self.error("the gzip data ends early; the file is truncated") from error
        except (gzip.BadGzipFile, zlib.error) as error:
            raise self.error(f"the gzip data is damaged ({error})") from error
        except PermissionError as error:
            raise self.error("no permission to read it") from error

    def _decompressed(self, stack: ExitStack) -> BinaryIO:
        file = sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))
        stack.enter_context(paused(file.isatty()))
        if not self.is_stdin and file.seekable():
            place = partial(os.lseek, file.fileno(), 0, os.SEEK_CUR)  # `tell` waits for a read
            stack.enter_context(
                working(f"reading {self.path.name}", place, self.path.stat().st_size)
            )
        if cast(io.BufferedReader, file).peek(2).startswith(GZIP_MAGIC):
            return cast(
                BinaryIO, stack.enter_context(gzip.GzipFile(None, "rb", fileobj=_WatchedGzip(file)))
            )
        return file

    def _first_undecodable_line(self) -> int | None:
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
    """The files behind those arguments that are names, without downloading any."""
    import hmmdata

    files = []
    for source in map(Source, filter(is_name, given)):
        if source.dataset is None:
            files.append(Path("/dev/stdin" if source.is_stdin else source.given))
        elif found := hmmdata.locate(source.dataset):
            files.append(found)
    return files
