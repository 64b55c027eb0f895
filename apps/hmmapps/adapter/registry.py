"""Finds the installed adapters through their entry points."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from hmmapps.adapter.contract import HOOKS_OF_VERBS, Adapter
from hmmapps.adapter.options import options_of
from hmmapps.errors import BadInputError

GROUP = "hmmsuite.adapters"


class BrokenAdapterError(BadInputError):
    """An installed adapter cannot be used."""


def installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group=GROUP), key=lambda e: e.name)}


def load_adapter(entry: EntryPoint) -> Adapter[Any, Any, Any]:
    try:
        adapter = entry.load()
        if not isinstance(adapter, Adapter):
            raise TypeError("it is not an instance of hmmapps.Adapter")
        if adapter.name != entry.name or not adapter.summary:
            raise ValueError(f"it needs a summary, and the name {entry.name!r}")
        for verb in HOOKS_OF_VERBS:
            options_of(adapter.hooks(verb))
    except (Exception, SystemExit) as error:  # someone else's code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise BrokenAdapterError(
            f"the app {entry.name} ({entry.value}) is broken: {cause}"
        ) from error
    return adapter
