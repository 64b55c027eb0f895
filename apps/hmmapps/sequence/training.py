"""Fits a `Labeller` to recordings with labels, with some labels, or with none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps.console.messages import say
from hmmapps.console.progress import track
from hmmapps.errors import BadInputError
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Recording, Segment, segments_of
from hmmcore import HMM, Fit, Prior

Fitter = Callable[..., Fit]
"""`hmmcore.fit`, with the family and its options filled in."""
Ints = NDArray[np.int64]

PRIOR = Prior(start=0.1, transitions=0.1, emissions=1)  # what was never seen stays possible
UNKNOWN = -1
MOST_STATES = 500


def trained(
    recordings: Sequence[Recording],
    fit: Fitter,
    states: int | None,
    n_states: int = 2,
    states_per_label: int = 1,
    left_to_right: bool = False,
    use_unlabelled: bool = True,
) -> Labeller:
    """`states` is the user's choice, which stands for `n_states` or for `states_per_label`."""
    names = {label for recording in recordings for label in recording.step_labels()} - {None}
    if states is None:
        states = states_per_label if names else n_states
    if not 1 <= (total := states * max(len(names), 1)) <= MOST_STATES:
        cause = f"{len(names)} labels make {total} states" if names else f"--states is {total}"
        raise BadInputError(f"{cause}, but a model has from 1 to {MOST_STATES}")
    steps = sum(len(recording.observations) for recording in recordings)
    say(f"fitting {total} states to {steps:,} steps, {'with' if names else 'without'} labels")
    if not names:
        return without_labels(recordings, fit, states)
    return with_labels(recordings, fit, states, left_to_right, use_unlabelled)


def without_labels(recordings: Sequence[Recording], fit: Fitter, n_states: int) -> Labeller:
    x = [np.asarray(recording.observations) for recording in recordings]
    return Labeller.of(fit(x, n_states=n_states, prior=PRIOR).model)


def with_labels(
    recordings: Sequence[Recording],
    fit: Fitter,
    size: int,
    left_to_right: bool,
    use_unlabelled: bool,
) -> Labeller:
    """Each label's own model shares its steps among its `size` states. The rest is counting."""
    x = [np.asarray(recording.observations) for recording in recordings]
    runs: dict[str, list[tuple[int, Segment]]] = defaultdict(list)
    for number, recording in enumerate(recordings):
        for run in segments_of(recording.step_labels()):
            runs[run.label].append((number, run))
    names = sorted(runs)
    known = [np.full(len(values), UNKNOWN) for values in x]
    for index, label in enumerate(track(names, "fitting labels", len(names))):
        pieces = [x[number][run.start : run.end] for number, run in runs[label]]
        if left_to_right and max(map(len, pieces)) < size:
            raise BadInputError(f"no run of {label!r} has a step for each of its {size} states")
        paths = _aligned(pieces, fit, size, left_to_right)
        for (number, run), path in zip(runs[label], paths, strict=True):
            known[number][run.start : run.end] = index * size + path

    states = names if size == 1 else [f"{name}/{k + 1}" for name in names for k in range(size)]
    steps, labels = np.concatenate(x), np.concatenate(known)
    is_known = labels != UNKNOWN
    counted = fit(steps[is_known], labels=labels[is_known], n_states=len(states), prior=PRIOR)
    whole = [recording.labels is None for recording in recordings]
    start, transitions = _chain(known, whole, len(states), size if left_to_right else 1)
    model = HMM(start, transitions, counted.model.emissions, states)
    if not is_known.all():
        frozen = [] if use_unlabelled else ["emissions"]
        pins = None if left_to_right else known  # a run that is cut short has no possible path
        model = model.fit(x, labels=pins, prior=PRIOR, frozen=frozen).model
    firsts = range(0, len(states), size) if left_to_right and size > 1 else ()
    return Labeller(model, [name for name in names for _ in range(size)], list(firsts))


def _aligned(pieces: list[Any], fit: Fitter, size: int, left_to_right: bool) -> list[Ints]:
    """The state, within one label, of each step of that label's runs."""
    slices = [np.arange(len(piece)) * size // len(piece) for piece in pieces]
    if size == 1:
        return slices
    if left_to_right:
        emissions = fit(pieces, labels=slices, n_states=size, prior=PRIOR).model.emissions
        moves = np.eye(size) + np.eye(size, k=1)
        model = HMM(np.eye(size)[0], moves / moves.sum(axis=1, keepdims=True), emissions)
        model = model.fit(pieces, prior=PRIOR, max_iter=20).model
    else:
        model = fit(pieces, n_states=size, prior=PRIOR).model
    return list(model.viterbi(pieces).states)


def _chain(known: list[Ints], whole: list[bool], n: int, length: int) -> tuple[Any, Any]:
    """Start and transitions, for chains of `length` states that are entered only at their first.

    A recording that is `whole`, one label from end to end, may be followed by any other.
    """
    place = np.arange(n) % length
    is_first, is_last = place == 0, place == length - 1
    allowed = np.eye(n, dtype=bool) | np.eye(n, k=1, dtype=bool) | np.outer(is_last, is_first)
    start, moves = np.full(n, 0.1), np.full((n, n), 0.1)
    for path, is_whole in zip(known, whole, strict=True):
        both = (path[:-1] != UNKNOWN) & (path[1:] != UNKNOWN)
        np.add.at(moves, (path[:-1][both], path[1:][both]), 1)
        if path[0] != UNKNOWN:
            start[path[0]] += 1
            if is_whole:
                moves[path[-1] - place[path[-1]] + length - 1, is_first] += 1 / is_first.sum()
    start, moves = start * is_first, moves * allowed
    return start / start.sum(), moves / moves.sum(axis=1, keepdims=True)
