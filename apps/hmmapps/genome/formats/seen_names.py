"""Detect duplicate record names in constant memory."""

import sqlite3


def describe_duplicate(name: str) -> str:
    """Return the error message for a duplicate name."""
    return f"duplicate id {name!r}: each record needs a name of its own"


class SeenNames:
    """A set of names, held in a temporary SQLite database."""

    def __init__(self) -> None:
        # An empty file name gives a private database that spills to disk when it grows.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE seen (name TEXT PRIMARY KEY) WITHOUT ROWID")

    def add(self, names: list[str]) -> int | None:
        """Remember `names`. Returns the index of the first that was seen before, if any."""
        before = self._database.total_changes
        try:
            self._database.executemany("INSERT INTO seen VALUES (?)", zip(names))
        except sqlite3.IntegrityError:
            return self._database.total_changes - before
        except sqlite3.OperationalError as error:
            raise OSError(
                f"no space for the records' names in the temporary folder: {error}"
            ) from error
        return None

    def close(self) -> None:
        self._database.close()
