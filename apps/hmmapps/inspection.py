"""`hmm inspect`: what a model file holds, whichever app wrote it."""

from typing import TYPE_CHECKING, Any

from hmmapps.model_files import kind_of
from hmmapps.printing import format_metrics
from hmmapps.sources import PathLike

if TYPE_CHECKING:
    from hmmcore import HMM

MOST_VALUES_SHOWN = 12


def describe_model_file(path: PathLike) -> str:
    from hmmcore import read_archive

    kind = kind_of(path)
    return format_metrics({"kind": kind, "content": _outline(read_archive(path, kind))})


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
        rows = model.chain.transitions.as_sparse().toarray()
        outline["transitions"] = dict(zip(names, rows, strict=True))
    return outline
