"""What the catalogue records about one data set."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class DataError(ValueError):
    """A data set is unknown or out of reach. The message says what to do about it."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """One file. It is `shipped`, or has a `url`, or else `how_to_get` says how to make it."""

    name: str
    description: str
    path: str  # under HMM_DATA or the cache; for a shipped sample, under the samples folder
    source: str  # where a reader can learn more
    credit: str
    licence: str
    shipped: bool = False
    url: str | None = None
    sha256: str | None = None  # of the file at `url`, before `convert`
    convert: Callable[[Path, Path], None] | None = None  # (file at `url`, file to write)
    how_to_get: str | None = None
