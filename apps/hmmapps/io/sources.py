"""Inputs: a file, perhaps compressed, `-` for standard input, or the name of a data set."""

import io
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, TextIO, TypeGuard, cast

from hmmapps.console.messages import say
from hmmapps.console.progress import is_in_foreground, is_watched, pause_progress, show_progress
from hmmapps.errors import BadInputError
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import charset_normalizer

    import hmmdata
    from hmmapps.io import archives

PathLike = str | os.PathLike[str]

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst", ".zip")
ENCODINGS = {"ascii": "utf-8-sig", "utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4}")  # No Western word has four accents in a row.
NOT_TEXT = "this is not text in UTF-8, UTF-16 or Windows-1252 throughout; save it as UTF-8"
SAMPLE_BYTES = 2**20  # of a file that is streamed, to tell its encoding by
MAX_NAME_BYTES = 255


def is_name(given: object) -> TypeGuard[PathLike]:
    """Return whether an argument is a path or a name, as opposed to in-memory data."""
    return isinstance(given, str | os.PathLike)


def get_extension(path: PathLike) -> str:
    """Return the extension that names a file's format: `.fa` for `chr1.FA.gz`. It may be empty."""
    return strip_compression(path).suffix.lower()


def strip_compression(path: PathLike) -> Path:
    """Return the name of what a compressed file holds: `chr1.fa` for `data/chr1.fa.gz`."""
    file = Path(Path(path).name)
    return Path(file.stem) if file.suffix.lower() in COMPRESSED else file


def fetch(dataset: str) -> Path:
    """Return the file of a data set, downloading it if need be."""
    with pause_progress():
        return hmmdata.fetch(dataset, progress=is_watched() and is_in_foreground())


def _check_name(given: str) -> None:
    if not given:  # which Path would take for the current folder
        raise BadInputError("an input's name is empty")
    is_odd = len(os.fsencode(given)) > MAX_NAME_BYTES or "\n" in given
    if is_odd and not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a long name)
        raise BadInputError(
            f"{given[:40]!r}... ({len(given):,} characters): no such file; "
            "a string is read as a file's name, and never as the data itself"
        )


