"""`stream` on a cluster, for apps whose workers parse the input and condense the results.

A file goes whole, still compressed, if it is no more than one worker's part. The app's `read` cuts
any other into pieces, or yields items where it cannot.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

from hmmapps.adapter.distributed import chunk_by_size
from hmmapps.io.pieces import Piece, PieceSizes, SentFile, measure_file
from hmmapps.io.sources import PathLike, Source

Reader = Callable[[Source], Iterable[Any]]
Step = Callable[[Iterable[Any]], Iterable[Any]]

MIN_TASK_BYTES = 2**16
TASKS_PER_WORKER = 2  # at least, so that the workers finish together


def make_tasks(
    inputs: Iterable[PathLike], read: Reader, make_chunks: Step, sizes: PieceSizes, n_threads: int
) -> Iterator[list[Any]]:
    """Yield each task's pieces, or its items, which `make_chunks` groups."""
    sources = [Source(given, in_pieces=True) for given in inputs]
    # A data set is left to the app, which may know it by name.
    file_sizes = [None if source.dataset else measure_file(source) for source in sources]
    per_worker = sum(filter(None, file_sizes)) // n_threads
    parts = chain.from_iterable(
        [Piece(partial(_read_file, read, SentFile.from_source(source)), size)]
        if size is not None and size <= min(per_worker, sizes.file)
        else read(source)
        for source, size in zip(sources, file_sizes, strict=True)
    )
    even_size = max(MIN_TASK_BYTES, per_worker // TASKS_PER_WORKER)
    limit = min(sizes.task, even_size) if per_worker else sizes.task
    for are_pieces, group in groupby(parts, lambda part: isinstance(part, Piece)):
        if are_pieces:
            yield from chunk_by_size(group, lambda piece: piece.size, limit, grows=False)
        else:
            yield from make_chunks(group)


def run_task(predict: Step, condense: Step, task: Iterable[Any]) -> Iterable[Any]:
    """Parse, label and condense, on a worker."""
    items = (part.read() if isinstance(part, Piece) else [part] for part in task)
    return condense(predict(chain.from_iterable(items)))


def _read_file(read: Reader, file: SentFile) -> Iterator[Any]:
    with file.copy_to_disk() as copy:
        yield from read(Source(copy))
