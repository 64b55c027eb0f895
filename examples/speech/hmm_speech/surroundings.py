"""Lone words as they would sound in a string: beside other words or pauses, and in noise."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from hmm_speech import SILENCE
from hmm_speech.features import FRAME, RATE, Floats, features
from hmmapps import Recording

COPIES = 3
QUIET = 40  # dB under a word's peak: such edges count as silence
NOISE_ALONE = 20  # one sound without a word for this many recordings


def examples(recordings: list[Recording], rng: np.random.Generator) -> Iterator[tuple[str, Floats]]:
    """Frames of each word and of silence, from the recordings as they are and from copies."""
    sounds = [_whole_frames(r.extra / np.abs(r.extra).max()) for r in recordings]
    for number, (recording, sound) in enumerate(zip(recordings, sounds, strict=True)):
        (word,) = recording.transcript or ()
        power = sound.reshape(-1, FRAME).var(axis=1)
        loud = np.flatnonzero(power >= power.max() / 10 ** (QUIET / 10))
        begin, end = loud[0], loud[-1] + 1
        yield word, recording.observations[begin:end]
        yield SILENCE, recording.observations[end:]
        for _ in range(COPIES):
            before, after = _neighbour(sounds, rng), _neighbour(sounds, rng)
            string = np.concatenate([before, sound, after])
            frames = features(string + noise(len(string), rng) / 10 ** (rng.uniform(30, 70) / 20))
            head, middle, tail = np.split(frames, np.array([begin, end]) + len(before) // FRAME)
            yield word, middle
            yield from (
                (SILENCE, x) for x, side in ((head, before), (tail, after)) if not side.any()
            )
        if number % NOISE_ALONE == 0:
            yield SILENCE, features(noise(RATE, rng))


def noise(length: int, rng: np.random.Generator) -> Floats:
    """Of unit power, and anywhere from a hiss to a rumble."""
    samples = np.asarray(lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=length)))
    return samples / float(samples.std())


def _neighbour(sounds: list[Floats], rng: np.random.Generator) -> Floats:
    if rng.random() < 0.5:
        return np.zeros(FRAME * rng.integers(1, 50))
    return sounds[rng.integers(len(sounds))] * 10 ** rng.uniform(-0.4, 0.4)


def _whole_frames(sound: Floats) -> Floats:
    return np.pad(sound, (0, -len(sound) % FRAME))
