"""The acoustic features: MFCCs with their deltas and delta-deltas, every 10 ms."""

import kaldi_native_fbank as kaldi
import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import correlate1d, maximum_filter1d

Floats = NDArray[np.float64]

RATE = 8000
FRAME = 80  # samples from one frame to the next
MARGIN = 10  # frames of silence around a sound
DITHER = 3e-4  # of the peak: faint noise, since digital silence has no spectrum
PEAK_WINDOW = 61  # frames
QUIETEST_WORD = 30  # dB under the loudest one
DELTA_FILTER = np.array([-2, -1, 0, 1, 2]) / 10


def resample(samples: ArrayLike, rate: int) -> Floats:
    """Remove the DC offset, and resample to `RATE`."""
    sound = np.asarray(samples, float)
    sound = sound - sound.mean()
    return sound if rate == RATE else np.asarray(soxr.resample(sound, rate, RATE))


def compute_features(samples: Floats) -> Floats:
    """Return the features, shape (frames + MARGIN, 39).

    The extra frames are silence, so that the last word must be finished. The first column is the
    energy in dB below the local peak, so the volume does not matter.
    """
    padded = np.pad(samples / (np.abs(samples).max() or 1), MARGIN * FRAME)
    cepstra = compute_mfccs(padded + np.random.default_rng(0).normal(0, DITHER, len(padded)))
    cepstra[:, 0] *= 10 / np.log(10)
    deltas = correlate1d(cepstra, DELTA_FILTER, axis=0)
    loudness = cepstra[:, 0]
    loudness -= maximum_filter1d(loudness, PEAK_WINDOW).clip(min=loudness.max() - QUIETEST_WORD)
    return np.hstack([cepstra, deltas, correlate1d(deltas, DELTA_FILTER, axis=0)])[MARGIN:]


def compute_mfccs(samples: Floats) -> Floats:
    """Return 13 MFCCs for each frame, of which the first is the log energy."""
    options = kaldi.MfccOptions()
    options.frame_opts.samp_freq = RATE
    options.frame_opts.dither = 0  # its own is not seeded
    options.frame_opts.snip_edges = False
    options.mel_opts.high_freq = 3700  # resampling dulls what lies above
    computer = kaldi.OnlineMfcc(options)
    computer.accept_waveform(RATE, samples.tolist())
    computer.input_finished()
    return np.array([computer.get_frame(k) for k in range(computer.num_frames_ready)], float)