@dataclass(frozen=True)
class CopiedFile:
    """The path of a temporary copy of an input, which keeps the original's name."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)


class Source:
    """One input of a verb. Nothing is opened or downloaded until it is needed.

    Args:
        given: A path, `-` for standard input, or a name from `hmm data list`.
        in_pieces: Whether `read` may yield unparsed pieces. See the hook `piece_sizes`.

    Attributes:
        given: The argument, as a string.
        name: The name to use in messages and output.
        is_stdin: Whether the input is standard input.
    """

    def __init__(self, given: PathLike, in_pieces: bool = False) -> None:
        self.given, self.in_pieces = os.fspath(given), in_pieces
        _check_name(self.given)
        self.is_stdin = self.given == "-"
        self.name = "standard input" if self.is_stdin else self.given
        if isinstance(given, CopiedFile):
            self.name = given.name

    @cached_property
    def dataset(self) -> str | None:
        """The data set's name, or None for any other input. A file of that name comes first."""
        if self.is_stdin or Path(self.given).is_file():
            return None
        return self.given if hmmdata.look_up(self.given) else None

    @property
    def is_missing(self) -> bool:
        """Whether no file or data set has this name. An app may know it as a corpus or a ticker."""
        return not (self.is_stdin or Path(self.given).exists() or self.dataset)

    def check_exists(self) -> None:
        """Refuse a name that is no file or data set, without opening or downloading anything."""
        if self.is_missing:
            raise self.error("no such file, and no such name in `hmm data list`")

    @cached_property
    def path(self) -> Path:
        """The input's path. A data set is downloaded first if need be."""
        return Path(self.given) if self.dataset is None else fetch(self.dataset)

    @cached_property
    def ending(self) -> str:
        """The file extension of the unpacked data, in lower case: `.fa` for `chr1.FA.gz`."""
        if self._is_zip and self.path.is_file():
            with self.path.open("rb") as file, archives.open_member(file, self.error) as member:
                return get_extension(member.name)
        return get_extension(self.path)

    @property
    def _is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    def files(self, *extensions: str) -> list["Source"]:
        """List the files of an input that may be a folder.

        Args:
            *extensions: The extensions to look for in a folder, such as `.txt`, or none for all.

        Returns:
            The matching files in and below a folder, sorted, without hidden ones. Any other input
            gives just itself.
        """
        if self.is_stdin or not self.path.is_dir():
            return [self]
        found = [
            Source(path, self.in_pieces)
            for path in sorted(self.path.rglob("*"))
            if path.is_file()
            and (not extensions or Source(path)._has_extension(extensions))
            and not any(part.startswith(".") for part in path.relative_to(self.path).parts)
        ]
        if not found:
            wanted = f"{' or '.join(extensions)} file".lstrip()
            raise self.error(f"this folder has no {wanted}")
        return found

    def _has_extension(self, extensions: tuple[str, ...]) -> bool:
        with suppress(BadInputError):  # a zip of many files is no input
            return get_extension(self.path) in extensions or self.ending in extensions
        return False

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
        """Open the input as text: unpacked, and with no byte-order mark or carriage return.

        It may be in UTF-8, UTF-16 or Windows-1252, which its first megabyte must show.
        """
        with self.open_binary() as binary, self.as_text(binary) as text:
            yield text

    @contextmanager
    def as_text(self, binary: BinaryIO, newline: str | None = None) -> Iterator[TextIO]:
        """Read what `open_binary` gave as text. With `newline=""`, line ends stay as they are."""
        with ExitStack() as stack:
            buffered = cast(io.BufferedReader, binary)
            if not self.is_stdin and self.path.is_file():  # A pipe is not kept waiting for more.
                buffered = io.BufferedReader(cast(io.RawIOBase, binary), SAMPLE_BYTES)
                stack.callback(lambda: buffered.closed or buffered.detach())
            sample = buffered.peek()
            if len(sample) >= 4096:  # It may end within a character, so cut it before plain bytes.
                ends = range(len(sample) // 2 * 2 - 2, 0, -2)
                sample = sample[: next((n for n in ends if sample[n : n + 2].isascii()), 0)]
            yield stack.enter_context(self.decode(cast(BinaryIO, buffered), sample, newline))

    @contextmanager
    def decode(
        self, binary: BinaryIO, sample: bytes, newline: str | None = None
    ) -> Iterator[TextIO]:
        """Read the input's bytes as text, in the encoding that a sample of them shows."""
        # Its ranking takes some short UTF-8 for Windows-1252, so only what decodes at all is used.
        found = charset_normalizer.from_bytes(
            sample, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
        fitting = {name for match in found for name in match.could_be_from_charset}
        encoding = next((ENCODINGS[name] for name in ENCODINGS if name in fitting), "utf-8-sig")
        if encoding == "cp1252":
            if OTHER_SCRIPT.search(sample):
                raise self.error(NOT_TEXT)
            say(f"{self.name}: this is not UTF-8, so it is read as Windows-1252")
        text = io.TextIOWrapper(binary, encoding=encoding, newline=newline)
        try:
            yield text
        except UnicodeError as error:
            raise self.error(NOT_TEXT, self._find_undecodable_line(encoding)) from error
        finally:
            if not text.closed:
                text.detach()  # or it would close standard input

    @contextmanager
    def open_binary(self) -> Iterator[BinaryIO]:
        """Open the input as bytes, unpacked from gzip, bzip2, xz, zstd or a zip of one file."""
        self.check_exists()
        try:
            with ExitStack() as stack:
                yield self._open_unpacked(stack)
        except IsADirectoryError as error:
            raise self.error("this is a folder; give a file") from error
        except PermissionError as error:
            raise self.error("no permission to read it") from error

    def _open_unpacked(self, stack: ExitStack) -> BinaryIO:
        file = sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))
        stack.enter_context(pause_progress(file.isatty()))
        if not self.is_stdin and file.seekable():
            offset = partial(os.lseek, file.fileno(), 0, os.SEEK_CUR)  # `tell` waits for a read
            stack.enter_context(
                show_progress(f"reading {self.path.name}", offset, self.path.stat().st_size)
            )
        return stack.enter_context(archives.unpack(file, self._is_zip, self.error))

    def _find_undecodable_line(self, encoding: str) -> int | None:
        if self.is_stdin or not self.path.is_file():  # a pipe cannot be read again
            return None
        with self.open_binary() as binary, suppress(UnicodeError):
            lines = enumerate(io.TextIOWrapper(binary, encoding, "replace"), start=1)
            return next((n for n, line in lines if "\N{REPLACEMENT CHARACTER}" in line), None)
        return None


def find_input_files(*given: object) -> list[Path | int]:
    """Return the files that the arguments name, and for `-` its descriptor. None is downloaded."""
    files: list[Path | int] = []
    for source in map(Source, filter(is_name, given)):
        if source.dataset is None:
            files.append(0 if source.is_stdin else Path(source.given))
        elif found := hmmdata.locate(source.dataset):
            files.append(found)
    return files
