"""Trains a `Labeller` on recordings that are fully labelled, partly labelled or unlabelled."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hmmapps.console.messages import say
from hmmapps.console.progress import track
from hmmapps.errors import BadInputError
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Recording, Segment, find_segments
from hmmcore import HMM, Fit, Prior
from hmmcore.arrays import Floats, Ints

Fitter = Callable[..., Fit]
"""`hmmcore.fit`, with the family and its options filled in."""

PSEUDOCOUNT = 0.1  # keeps unseen starts and transitions possible
PRIOR = Prior(start=PSEUDOCOUNT, transitions=PSEUDOCOUNT, emissions=1)
UNKNOWN = -1
MAX_STATES = 500


def train_labeller(
    recordings: Sequence[Recording],
    fit: Fitter,
    states: int | None,
    n_states: int = 2,
    states_per_label: int = 1,
    left_to_right: bool = False,
    use_unlabelled: bool = True,
) -> Labeller:
    """Train a `Labeller`. The user's `states`, if given, overrides the default number of states."""
    names = {label for recording in recordings for label in recording.step_labels()} - {None}
    if states is None:
        states = states_per_label if names else n_states
    steps = sum(len(recording.observations) for recording in recordings)
    announce_fit(range(states, states + 1), len(names), steps)
    if names:
        return _fit_supervised(recordings, fit, states, left_to_right, use_unlabelled)
    x = [np.asarray(recording.observations) for recording in recordings]
    return Labeller.from_model(fit(x, n_states=states, prior=PRIOR).model)


def check_states(counts: range, n_labels: int) -> None:
    """Refuse too few or too many states. With labels, `counts` are the numbers for each."""
    for count in counts[0], counts[-1]:
        if not 1 <= (total := count * max(n_labels, 1)) <= MAX_STATES:
            cause = f"{n_labels} labels make {total} states" if n_labels else f"--states is {total}"
            raise BadInputError(f"{cause}, but a model has from 1 to {MAX_STATES}")


def announce_fit(counts: range, n_labels: int, steps: int) -> None:
    check_states(counts, n_labels)
    total = " to ".join(dict.fromkeys(str(counts[k] * max(n_labels, 1)) for k in (0, -1)))
    states = "1 state" if total == "1" else f"{total} states"
    say(f"fitting {states} to {steps:,} steps, {'with' if n_labels else 'without'} labels")


def _fit_supervised(
    recordings: Sequence[Recording],
    fit: Fitter,
    size: int,
    left_to_right: bool,
    use_unlabelled: bool,
) -> Labeller:
    """Align each label's steps to its `size` states, then estimate the HMM by counting.

    If some steps have no label, Baum-Welch continues from that estimate.
    """
    x = [np.asarray(recording.observations) for recording in recordings]
    runs: dict[str, list[tuple[int, Segment]]] = defaultdict(list)
    for number, recording in enumerate(recordings):
        for run in find_segments(recording.step_labels()):
            runs[run.label].append((number, run))
    names = sorted(runs)
    known = [np.full(len(values), UNKNOWN) for values in x]
    for index, label in enumerate(track(names, "fitting labels", len(names))):
        sequences = [x[number][run.start : run.end] for number, run in runs[label]]
        if left_to_right and max(map(len, sequences)) < size:
            raise BadInputError(f"no run of {label!r} has a step for each of its {size} states")
        paths = _align_to_states(sequences, fit, size, left_to_right)
        for (number, run), path in zip(runs[label], paths, strict=True):
            known[number][run.start : run.end] = index * size + path

    states = names if size == 1 else [f"{name}/{k + 1}" for name in names for k in range(size)]
    steps, labels = np.concatenate(x), np.concatenate(known)
    is_known = labels != UNKNOWN
    counted = fit(steps[is_known], labels=labels[is_known], n_states=len(states), prior=PRIOR)
    is_isolated = [recording.labels is None for recording in recordings]
    start, transitions = _estimate_transitions(
        known, is_isolated, len(states), size if left_to_right else 1
    )
    model = HMM(start, transitions, counted.model.emissions, states)
    if not is_known.all():
        frozen = [] if use_unlabelled else ["emissions"]
        # Left to right, a run that is cut short has no possible path.
        constraints = None if left_to_right else known
        model = model.fit(x, labels=constraints, prior=PRIOR, frozen=frozen).model
    firsts = range(0, len(states), size) if left_to_right and size > 1 else ()
    return Labeller(model, [name for name in names for _ in range(size)], list(firsts))


def _align_to_states(
    sequences: list[Any], fit: Fitter, size: int, left_to_right: bool
) -> list[Ints]:
    """Fit a small HMM to one label's segments, and return their Viterbi paths."""
    flat_start = [np.arange(len(sequence)) * size // len(sequence) for sequence in sequences]
    if size == 1:
        return flat_start
    if left_to_right:
        emissions = fit(sequences, labels=flat_start, n_states=size, prior=PRIOR).model.emissions
        allowed = np.eye(size) + np.eye(size, k=1)
        model = HMM(np.eye(size)[0], allowed / allowed.sum(axis=1, keepdims=True), emissions)
        model = model.fit(sequences, prior=PRIOR, max_iter=20).model
    else:
        model = fit(sequences, n_states=size, prior=PRIOR).model
    return list(model.viterbi(sequences).states)


def _estimate_transitions(
    known: list[Ints], is_isolated: list[bool], n: int, length: int
) -> tuple[Floats, Floats]:
    """Estimate the start probabilities and the transition matrix from smoothed counts.

    The `n` states form chains of `length`, each entered only at its first state. An isolated
    recording has one label from end to end, and counts as followed by every label equally.
    """
    position = np.arange(n) % length
    is_first, is_last = position == 0, position == length - 1
    allowed = np.eye(n, dtype=bool) | np.eye(n, k=1, dtype=bool) | np.outer(is_last, is_first)
    start, counts = np.full(n, PSEUDOCOUNT), np.full((n, n), PSEUDOCOUNT)
    for path, isolated in zip(known, is_isolated, strict=True):
        both = (path[:-1] != UNKNOWN) & (path[1:] != UNKNOWN)
        np.add.at(counts, (path[:-1][both], path[1:][both]), 1)
        if path[0] != UNKNOWN:
            start[path[0]] += 1
            if isolated:
                counts[path[-1] - position[path[-1]] + length - 1, is_first] += 1 / is_first.sum()
    start, counts = start * is_first, counts * allowed
    return start / start.sum(), counts / counts.sum(axis=1, keepdims=True)
