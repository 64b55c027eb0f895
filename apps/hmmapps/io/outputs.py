"""Output files. Each is written atomically, and never replaces an input."""

import errno
import gzip
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar, cast

from hmmapps.console.progress import pause_progress
from hmmapps.console.signals import remove_on_signal
from hmmapps.errors import BadInputError
from hmmapps.io.sources import PathLike, get_extension
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmcore

Result = TypeVar("Result")
Writer = Callable[[Iterable[Result], TextIO], None]
"""An output format: `write(results, file)`. The results are streamed, so it should keep none."""

DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
STANDARD_OUTPUT = ("-", "/dev/stdout")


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


def _get_file_id(path: Path) -> tuple[int, int]:
    """Return what `samefile` compares, so that many outputs can be looked up in a set."""
    status = path.stat()
    return status.st_dev, status.st_ino


def check_destinations(destinations: Iterable[PathLike | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, what could not be written or would destroy an input."""
    given = [os.fspath(path) for path in destinations if path is not None]
    if sum(name in STANDARD_OUTPUT for name in given) > 1:
        raise BadInputError("only one output can go to standard output; give the others files")
    names = [name for name in given if not _is_stream(name)]
    files = [Path(name) for name in names]
    uses = Counter(file.resolve() for file in files)
    existing_inputs = [path for path in inputs if path.exists()]
    input_paths = {path.resolve() for path in existing_inputs}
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


@contextmanager
def name_file_in_errors(name: PathLike) -> Iterator[None]:
    """Add the file's name to a disk-full error, which lacks it."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL_ERRORS and error.filename is None:
            error.filename = os.fspath(name)
        raise


@contextmanager
def open_binary_output(path: PathLike) -> Iterator[BinaryIO]:
    """Open `path` for an atomic write, or standard output for `-`."""
    if str(path) in STANDARD_OUTPUT:
        with name_file_in_errors("standard output"), pause_progress(sys.stdout.isatty()):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    with (
        name_file_in_errors(path),
        ExitStack() as until_renamed,
        hmmcore.atomic_write(path) as file,
    ):
        if Path(file.name) != Path(path):  # a temporary file, not a device or a pipe
            until_renamed.enter_context(remove_on_signal(Path(file.name)))
        with pause_progress(file.isatty()):
            yield file


@contextmanager
def open_output(path: PathLike) -> Iterator[TextIO]:
    """Open `path` for UTF-8 text, compressed if its name ends in `.gz`."""
    with ExitStack() as stack:
        binary = stack.enter_context(open_binary_output(path))
        if str(path).lower().endswith(".gz"):
            compressed = gzip.GzipFile("", "wb", compresslevel=6, fileobj=binary, mtime=0)
            binary = cast(BinaryIO, stack.enter_context(compressed))
        text = io.TextIOWrapper(binary, encoding="utf-8", newline="\n")
        stack.callback(text.detach)  # flushes, and leaves the closing to the file's owner
        yield text


def _is_stream(path: PathLike) -> bool:
    """Return whether `path` is a device or a pipe, which writing does not replace."""
    file = Path(path)
    return str(path) in STANDARD_OUTPUT or file.is_char_device() or file.is_fifo()
