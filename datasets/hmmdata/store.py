"""Find a data set's file: in HMM_DATA, then in the cache, then at its source."""

import os
from pathlib import Path

from hmmdata.catalogue import CATALOGUE
from hmmdata.dataset import DataError, Dataset

SAMPLES = Path(__file__).parent / "samples"


def cache_folder() -> Path:
    """Where downloads are kept: HMM_CACHE, or the user's cache folder."""
    if chosen := os.environ.get("HMM_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("hmmsuite")


def locate(data: str | Dataset) -> Path | None:
    """The file of a data set if it is on this machine. Never downloads."""
    dataset = _look_up(data)
    if dataset.shipped:
        return SAMPLES / dataset.path
    own = os.environ.get("HMM_DATA")
    folders = [Path(own).expanduser().absolute(), cache_folder()] if own else [cache_folder()]
    return next((path for folder in folders if (path := folder / dataset.path).is_file()), None)


def fetch(data: str | Dataset, *, progress: bool = True) -> Path:
    """The file of a data set, downloaded into the cache if need be. Raises `DataError`."""
    dataset = _look_up(data)
    if found := locate(dataset):
        return found
    from hmmdata.download import download

    return download(dataset, cache_folder(), progress)


def _look_up(data: str | Dataset) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if data in CATALOGUE:
        return CATALOGUE[data]
    from difflib import get_close_matches

    hint = "".join(f"; did you mean {name}?" for name in get_close_matches(data, CATALOGUE, n=1))
    raise DataError(f"no data set is named {data!r}{hint}")
