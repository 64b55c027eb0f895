"""What two seconds of acceleration say about posture and gait, every half second."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import binary_erosion

WINDOW, HOP = 100, 25  # rows
NOISE, SLIGHT_LEAN, MOVING = 0.001, 0.05, 0.15  # g
SHORTEST_WALK = 12  # steps; sitting down is over sooner


def features(rows: Any) -> pd.DataFrame:
    rows = rows / np.nanmedian(np.linalg.norm(rows, axis=1))  # in g, whatever the unit was
    padded = np.pad(rows, [((WINDOW - HOP) // 2, WINDOW), (0, 0)], mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=0)[: len(rows) : HOP]
    gravity, spread, wave = _standardised(windows)
    _, jerk_spread, jerk = _standardised(np.gradient(windows, axis=2))
    next_wave = np.roll(wave, 1, axis=1)  # pairs each axis with another
    tilt = gravity - _upright(gravity, spread)
    groups = {
        "gravity": gravity,
        "tilt": tilt,
        "log spread": np.log(spread),
        "log jerk": np.log(jerk_spread),
        "skew": (wave**3).mean(axis=2),
        "jerk skew": (jerk**3).mean(axis=2),
        "correlation": (wave * next_wave).mean(axis=2),
        "lead": (jerk * next_wave).mean(axis=2),
    }
    names = [f"{group} {axis}" for group in groups for axis in "xyz"]
    steps = pd.DataFrame(np.hstack(list(groups.values())), columns=names)
    return steps.assign(lean=np.log(np.linalg.norm(tilt, axis=1) + SLIGHT_LEAN))


def _standardised(windows: Any) -> tuple[Any, Any, Any]:
    mean, spread = windows.mean(axis=2), windows.std(axis=2) + NOISE
    return mean, spread, (windows - mean[..., None]) / spread[..., None]


def _upright(gravity: Any, spread: Any) -> Any:
    """Gravity while this person walks, which shows how the device is worn. Else missing."""
    walks = binary_erosion(np.linalg.norm(spread, axis=1) > MOVING, [True] * SHORTEST_WALK)
    return np.median(gravity[walks], axis=0) if walks.any() else np.nan
