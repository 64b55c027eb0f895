"""`hmm inspect`: summarises a model file, whichever app wrote it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import EntryPoint
from itertools import islice
from pathlib import Path
from typing import Any

from hmmapps.adapter import registry
from hmmapps.adapter.verbs import Adapter
from hmmapps.console.messages import say
from hmmapps.console.printing import format_metrics
from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import ModelFile
from hmmapps.io.outputs import check_destinations
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import numpy as np

    import hmmcore
    from hmmapps import diagrams

MAX_VALUES_SHOWN, MAX_HMMS_SHOWN = 12, 3


def inspect_model_file(path: PathLike, plot: PathLike | None = None) -> str:
    """Describe the file. With `plot`, also draw the state graph of the first HMM in it."""
    check_destinations([plot], [Path(path)])
    kind, adapter, content = _open(file := ModelFile.find(path))
    models = dict(_find_hmms(content, "content"))
    if plot is not None:
        if not models:
            raise BadInputError(f"{path}: a {kind} model has no state graph; leave out --plot")
        location, model = next(iter(models.items()))
        diagrams.plot_state_graph(model, plot)
        if len(models) > 1:
            say(f"drew {location}, the first of the file's {len(models)} HMMs")
    if adapter and adapter.implements("describe_model"):
        return f"{format_metrics({'kind': kind})}\n\n{adapter.describe_model(adapter.load(file))}"
    if adapter and adapter.implements("summarise_model"):
        facts = adapter.summarise_model(adapter.load(file))
    else:
        facts = {"content": _summarise(content)}
    blocks = [format_metrics({"kind": kind, **facts})]
    for location, model in islice(models.items(), MAX_HMMS_SHOWN):
        blocks.append(f"{printable(location)}: " * (len(models) > 1) + str(model.summary()))
    return "\n\n".join(blocks)


def _open(file: ModelFile) -> tuple[str, Adapter[Any, Any, Any] | None, Any]:
    """Return the file's kind, its app if that is installed, and its content."""
    entries = registry.find_adapters().values()
    try:
        kind = file.read_kind()
    except hmmcore.ModelFileError:
        for adapter in _load_working_adapters(entries):
            if adapter.has_own_format(file):
                return adapter.name, adapter, adapter.pack(adapter.load(file))
        raise
    owner = next(_load_working_adapters(entry for entry in entries if entry.name == kind), None)
    if owner:
        owner.import_families()
    return kind, owner, file.read_content(kind)


def _load_working_adapters(entries: Iterable[EntryPoint]) -> Iterator[Adapter[Any, Any, Any]]:
    """Skip broken apps, since the file may not need them."""
    for entry in entries:
        with suppress(registry.BrokenAdapterError):
            yield registry.load_adapter(entry)


def _find_hmms(value: Any, location: str) -> Iterator[tuple[str, hmmcore.HMM]]:
    """Yield each HMM in nested dicts and lists, with its location, such as `content/parts/0`."""
    if isinstance(value, hmmcore.HMM):
        yield location, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _find_hmms(inner, f"{location}/{name}")


def _summarise(value: Any) -> Any:
    """Replace large arrays and collections by their sizes."""
    if isinstance(value, hmmcore.HMM):
        return repr(value)
    if isinstance(value, np.ndarray):
        if value.ndim <= 1 and value.size <= MAX_VALUES_SHOWN:
            return value.tolist()
        if value.ndim == 2 and max(value.shape) <= MAX_VALUES_SHOWN:
            return {f"row {index}": row.tolist() for index, row in enumerate(value)}
        return f"{' x '.join(map(str, value.shape))} numbers"
    if isinstance(value, dict | list) and len(value) > MAX_VALUES_SHOWN:
        return f"{len(value)} entries"
    if isinstance(value, dict):
        return {name: _summarise(inner) for name, inner in value.items()}
    if isinstance(value, list) and not all(isinstance(v, str | int | float) for v in value):
        return {str(index): _summarise(inner) for index, inner in enumerate(value)}
    return value
