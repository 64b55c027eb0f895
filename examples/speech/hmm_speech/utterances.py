"""Turns audio samples into the `Recording` that the verbs take."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hmmapps import Recording, lazy_imports

with lazy_imports():
    from hmm_speech import features

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

SILENCE = "(silence)"


def utterance(
    samples: ArrayLike, rate: int, words: list[str] | None = None, name: str = ""
) -> Recording:
    """Make an input for the verbs from audio samples.

    Args:
        samples: One channel of audio, shape (samples,).
        rate: The sample rate in Hz.
        words: The words spoken, if they are known.
        name: The name to use in output and messages.

    Returns:
        A recording of MFCC features, whose `extra` holds the resampled audio.
    """
    audio = features.resample(samples, rate)
    return Recording(features.compute_features(audio), name=name, transcript=words, extra=audio)
