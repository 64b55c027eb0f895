"""OUT and --plot: a file appears whole or not at all, and never in place of an input."""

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

from hmmapps.console.progress import paused
from hmmapps.console.signals import removed_if_stopped
from hmmapps.errors import BadInputError
from hmmapps.io.sources import PathLike, ending_of

Result = TypeVar("Result")
Writer = Callable[[Iterable[Result], TextIO], None]
"""Writes all the results of a run. It gets them one at a time and should not keep them."""

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
STANDARD_OUTPUT = ("-", "/dev/stdout")


def choose_writer(
    writers: Mapping[str, Writer[Result]], output: PathLike, format: str | None
) -> Writer[Result]:
    """The writer that `format` names, else the one for `output`'s ending, else the first."""
    ending = "." + format.lower().removeprefix(".") if format else ending_of(output)
    if not ending:
        return next(iter(writers.values()))
    if ending not in writers:
        known = ", ".join(filter(None, writers))
        culprit = f"--format {format}" if format else output
        raise BadInputError(f"{culprit}: cannot write {ending}; the formats are {known}")
    return writers[ending]


def _identity(path: Path) -> tuple[int, int]:
    """What `samefile` compares, so that many outputs need not each be tried against every input."""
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
    input_places = {path.resolve() for path in existing_inputs}
    input_identities = set(map(_identity, existing_inputs))
    for name, file in zip(names, files, strict=True):
        if file.is_dir() or name.endswith(("/", os.sep)):
            raise BadInputError(f"{name or file}: this is a folder; give a file name")
        if not file.parent.is_dir():
            raise BadInputError(f"{file}: there is no folder {file.parent}")
        if file.exists() and _identity(file) in input_identities:
            raise BadInputError(f"{file}: this is also an input; choose another name")
        if file.exists() and not input_places.isdisjoint(file.resolve().parents):
            raise BadInputError(f"{file}: this is in an input folder; choose another name")
        # Renaming a draft would replace even a write-protected file.
        if any(p.exists() and not os.access(p, os.W_OK) for p in (file, file.resolve().parent)):
            raise BadInputError(f"{file}: no permission to write it")
        if uses[file.resolve()] > 1:
            raise BadInputError(f"{file}: the outputs and the plot need different names")


@contextmanager
def naming_faults(name: PathLike) -> Iterator[None]:
    """A write that finds no room does not say to which file."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM and error.filename is None:
            error.filename = os.fspath(name)
        raise


@contextmanager
def open_binary_output(path: PathLike) -> Iterator[BinaryIO]:
    if str(path) in STANDARD_OUTPUT:
        with naming_faults("standard output"), paused(sys.stdout.isatty()):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    from hmmcore import atomic_write

    with naming_faults(path), ExitStack() as until_renamed, atomic_write(path) as file:
        if Path(file.name) != Path(path):  # a draft, and not a device or a pipe
            until_renamed.enter_context(removed_if_stopped(Path(file.name)))
        with paused(file.isatty()):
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
    """Writing to a device or a pipe replaces nothing."""
    file = Path(path)
    return str(path) in STANDARD_OUTPUT or file.is_char_device() or file.is_fifo()
