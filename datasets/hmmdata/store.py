"""Find a data set's file: in HMM_DATA, then in the cache, then at its source."""

import os
from collections.abc import Iterable
from pathlib import Path

from hmmdata.catalogue import CATALOGUE, look_up
from hmmdata.dataset import DataError, Dataset

SAMPLES = Path(__file__).parent / "samples"


def cache_folder() -> Path:
    """Return the folder for downloads: `HMM_CACHE`, or else the user's cache folder."""
    if chosen := os.environ.get("HMM_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("hmmsuite")


def locate(data: str | Dataset) -> Path | None:
    """Find a data set on this machine, without downloading it.

    Args:
        data: A name that `look_up` knows, or a `Dataset`.

    Returns:
        The path of its file, or None if it is not here.
    """
    dataset = _resolve(data)
    if dataset.shipped:
        return SAMPLES / dataset.path
    own = os.environ.get("HMM_DATA")
    folders = [Path(own).expanduser().absolute(), cache_folder()] if own else [cache_folder()]
    return next((path for folder in folders if (path := folder / dataset.path).is_file()), None)


def fetch(data: str | Dataset, *, progress: bool = True) -> Path:
    """Find a data set, and download it into the cache if need be.

    Args:
        data: A name that `look_up` knows, or a `Dataset`.
        progress: Whether a download shows a progress bar, if standard error is a terminal.

    Returns:
        The path of its file.

    Raises:
        DataError: If the name is unknown or the download fails.
    """
    dataset = _resolve(data)
    if found := locate(dataset):
        return found
    from hmmdata.download import download  # pooch and requests are slow to import

    present = set(map(locate, dataset.made_from))
    inputs = [fetch(needed, progress=progress) for needed in dataset.made_from]
    return download(dataset, inputs, set(inputs) - present, cache_folder(), progress)


def list_downloads(data: Iterable[str | Dataset]) -> list[Dataset]:
    """Return the data sets that fetching these would download, each once.

    Args:
        data: Names that `look_up` knows, or `Dataset`s.
    """
    found: dict[str, Dataset] = {}
    for dataset in map(_resolve, data):
        if not locate(dataset):
            needed = [*list_downloads(dataset.made_from), *[dataset] * bool(dataset.url)]
            found |= {each.path: each for each in needed}
    return list(found.values())


def _resolve(data: str | Dataset) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if dataset := look_up(data):
        return dataset
    from difflib import get_close_matches

    hint = "".join(f"; did you mean {name}?" for name in get_close_matches(data, CATALOGUE, n=1))
    raise DataError(f"no data set is named {data!r}{hint}")
