"""A left-to-right model for each word, and the loop that joins them with silence."""

from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from hmm_speech.augmentation import generate_examples
from hmm_speech.features import Floats
from hmm_speech.utterances import SILENCE
from hmmapps import BadInputError, Labeller, Recording, track
from hmmcore import HMM, Emissions, GaussianMixture, Prior, fit

MAX_STATES = 500
MAX_COMPONENTS = 64
SILENCE_STATES = 3
PRIOR = Prior(transitions=0.1, emissions=3)
ITERATIONS = 8
INSERTION_PENALTY = 60  # in nats; without it, clicks and breaths become words
PAUSE = 0.1  # the odds that silence follows a word's last frame


def train_word_loop(
    recordings: list[Recording], states: int, components: int, seed: int
) -> Labeller:
    _check(recordings, states, components)
    examples: dict[str, list[Floats]] = defaultdict(list)
    for label, frames in generate_examples(recordings, np.random.default_rng(seed)):
        examples[label].append(frames)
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
        SILENCE: start_with(
            examples.pop(SILENCE), n_states=SILENCE_STATES, max_iter=ITERATIONS
        ).model
    }
    for word, x in track(sorted(examples.items()), "fitting words", len(examples)):
        if max(map(len, x)) < states:
            raise BadInputError(f"no recording of {word!r} lasts {states} frames; lower --states")
        initial = start_with(
            x, labels=segment_uniformly(x, states), n_states=states, max_iter=3
        ).model
        models[word] = (
            make_left_to_right(initial.emissions).fit(x, prior=PRIOR, max_iter=ITERATIONS).model
        )
    return _join_in_loop(models, states)


def segment_uniformly(x: list[Floats], states: int) -> list[NDArray[np.int64]]:
    """Give each state an equal run of frames, as the initial alignment."""
    return [np.arange(len(frames)) * states // len(frames) for frames in x]


def make_left_to_right(emissions: Emissions) -> HMM:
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
    if states < 2 or states * words > MAX_STATES:
        raise BadInputError(f"each of {words} words may have 2 to {MAX_STATES // words} states")
    if not 1 <= components <= MAX_COMPONENTS:
        raise BadInputError(f"--components must be from 1 to {MAX_COMPONENTS}")


def _join_in_loop(models: dict[str, HMM], states: int) -> Labeller:
    """Join the models, silence first. Silence or the end of a word can lead to any word."""
    labels = [label for label, model in models.items() for _ in range(model.n_states)]
    silence, firsts = np.arange(SILENCE_STATES), np.arange(SILENCE_STATES, len(labels), states)
    lasts = firsts + states - 1
    matrix = block_diag(*(np.asarray(model.transitions) for model in models.values()))
    matrix[np.ix_(lasts, silence)] = PAUSE
    matrix[np.ix_([*silence, *lasts], firsts)] = np.exp(-INSERTION_PENALTY)
    start = np.zeros(len(labels))
    start[silence], start[firsts] = 1, np.exp(-INSERTION_PENALTY)
    weights, means, covariances = (
        np.concatenate([getattr(model.emissions, part) for model in models.values()])
        for part in ("weights", "means", "covariances")
    )
    emissions = GaussianMixture(weights, means, covariances)
    loop = HMM(start / start.sum(), matrix / matrix.sum(axis=1, keepdims=True), emissions)
    return Labeller(loop, labels, firsts.tolist())
