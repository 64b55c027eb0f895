"""Records laid end to end, so that a million tiny ones cost little more than one long one."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmapps.genome.records import Record

BATCH_BASES = 2**20
BATCH_RECORDS = 10_000


class Batch:
    """Record `i` is `letters[bounds[i]:bounds[i + 1]]`."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        pieces = [record.letters for record in records]
        self.letters = pieces[0] if len(pieces) == 1 else b"".join(pieces)
        self.bounds = np.cumsum([0, *map(len, pieces)])


def batched(records: Iterable[Record]) -> Iterator[Batch]:
    """A long record gets a batch to itself, and so is never copied."""
    waiting: list[Record] = []
    bases = 0
    for record in records:
        if waiting and len(record.letters) >= BATCH_BASES:
            yield Batch(waiting)
            waiting, bases = [], 0
        waiting.append(record)
        bases += len(record.letters)
        if bases >= BATCH_BASES or len(waiting) >= BATCH_RECORDS:
            yield Batch(waiting)
            waiting, bases = [], 0
    if waiting:
        yield Batch(waiting)
