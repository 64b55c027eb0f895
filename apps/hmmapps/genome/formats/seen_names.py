"""Detect duplicate record names in constant memory, and tell paired reads apart."""

import re
import sqlite3

from hmmapps.genome.formats.records import Record

MATE_SUFFIX = "/2"

_CACHE_KILOBYTES = 32_000
_ILLUMINA_COMMENT = re.compile(r"[12]:[YN](:|$)")  # which survives a conversion to FASTA


def describe_duplicate(name: str) -> str:
    """Return the error message for a duplicate name."""
    return f"duplicate id {name!r}: each record needs a name of its own"


def describe_shared(name: str) -> str:
    """Return the error message for a name that two inputs share."""
    return f"duplicate id {name!r}: it is in two of the inputs"


class SeenNames:
    """A set of names, held in a temporary SQLite database."""

    def __init__(self) -> None:
        # An empty file name gives a private database that spills to disk when it grows.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        self._database.execute("CREATE TABLE seen (name TEXT PRIMARY KEY, call INT) WITHOUT ROWID")
        self._n_calls = 0

    def add(self, names: list[str]) -> int | None:
        """Remember `names`. Returns the index of the first that was seen before, if any."""
        return next(iter(self.find_repeats(names)), None)

    def find_repeats(self, names: list[str]) -> list[int]:
        """Remember `names`. Returns the indices of all that were seen before."""
        self._n_calls += 1
        distinct, before = sorted(set(names)), self._database.total_changes  # Sorted is faster.
        try:
            insert = f"INSERT OR IGNORE INTO seen VALUES (?, {self._n_calls})"
            self._database.executemany(insert, zip(distinct))
        except sqlite3.OperationalError as error:
            raise OSError(
                f"no space for the records' names in the temporary folder: {error}"
            ) from error
        n_new, repeats = self._database.total_changes - before, list[int]()
        if n_new == len(names):
            return repeats
        new = set(distinct if n_new else ())
        if 0 < n_new < len(distinct):
            new = set(filter(self._is_new, distinct))
        for index, name in enumerate(names):
            if name in new:
                new.remove(name)
            else:
                repeats.append(index)
        return repeats

    def _is_new(self, name: str) -> bool:
        [(call,)] = self._database.execute("SELECT call FROM seen WHERE name = ?", [name])
        return bool(call == self._n_calls)

    def close(self) -> None:
        self._database.close()


def rename_mates(records: list[Record], seen: SeenNames) -> list[int]:
    """Remember the records' names, and in place add `/2` to a read whose mate came earlier.

    Returns the indices of the records whose names are still duplicates.
    """
    repeats = seen.find_repeats([record.name for record in records])
    mates = [
        index
        for index in repeats
        if records[index].is_read or _ILLUMINA_COMMENT.match(records[index].description)
    ]
    names = [records[index].name + MATE_SUFFIX for index in mates]
    taken, duplicates = set(seen.find_repeats(names)), set(repeats)
    for number, (index, name) in enumerate(zip(mates, names, strict=True)):
        if number not in taken:
            records[index] = Record(name, *records[index][1:])
            duplicates.remove(index)
    return sorted(duplicates)
