"""`hmm inspect`: what a model file holds, whichever app wrote it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hmmapps.adapter import registry
from hmmapps.adapter.contract import Adapter
from hmmapps.console.messages import say
from hmmapps.console.printing import format_metrics
from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import kind_of
from hmmapps.io.outputs import check_destinations
from hmmapps.io.sources import PathLike

if TYPE_CHECKING:
    from hmmcore import HMM

MOST_VALUES_SHOWN = 12


def inspect_model_file(path: PathLike, plot: PathLike | None = None) -> str:
    """Describe the file. With `plot`, also draw the state graph of the first HMM in it."""
    check_destinations([plot], [Path(path)])
    kind, content = _kind_and_content(path)
    if plot is not None:
        from hmmapps.diagrams import plot_state_graph

        models = dict(_models_in(content, "content"))
        if not models:
            raise BadInputError(f"{path}: a {kind} model has no state graph; leave out --plot")
        place, model = next(iter(models.items()))
        plot_state_graph(model, plot)
        if len(models) > 1:
            say(f"drew {printable(place)}, the first of the file's {len(models)} HMMs")
    return format_metrics({"kind": kind, "content": _outline(content)})


def _kind_and_content(path: PathLike) -> tuple[str, Any]:
    from hmmcore import ModelFileError, read_archive

    try:
        kind = kind_of(path)
    except ModelFileError:
        for adapter in _usable(registry.installed().values()):
            if adapter.has_own_format(path):
                return adapter.name, adapter.pack(adapter.load(path))
        raise
    for adapter in _usable(entry for entry in registry.installed().values() if entry.name == kind):
        adapter.import_families()
    return kind, read_archive(path, kind)


def _usable(entries: Iterable[EntryPoint]) -> Iterator[Adapter[Any, Any, Any]]:
    """A broken app is passed over, since the file may need nothing of it."""
    for entry in entries:
        with suppress(registry.BrokenAdapterError):
            yield registry.load_adapter(entry)


def _models_in(value: Any, place: str) -> Iterator[tuple[str, "HMM"]]:
    from hmmcore import HMM

    if isinstance(value, HMM):
        yield place, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _models_in(inner, f"{place}/{name}")


def _outline(value: Any) -> Any:
    import numpy as np

    from hmmcore import HMM

    if isinstance(value, HMM):
        return _outline_of_hmm(value)
    if isinstance(value, np.ndarray):
        if value.ndim <= 1 and value.size <= MOST_VALUES_SHOWN:
            return value.tolist()
        return f"{' x '.join(map(str, value.shape))} {value.dtype}"
    if isinstance(value, dict | list) and len(value) > MOST_VALUES_SHOWN:
        return f"{len(value)} entries"
    if isinstance(value, dict):
        return {name: _outline(inner) for name, inner in value.items()}
    if isinstance(value, list) and not all(isinstance(v, str | int | float) for v in value):
        return {str(index): _outline(inner) for index, inner in enumerate(value)}
    return value


def _outline_of_hmm(model: "HMM") -> dict[str, Any]:
    names = [str(name) for name in model.states or range(model.n_states)]
    outline: dict[str, Any] = {
        "states": f"{model.n_states}: {' '.join(names)}",
        "emissions": repr(model.emissions),
    }
    if model.n_states <= MOST_VALUES_SHOWN:
        outline["start"] = model.start
        rows = model.mean_moves().toarray()
        outline["transitions"] = dict(zip(names, rows, strict=True))
    if hasattr(kind := model.transitions, "parameters"):
        outline[f"{type(kind).__name__} transitions"] = _outline(kind.parameters())
    return outline
