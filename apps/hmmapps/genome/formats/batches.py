"""Records concatenated in batches, so that many short ones cost little more than a long one."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmapps.genome.formats.records import Record

BATCH_BASES = 2**20
BATCH_RECORDS = 10_000


class Batch:
    """Concatenated records: record `i` is `letters[bounds[i]:bounds[i + 1]]`."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        pieces = [record.letters for record in records]
        self.letters = pieces[0] if len(pieces) == 1 else b"".join(pieces)
        self.bounds = np.cumsum([0, *map(len, pieces)])
        self.ascii = np.frombuffer(self.letters, np.uint8)
        self.ascii.flags.writeable = False  # or kernels compile anew for a bytearray

    def __reduce__(self) -> tuple[type["Batch"], tuple[list[Record]]]:
        return Batch, (self.records,)  # or the letters would be pickled three times

    def record_at(self, position: int) -> tuple[Record, int]:
        """Return the record that holds a batch position, and the shift to its own coordinates."""
        index = self.bounds.searchsorted(position, side="right") - 1
        return self.records[index], self.records[index].offset - int(self.bounds[index])


def batch_records(records: Iterable[Record]) -> Iterator[Batch]:
    """Group records into batches. A long record gets its own batch, and so is never copied."""
    pending: list[Record] = []
    n_bases = 0
    for record in records:
        if pending and len(record.letters) >= BATCH_BASES:
            yield Batch(pending)
            pending, n_bases = [], 0
        pending.append(record)
        n_bases += len(record.letters)
        if n_bases >= BATCH_BASES or len(pending) >= BATCH_RECORDS:
            yield Batch(pending)
            pending, n_bases = [], 0
    if pending:
        yield Batch(pending)
