"""Data augmentation: puts isolated words beside other words or pauses, and adds noise."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from hmm_speech.features import FRAME, RATE, Floats, compute_features
from hmm_speech.utterances import SILENCE
from hmmapps import Recording

COPIES = 3
QUIET = 40  # dB under a word's peak: such edges count as silence
NOISE_ALONE = 20  # one sound without a word for this many recordings


def generate_examples(
    recordings: list[Recording], rng: np.random.Generator
) -> Iterator[tuple[str, Floats]]:
    """Yield labelled frames of words and silence, from the recordings and augmented copies."""
    sounds = [_pad_to_whole_frames(r.extra / np.abs(r.extra).max()) for r in recordings]
    for number, (recording, sound) in enumerate(zip(recordings, sounds, strict=True)):
        (word,) = recording.transcript or ()
        power = sound.reshape(-1, FRAME).var(axis=1)
        loud = np.flatnonzero(power >= power.max() / 10 ** (QUIET / 10))
        begin, end = loud[0], loud[-1] + 1
        yield word, recording.observations[begin:end]
        yield SILENCE, recording.observations[end:]
        for _ in range(COPIES):
            before, after = _draw_neighbour(sounds, rng), _draw_neighbour(sounds, rng)
            string = np.concatenate([before, sound, after])
            frames = compute_features(
                string + make_noise(len(string), rng) / 10 ** (rng.uniform(30, 70) / 20)
            )
            head, middle, tail = np.split(frames, np.array([begin, end]) + len(before) // FRAME)
            yield word, middle
            yield from (
                (SILENCE, x) for x, side in ((head, before), (tail, after)) if not side.any()
            )
        if number % NOISE_ALONE == 0:
            yield SILENCE, compute_features(make_noise(RATE, rng))


def make_noise(length: int, rng: np.random.Generator) -> Floats:
    """Make AR(1) noise of unit power, anywhere from white to a low rumble."""
    samples = np.asarray(lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=length)))
    return samples / float(samples.std())


def _draw_neighbour(sounds: list[Floats], rng: np.random.Generator) -> Floats:
    if rng.random() < 0.5:
        return np.zeros(FRAME * rng.integers(1, 50))
    return sounds[rng.integers(len(sounds))] * 10 ** rng.uniform(-0.4, 0.4)


def _pad_to_whole_frames(sound: Floats) -> Floats:
    return np.pad(sound, (0, -len(sound) % FRAME))
