"""Undoing label switching: ordering a model's states like another model's, or like labels."""

from typing import Any

import numpy as np

from hmmcore.arrays import Array, Ints
from hmmcore.data.labels import attach_labels_and_weights, pack_labels
from hmmcore.data.sequences import pack
from hmmcore.data.symbols import find_distinct
from hmmcore.errors import InputError
from hmmcore.inference.model import Family, Kind
from hmmcore.learning.problem import resolve_states
from hmmcore.models.hmm import HMM

_SAMPLE_STEPS = 10_000


def align(
    model: HMM[Family, Kind], reference: Any, x: Any = None, *, inputs: Any = None
) -> HMM[Family, Kind]:
    """Undo label switching: reorder a model's states to agree with a reference on most steps.

    Args:
        model: The model to reorder.
        reference: Another model, or a label for each step of `x`.
        x: The observations to compare on. By default, a sample from the reference model.
        inputs: The covariates, if either model takes any.

    Returns:
        The reordered model. States without a partner come last. If both have the same number of
        states, they take the reference's names.
    """
    check_model("model", model)
    if hasattr(reference, "model"):
        check_model("reference", reference)
    if isinstance(reference, HMM):
        if x is None:
            inputs = None if inputs is None else pack(inputs, "inputs").values
            steps = _SAMPLE_STEPS if inputs is None else len(inputs)
            x = reference.sample(steps, 0, inputs=_select_inputs(reference, inputs)).observations
        target, names = _smooth(reference, x, inputs), reference.states
    elif x is None:
        raise InputError("to align with labels, give the observations `x` too")
    else:
        batch = pack(x)
        given = pack_labels(reference, batch)
        if all(name == -1 for name in find_distinct(given, "labels")):
            raise InputError("reference has no step whose label is known")
        n, found = resolve_states(None, None, given)
        names = None if found is None else tuple(found)
        labels = attach_labels_and_weights(batch, reference, None, n, names).labels
        target = np.asarray(labels)[:, None] == np.arange(n)
    reordered = model.reordered(match_states(_smooth(model, x, inputs).T @ target))
    is_paired = names is not None and len(names) == model.n_states
    transitions: Any = reordered.chain.part
    states = names if is_paired else reordered.states
    return HMM(reordered.start, transitions, reordered.emissions, states)


def match_states(overlap: Array) -> Ints:
    """Return the row assigned to each column, for the largest total overlap, and then the rest."""
    from scipy.optimize import linear_sum_assignment

    paired = linear_sum_assignment(overlap.T, maximize=True)[1]
    return np.append(paired, np.setdiff1d(np.arange(len(overlap)), paired, assume_unique=True))


def _smooth(model: HMM, x: Any, inputs: Any) -> Array:
    return pack(model.smooth(x, inputs=_select_inputs(model, inputs))).values


def _select_inputs(model: HMM, inputs: Any) -> Any:
    return inputs if model.n_inputs else None


def check_model(name: str, given: object) -> None:
    if not isinstance(given, HMM):
        raise InputError(f"{name} is a {type(given).__name__}, not an HMM; a fit has it as .model")
