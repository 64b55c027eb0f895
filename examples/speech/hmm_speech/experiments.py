"""The report's test strings, and the baseline recognisers that it compares with."""

from collections.abc import Callable
from itertools import groupby
from pathlib import PurePath

import numpy as np
from scipy.stats import binomtest

from hmm_speech.augmentation import make_noise
from hmm_speech.features import MARGIN, RATE, Floats
from hmm_speech.training import make_left_to_right, segment_uniformly
from hmm_speech.utterances import utterance
from hmmapps import Metrics, Recording, lazy_imports
from hmmcore import Gaussian, fit

with lazy_imports():
    from hmmlearn import hmm

WORDS_PER_STRING = 5
PAUSES = 0.05, 0.5  # seconds, from and to
NOISE_DB = 20  # under the words' mean power
BASELINE_STATES, BASELINE_ITERATIONS = 8, 10

WordModel = Callable[[Floats], float]
"""A function that returns the log-likelihood of frames."""


def get_speaker(recording: Recording) -> str:
    return PurePath(recording.name).name.split("_")[1]


def get_words(recording: Recording) -> list[str]:
    return list(recording.transcript or ())


def make_strings(
    recordings: list[Recording], seed: int, *, paused: bool = True, noisy: bool = False
) -> list[Recording]:
    """Join each speaker's recordings into strings, in random order, using each once."""
    rng = np.random.default_rng(seed)
    shuffled = sorted((recordings[k] for k in rng.permutation(len(recordings))), key=get_speaker)
    joined = []
    for name, group in groupby(shuffled, get_speaker):
        own = list(group)
        for parts in (own[k : k + WORDS_PER_STRING] for k in range(0, len(own), WORDS_PER_STRING)):
            gaps = (rng.uniform(*PAUSES, len(parts)) * RATE * paused).astype(int)
            sounds = [part.extra for part in parts]
            sound = np.concatenate([np.pad(x, (0, n)) for x, n in zip(sounds, gaps, strict=True)])
            level = np.concatenate(sounds).std() / 10 ** (NOISE_DB / 20)
            sound += make_noise(len(sound), rng) * level * noisy
            said = [word for part in parts for word in get_words(part)]
            joined.append(utterance(sound, RATE, said, f"{name} says {' '.join(said)}"))
    return joined


def score_isolated_words(
    learn: Callable[[list[Floats]], WordModel], train: list[Recording], test: list[Recording]
) -> Metrics:
    """Score isolated-word recognition: each recording gets the word with the likeliest model."""
    models = {
        word: learn([recording.observations[:-MARGIN] for recording in group])
        for (word,), group in groupby(sorted(train, key=get_words), get_words)
    }
    right = []
    for recording in test:
        scores = {word: model(recording.observations[:-MARGIN]) for word, model in models.items()}
        right.append(get_words(recording) == [max(scores, key=scores.__getitem__)])
    return score_accuracy(right)


def score_accuracy(right: list[bool]) -> Metrics:
    """Return the accuracy, with an exact (Clopper-Pearson) interval."""
    interval = binomtest(sum(right), len(right)).proportion_ci()
    return {"accuracy": np.mean(right), "accuracy_interval": list(interval)}


def fit_textbook_word(x: list[Floats]) -> WordModel:
    initial = fit(
        x, Gaussian, labels=segment_uniformly(x, BASELINE_STATES), covariance="diagonal"
    ).model
    return (
        make_left_to_right(initial.emissions)
        .fit(x, max_iter=BASELINE_ITERATIONS)
        .model.log_likelihood
    )


def fit_hmmlearn_word(x: list[Floats]) -> WordModel:
    model = hmm.GaussianHMM(BASELINE_STATES, n_iter=BASELINE_ITERATIONS, random_state=0)
    model.fit(np.concatenate(x), [len(frames) for frames in x])
    return lambda frames: float(model.score(frames))
