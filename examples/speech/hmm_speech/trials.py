"""FSDD's recordings alone and in strings, and the plainer recognisers that the report compares."""

from collections.abc import Callable
from itertools import groupby
from pathlib import PurePath

import numpy as np
from scipy.stats import binomtest

from hmm_speech import utterance
from hmm_speech.features import MARGIN, RATE, Floats
from hmm_speech.surroundings import noise
from hmm_speech.training import even_slices, left_to_right
from hmmapps import Metrics, Recording
from hmmcore import Gaussian, fit

STRING = 5  # words
PAUSES = 0.05, 0.5  # seconds, from and to
NOISE_DB = 20  # under the words' mean power
PLAIN_STATES, PLAIN_ROUNDS = 8, 10

WordModel = Callable[[Floats], float]
"""From frames to their log-likelihood."""


def speaker(recording: Recording) -> str:
    return PurePath(recording.name).name.split("_")[1]


def words(recording: Recording) -> list[str]:
    return list(recording.transcript or ())


def strings(
    recordings: list[Recording], seed: int, *, paused: bool = True, noisy: bool = False
) -> list[Recording]:
    """Each recording once, joined in random order with others of its speaker."""
    rng = np.random.default_rng(seed)
    shuffled = sorted((recordings[k] for k in rng.permutation(len(recordings))), key=speaker)
    joined = []
    for name, group in groupby(shuffled, speaker):
        own = list(group)
        for parts in (own[k : k + STRING] for k in range(0, len(own), STRING)):
            gaps = (rng.uniform(*PAUSES, len(parts)) * RATE * paused).astype(int)
            sounds = [part.extra for part in parts]
            sound = np.concatenate([np.pad(x, (0, n)) for x, n in zip(sounds, gaps, strict=True)])
            level = np.concatenate(sounds).std() / 10 ** (NOISE_DB / 20)
            sound += noise(len(sound), rng) * level * noisy
            said = [word for part in parts for word in words(part)]
            joined.append(utterance(sound, RATE, said, f"{name} says {' '.join(said)}"))
    return joined


def one_word_scores(
    learn: Callable[[list[Floats]], WordModel], train: list[Recording], test: list[Recording]
) -> Metrics:
    """Without a loop or silence: a recording is the word whose model finds it likeliest."""
    models = {
        word: learn([recording.observations[:-MARGIN] for recording in group])
        for (word,), group in groupby(sorted(train, key=words), words)
    }
    right = []
    for recording in test:
        scores = {word: model(recording.observations[:-MARGIN]) for word, model in models.items()}
        right.append(words(recording) == [max(scores, key=scores.__getitem__)])
    return share_right(right)


def share_right(right: list[bool]) -> Metrics:
    """With an exact (Clopper-Pearson) interval."""
    interval = binomtest(sum(right), len(right)).proportion_ci()
    return {"accuracy": np.mean(right), "accuracy_interval": list(interval)}


def textbook_word(x: list[Floats]) -> WordModel:
    rough = fit(x, Gaussian, labels=even_slices(x, PLAIN_STATES), covariance="diagonal").model
    return left_to_right(rough.emissions).fit(x, max_iter=PLAIN_ROUNDS).model.log_likelihood


def hmmlearn_word(x: list[Floats]) -> WordModel:
    from hmmlearn.hmm import GaussianHMM

    model = GaussianHMM(PLAIN_STATES, n_iter=PLAIN_ROUNDS, random_state=0)
    model.fit(np.concatenate(x), [len(frames) for frames in x])
    return lambda frames: float(model.score(frames))
