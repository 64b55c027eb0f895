"""Records laid end to end, so that a million tiny ones cost little more than one long one."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmapps.genome.formats.records import Record

BATCH_BASES = 2**20
BATCH_RECORDS = 10_000


class Batch:
    """Some records, laid end to end.

    Record `i` is `letters[bounds[i]:bounds[i + 1]]`.
    """

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        pieces = [record.letters for record in records]
        self.letters = pieces[0] if len(pieces) == 1 else b"".join(pieces)
        self.bounds = np.cumsum([0, *map(len, pieces)])
        self.ascii = np.frombuffer(self.letters, np.uint8)
        self.ascii.flags.writeable = False  # or kernels compile anew for a bytearray

    def __reduce__(self) -> tuple[type["Batch"], tuple[list[Record]]]:
        return Batch, (self.records,)  # or the letters would travel three times

    def record_at(self, position: int) -> tuple[Record, int]:
        """The record that holds a position, and what to add for a position in its sequence."""
        index = self.bounds.searchsorted(position, side="right") - 1
        return self.records[index], self.records[index].offset - int(self.bounds[index])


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
