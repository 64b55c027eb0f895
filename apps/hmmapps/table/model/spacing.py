"""Chooses whether rows at uneven times are equal steps, or observations in continuous time."""

from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say
from hmmapps.table.data.order import are_even
from hmmapps.table.data.steps import UNKNOWN, Steps
from hmmapps.table.model.evidence import COMPARED_ROWS, QUICK
from hmmapps.table.model.fitting import TRACE, Fitter, to_continuous_time
from hmmcore import HMM


def choose_spacing(fitter: Fitter, steps: Steps, n_states: int) -> Steps:
    """Return the steps with their times, or without them if they are to count as equal."""
    plan = fitter.plan
    if steps.times is None:
        return steps
    obstacle = _find_obstacle(fitter, steps, n_states)
    if plan.spacing == "continuous":
        if obstacle:
            raise BadInputError(f"the model cannot run in continuous time, since {obstacle}")
        return steps
    if are_even(steps.intervals) or n_states == 1:
        return replace(steps, times=None)
    if obstacle:
        is_continuous, reason = False, f"since {obstacle}"
    elif plan.is_restricted or fitter.columns.observed is not None:
        is_continuous, reason = True, "as usual in a multi-state model"
    else:
        gain = _measure_bic_gain(*fitter.simplify(steps.sample(COMPARED_ROWS)), n_states)
        is_continuous, reason = gain > 0, f"with a BIC lower by {abs(gain):.1f}"
    if is_continuous:
        say(f"the times are uneven: chose continuous time, {reason}; see --spacing")
        return steps
    say(f"the times are uneven, but the rows count as equal steps, {reason}; see --spacing")
    return replace(steps, times=None)


def _find_obstacle(fitter: Fitter, steps: Steps, n_states: int) -> str | None:
    if fitter.names and n_states > len(fitter.names):
        return "a label has several states"
    if steps.labels is not None:
        ends = steps.lengths.cumsum()
        before, after = (
            np.delete(steps.labels, ends - 1),
            np.delete(steps.labels, ends - steps.lengths),
        )
        changes = (before != after) & (before != UNKNOWN) & (after != UNKNOWN)
        if (changes & (steps.intervals == 0)).any():
            return "rows at the same time have different labels"
    return None


def _measure_bic_gain(fitter: Fitter, steps: Steps, n_states: int) -> float:
    """How much lower the BIC is in continuous time. Both fits start from the same states."""
    plain = fitter.fit(replace(steps, times=None), n_states, prior=TRACE, **QUICK)
    model = plain.model
    rates = to_continuous_time(model.transitions, steps, [])
    timed = HMM(model.start, rates, model.emissions, model.states).fit(
        prior=TRACE, tol=QUICK["tol"], max_iter=QUICK["max_iter"], **steps.arguments
    )
    return plain.bic - timed.bic
