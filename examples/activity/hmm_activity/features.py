"""Features of posture and gait, from two-second windows every half second."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion

Floats = NDArray[np.float64]

WINDOW, HOP = 100, 25  # rows
NOISE, SLIGHT_LEAN, MOVING = 0.001, 0.05, 0.15  # g
MIN_WALK = 12  # steps; sitting down is over sooner


def compute_features(rows: Floats) -> pd.DataFrame:
    rows = rows / np.nanmedian(np.linalg.norm(rows, axis=1))  # in g, whatever the unit was
    padded = np.pad(rows, [((WINDOW - HOP) // 2, WINDOW), (0, 0)], mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=0)[: len(rows) : HOP]
    gravity, sd, wave = _standardise(windows)
    _, jerk_sd, jerk = _standardise(np.gradient(windows, axis=2))
    next_wave = np.roll(wave, 1, axis=1)  # pairs each axis with another
    tilt = gravity - _estimate_upright(gravity, sd)
    groups = {
        "gravity": gravity,
        "tilt": tilt,
        "log spread": np.log(sd),
        "log jerk": np.log(jerk_sd),
        "skew": (wave**3).mean(axis=2),
        "jerk skew": (jerk**3).mean(axis=2),
        "correlation": (wave * next_wave).mean(axis=2),
        "lead": (jerk * next_wave).mean(axis=2),
    }
    names = [f"{group} {axis}" for group in groups for axis in "xyz"]
    steps = pd.DataFrame(np.hstack(list(groups.values())), columns=names)
    return steps.assign(lean=np.log(np.linalg.norm(tilt, axis=1) + SLIGHT_LEAN))


def _standardise(windows: Floats) -> tuple[Floats, Floats, Floats]:
    mean, sd = windows.mean(axis=2), windows.std(axis=2) + NOISE
    return mean, sd, (windows - mean[..., None]) / sd[..., None]


def _estimate_upright(gravity: Floats, sd: Floats) -> Floats | float:
    """Return gravity while the person walks, which shows how the device is worn, or else NaN."""
    walks = binary_erosion(np.linalg.norm(sd, axis=1) > MOVING, [True] * MIN_WALK)
    return np.median(gravity[walks], axis=0) if walks.any() else np.nan
