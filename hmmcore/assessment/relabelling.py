"""Label switching: giving a model's states the order of another model's, or of known labels."""

from typing import Any

import numpy as np

from hmmcore.arrays import Array, Ints
from hmmcore.data.labels import packed_labels, with_labels_and_weights
from hmmcore.data.sequences import pack
from hmmcore.data.symbols import distinct_values
from hmmcore.errors import InputError
from hmmcore.learning.problem import named_states
from hmmcore.models.hmm import HMM

_SAMPLE_STEPS = 10_000


def align(model: HMM, reference: Any, x: Any = None, *, inputs: Any = None) -> HMM:
    """`model` with its states in the order that agrees with `reference` on most steps of `x`.

    `reference` is a model, or a label for each step. Without `x`, a sample of the reference
    serves. States take the reference's names if they pair off; any left over come last.
    """
    require_model("model", model)
    if hasattr(reference, "model"):
        require_model("reference", reference)
    if isinstance(reference, HMM):
        if x is None:
            inputs = None if inputs is None else pack(inputs, "inputs").values
            steps = _SAMPLE_STEPS if inputs is None else len(inputs)
            x = reference.sample(steps, 0, inputs=_taken(reference, inputs)).observations
        theirs, names = _smoothed(reference, x, inputs), reference.states
    elif x is None:
        raise InputError("to align with labels, give the observations `x` too")
    else:
        batch = pack(x)
        given = packed_labels(reference, batch)
        if all(name == -1 for name in distinct_values(given, "labels")):
            raise InputError("reference has no step whose label is known")
        n, found = named_states(None, None, given)
        names = None if found is None else tuple(found)
        labels = with_labels_and_weights(batch, reference, None, n, names).labels
        theirs = np.asarray(labels)[:, None] == np.arange(n)
    moved = model.reordered(best_order(_smoothed(model, x, inputs).T @ theirs))
    is_paired = names is not None and len(names) == model.n_states
    return HMM(moved.start, moved.chain.part, moved.emissions, names if is_paired else moved.states)


def best_order(overlap: Array) -> Ints:
    """The rows in the order of the columns that they pair off with best, and then the rest."""
    from scipy.optimize import linear_sum_assignment

    paired = linear_sum_assignment(overlap.T, maximize=True)[1]
    return np.append(paired, np.setdiff1d(np.arange(len(overlap)), paired, assume_unique=True))


def _smoothed(model: HMM, x: Any, inputs: Any) -> Array:
    return pack(model.smooth(x, inputs=_taken(model, inputs))).values


def _taken(model: HMM, inputs: Any) -> Any:
    return inputs if model.n_inputs else None


def require_model(name: str, given: object) -> None:
    if not isinstance(given, HMM):
        raise InputError(f"{name} is a {type(given).__name__}, not an HMM; a fit has it as .model")
