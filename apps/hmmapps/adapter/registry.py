"""Finds the installed adapters through their entry points."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from hmmapps.adapter.contract import ADAPTER_GROUP
from hmmapps.adapter.options import VERB_HOOKS, get_options
from hmmapps.adapter.verbs import Adapter
from hmmapps.errors import BadInputError


class BrokenAdapterError(BadInputError):
    """An installed adapter cannot be used."""


def find_adapters() -> dict[str, EntryPoint]:
    return find_entry_points(ADAPTER_GROUP)


def find_entry_points(group: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group=group), key=lambda e: e.name)}


def load_adapter(entry: EntryPoint) -> Adapter[Any, Any, Any]:
    """Import an adapter and validate it, or raise `BrokenAdapterError`."""
    try:
        adapter = entry.load()
        if not isinstance(adapter, Adapter):
            raise TypeError("it is not an instance of hmmapps.Adapter")
        if adapter.name != entry.name or not adapter.summary:
            raise ValueError(f"it needs a summary, and the name {entry.name!r}")
        for verb in VERB_HOOKS:
            get_options(adapter.hooks(verb))
    except (Exception, SystemExit) as error:  # third-party code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise BrokenAdapterError(
            f"the app {entry.name} ({entry.value}) is broken: {cause}"
        ) from error
    return adapter
