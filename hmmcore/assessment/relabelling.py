"""Undoing label switching: ordering a model's states like another model's, or like labels."""

from typing import Any

import numpy as np

from hmmcore.arrays import Array, Ints
from hmmcore.data.labels import attach_labels_and_weights, pack_labels
from hmmcore.data.sequences import Sequences, pack
from hmmcore.data.symbols import find_distinct
from hmmcore.errors import InputError
from hmmcore.inference.model import Family, Kind
from hmmcore.learning.problem import resolve_states
from hmmcore.models.hmm import HMM, Observations

_SAMPLE_STEPS = 10_000


def align(
    model: HMM[Family, Kind],
    reference: Any,
    x: "Observations | None" = None,
    *,
    inputs: "Observations | None" = None,
    times: "Observations | None" = None,
) -> HMM[Family, Kind]:
    """Undo label switching: reorder a model's states to agree with a reference on most steps.

    Args:
        model: The model to reorder.
        reference: Another model, or a label for each step of `x`.
        x: The observations to compare on. By default, a sample from the reference model.
        inputs: The covariates, if either model takes any.
        times: The time of each step of `x`, if either model runs in continuous time.

    Returns:
        The reordered model. States without a partner come last. If both have the same number of
        states, they take the reference's names.
    """
    check_model("model", model)
    if hasattr(reference, "model"):
        check_model("reference", reference)
    if isinstance(reference, HMM):
        if x is None:
            if reference.takes_times or model.takes_times:
                raise InputError("to align models in continuous time, give `x` and `times` too")
            x, inputs = _sample(reference, inputs)
        target, names = _smooth(reference, x, inputs, times), reference.states
    elif x is None:
        raise InputError("to align with labels, give the observations `x` too")
    else:
        batch = pack(x, "x", model.feature_names)
        given = pack_labels(reference, batch)
        if all(name == -1 for name in find_distinct(given, "labels")):
            raise InputError("reference has no step whose label is known")
        n, found = resolve_states(None, None, given)
        names = None if found is None else tuple(found)
        labels = attach_labels_and_weights(batch, reference, None, n, names).labels
        target = np.asarray(labels)[:, None] == np.arange(n)
    reordered = model.reordered(match_states(_smooth(model, x, inputs, times).T @ target))
    is_paired = names is not None and len(names) == model.n_states
    transitions: Any = reordered.chain.part
    states = names if is_paired else reordered.states
    columns = (model.feature_names, model.input_names)
    slopes = (reordered.start_slopes, reordered.start_origin)
    return HMM(reordered.start, transitions, reordered.emissions, states, *columns, *slopes)


def _sample(reference: HMM, inputs: Any) -> tuple[Sequences, Sequences | None]:
    """Draw a sequence, and return it and its covariates with the names of their columns."""
    steps = _SAMPLE_STEPS
    if inputs is not None:
        packed = pack(inputs, "inputs")
        steps = len(packed.values)
        inputs = Sequences(packed.values, [steps], packed.feature_names)
    x = reference.sample(steps, 0, inputs=_select_inputs(reference, inputs)).observations
    return Sequences(x, [steps], reference.feature_names), inputs


def match_states(overlap: Array) -> Ints:
    """Return the row assigned to each column, for the largest total overlap, and then the rest."""
    from scipy.optimize import linear_sum_assignment

    paired = linear_sum_assignment(overlap.T, maximize=True)[1]
    return np.append(paired, np.setdiff1d(np.arange(len(overlap)), paired, assume_unique=True))


def _smooth(model: HMM, x: Any, inputs: Any, times: Any) -> Array:
    times = times if model.takes_times else None
    return pack(model.smooth(x, inputs=_select_inputs(model, inputs), times=times)).values


def _select_inputs(model: HMM, inputs: Any) -> Any:
    return inputs if model.n_inputs else None


def check_model(name: str, given: object) -> None:
    if not isinstance(given, HMM):
        raise InputError(f"{name} is a {type(given).__name__}, not an HMM; a fit has it as .model")
