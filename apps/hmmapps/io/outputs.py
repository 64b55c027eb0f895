"""Output files. Each is written atomically, and never replaces an input."""

import errno
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from hmmapps.console.progress import pause_progress
from hmmapps.console.signals import own_descriptors, remove_on_signal
from hmmapps.console.user_text import escape_controls
from hmmapps.errors import BadInputError
from hmmapps.io.sources import COMPRESSED, PathLike, get_extension
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmapps.io import archives
    from hmmcore.storage import atomic

Result = TypeVar("Result")
Writer = Callable[[Iterable[Result], TextIO], None]
"""An output format: `write(results, file)`. The results are streamed, so it should keep none."""

DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def choose_writer(
    writers: Mapping[str, Writer[Result]], output: PathLike, format: str | None
) -> Writer[Result]:
    """Return the writer for `format`, else that for `output`'s extension, else the first."""
    extension = "." + format.lower().removeprefix(".") if format else get_extension(output)
    if not extension:
        return next(iter(writers.values()))
    if extension not in writers:
        known = ", ".join(filter(None, writers))
        culprit = f"--format {format}" if format else output
        raise BadInputError(f"{culprit}: cannot write {extension}; the formats are {known}")
    return writers[extension]


def is_standard_output(path: PathLike) -> bool:
    return path == "-" or atomic.find_descriptor(path) == 1


def is_stream(path: PathLike) -> bool:
    """Return whether `path` is written to as it stands, and not replaced."""
    return path == "-" or atomic.is_stream(path)


def _get_file_id(file: Path | int) -> tuple[int, int]:
    """Return what `samefile` compares, so that many outputs can be looked up in a set."""
    status = os.fstat(file) if isinstance(file, int) else file.stat()
    return status.st_dev, status.st_ino


def check_destinations(
    destinations: Iterable[PathLike | None], inputs: Iterable[Path | int]
) -> None:
    """Refuse, before any work is done, what could not be written or would destroy an input."""
    given = [os.fspath(path) for path in destinations if path is not None]
    if sum(map(is_standard_output, given)) > 1:
        raise BadInputError("only one output can go to standard output; give the others files")
    for name in given:
        _check_name(name)
    names = [name for name in given if not is_stream(name)]
    files = [Path(name) for name in names]
    uses = Counter(file.resolve() for file in files)
    existing_inputs = list(filter(os.path.exists, inputs))
    input_paths = {path.resolve() for path in existing_inputs if isinstance(path, Path)}
    input_ids = set(map(_get_file_id, existing_inputs))
    for name, file in zip(names, files, strict=True):
        if file.is_dir() or name.endswith(("/", os.sep)):
            raise BadInputError(f"{name or file}: this is a folder; give a file name")
        if not file.parent.is_dir():
            raise BadInputError(f"{file}: there is no folder {file.parent}")
        if file.exists() and _get_file_id(file) in input_ids:
            raise BadInputError(f"{file}: this is also an input; choose another name")
        if file.exists() and not input_paths.isdisjoint(file.resolve().parents):
            raise BadInputError(f"{file}: this is in an input folder; choose another name")
        # Renaming a temporary file would replace even a write-protected file.
        if any(p.exists() and not os.access(p, os.W_OK) for p in (file, file.resolve().parent)):
            raise BadInputError(f"{file}: no permission to write it")
        if uses[file.resolve()] > 1:
            raise BadInputError(f"{file}: the outputs and the plot need different names")


def _check_name(name: PathLike) -> None:
    if Path(name).suffix.lower() == ".bgz":
        raise BadInputError(f"{name}: cannot write bgzip; name it .gz, or pipe the output to bgzip")
    descriptor = atomic.find_descriptor(name)
    if descriptor is not None and (descriptor in own_descriptors or not os.path.exists(descriptor)):  # noqa: PTH110
        raise BadInputError(f"{name}: this descriptor is not open")


@contextmanager
def name_file_in_errors(name: PathLike) -> Iterator[None]:
    """Add the file's name to an error in writing, such as a full disk, which lacks it."""
    try:
        yield
    except OSError as error:
        if error.errno in (*DISK_FULL_ERRORS, errno.EBADF) and error.filename is None:
            error.filename = os.fspath(name)
        raise


@contextmanager
def open_binary_output(path: PathLike) -> Iterator[BinaryIO]:
    """Open `path` for an atomic write, or standard output for `-`."""
    _check_name(path)
    if is_standard_output(str(path)):
        with name_file_in_errors("standard output"), pause_progress(sys.stdout.isatty()):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    with (
        name_file_in_errors(path),
        ExitStack() as until_renamed,
        atomic.atomic_write(path) as file,
    ):
        if not is_stream(path):
            until_renamed.enter_context(remove_on_signal(Path(file.name)))
        with pause_progress(file.isatty()):
            yield file


@contextmanager
def open_compressed_output(path: PathLike) -> Iterator[BinaryIO]:
    """Open `path` as `open_binary_output` does, compressed if its name ends in `.gz` or so."""
    with ExitStack() as stack:
        file = stack.enter_context(open_binary_output(path))
        if Path(path).suffix.lower() in COMPRESSED:
            file = stack.enter_context(archives.compress(file, Path(path).name))
        yield file


@contextmanager
def open_output(path: PathLike) -> Iterator[TextIO]:
    """Open `path` for UTF-8 text, compressed if its name ends in `.gz` or so."""
    with open_compressed_output(path) as binary:
        wrap = _TerminalText if binary.isatty() else _Text
        text = wrap(binary, encoding="utf-8", errors="backslashreplace", newline="\n")
        try:
            yield text
        finally:
            text.flush()


def print_result(text: str) -> None:
    """Print text that may quote the user's data."""
    with open_output("-") as file:
        print(text, file=file)


class _Text(io.TextIOWrapper):
    def close(self) -> None:
        """Leave that to the binary file's owner. Detaching would fail if writing has."""


class _TerminalText(_Text):
    """Shows control characters, which files and pipes get as they are."""

    def write(self, text: str) -> int:
        super().write(escape_controls(text))
        return len(text)
