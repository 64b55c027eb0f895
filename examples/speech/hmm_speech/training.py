"""A left-to-right model for each word, and the loop that joins them with silence."""

from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from hmm_speech import SILENCE
from hmm_speech.features import Floats
from hmm_speech.surroundings import examples
from hmmapps import BadInputError, Labeller, Recording, track
from hmmcore import HMM, Emissions, GaussianMixture, Prior, fit

MOST_STATES = 500
MOST_COMPONENTS = 64
SILENT_STATES = 3
PRIOR = Prior(transitions=0.1, emissions=3)
ROUNDS = 8
WORD_COST = 60  # nats for each word begun, without which clicks and breaths become words
PAUSE = 0.1  # the odds that silence follows a word's last frame


def word_loop(recordings: list[Recording], states: int, components: int, seed: int) -> Labeller:
    _check(recordings, states, components)
    pieces: dict[str, list[Floats]] = defaultdict(list)
    for label, frames in examples(recordings, np.random.default_rng(seed)):
        pieces[label].append(frames)
    start_with = partial(
        fit,
        family=GaussianMixture,
        n_components=components,
        covariance="diagonal",
        prior=PRIOR,
        restarts=1,
        seed=seed,
    )
    models = {
        SILENCE: start_with(pieces.pop(SILENCE), n_states=SILENT_STATES, max_iter=ROUNDS).model
    }
    for word, x in track(sorted(pieces.items()), "fitting words", len(pieces)):
        if max(map(len, x)) < states:
            raise BadInputError(f"no recording of {word!r} lasts {states} frames; lower --states")
        rough = start_with(x, labels=even_slices(x, states), n_states=states, max_iter=3).model
        models[word] = left_to_right(rough.emissions).fit(x, prior=PRIOR, max_iter=ROUNDS).model
    return _joined(models, states)


def even_slices(x: list[Floats], states: int) -> list[NDArray[np.int64]]:
    """A first guess at each frame's state."""
    return [np.arange(len(frames)) * states // len(frames) for frames in x]


def left_to_right(emissions: Emissions) -> HMM:
    forward = np.eye(n := emissions.n_states) + np.eye(n, k=1)
    return HMM(np.eye(n)[0], forward / forward.sum(axis=1, keepdims=True), emissions)


def _check(recordings: list[Recording], states: int, components: int) -> None:
    if not recordings:
        raise BadInputError("the input has no recordings to learn from")
    for recording in recordings:
        if len(recording.transcript or ()) != 1:
            raise recording.error("to learn from it, name it after its one word, as in 7_ann.wav")
        if not recording.extra.any():
            raise recording.error("it is silent, so there is no word to learn")
    words = len({tuple(recording.transcript or ()) for recording in recordings})
    if states < 2 or states * words > MOST_STATES:
        raise BadInputError(f"each of {words} words may have 2 to {MOST_STATES // words} states")
    if not 1 <= components <= MOST_COMPONENTS:
        raise BadInputError(f"--components must be from 1 to {MOST_COMPONENTS}")


def _joined(models: dict[str, HMM], states: int) -> Labeller:
    """Silence comes first. It, or the end of a word, leads to the beginning of any word."""
    labels = [label for label, model in models.items() for _ in range(model.n_states)]
    silent, firsts = np.arange(SILENT_STATES), np.arange(SILENT_STATES, len(labels), states)
    lasts = firsts + states - 1
    moves = block_diag(*(np.asarray(model.transitions) for model in models.values()))
    moves[np.ix_(lasts, silent)] = PAUSE
    moves[np.ix_([*silent, *lasts], firsts)] = np.exp(-WORD_COST)
    start = np.zeros(len(labels))
    start[silent], start[firsts] = 1, np.exp(-WORD_COST)
    weights, means, covariances = (
        np.concatenate([getattr(model.emissions, part) for model in models.values()])
        for part in ("weights", "means", "covariances")
    )
    emissions = GaussianMixture(weights, means, covariances)
    loop = HMM(start / start.sum(), moves / moves.sum(axis=1, keepdims=True), emissions)
    return Labeller(loop, labels, firsts.tolist())
