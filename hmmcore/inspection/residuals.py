"""The residuals of packed observations, and their autocorrelations."""

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.plans import Job
from hmmcore.inference.tiling.trellis import Trellis
from hmmcore.inference.tiling.workspace import Workspace

_MIN_TAIL = 2.0**-53  # No float below 1 is nearer to it; the lower tail is clipped alike.


def compute_residuals(inference: Inference, kind: str, rng: np.random.Generator) -> Floats:
    """Return (steps, D) residuals of a kind that `hmmcore.residuals` describes."""
    from scipy.special import ndtri

    family = inference.emissions
    d = family.n_features
    result = np.full((inference.steps, d), np.nan)
    uniforms = rng.random((inference.steps if kind == "quantile" else 0, d))

    def write(trellis: Trellis, probabilities: Floats) -> None:
        scored = trellis.scored
        if scored.x is None:
            return
        values = (
            family.cumulative(scored.x) if kind == "quantile" else family.predict_means(scored.x)
        )
        if values.shape[2] != d:
            raise InputError(f"{type(family).__name__} emissions have no residuals")
        if kind == "quantile" and np.any(masses := family.masses(scored.x)):
            drawn = trellis.tile.fold(uniforms[trellis.tile.begin : trellis.tile.end])
            values = values - masses * drawn.T[:, None]
        mixed = np.einsum(
            "ns,snd->ds", inference.chain.sum_by_state(probabilities, values.shape[1]), values
        )
        if kind == "quantile":
            mixed = ndtri(mixed.clip(_MIN_TAIL, 1 - _MIN_TAIL))
        else:
            mixed = scored.x.T.reshape(-1, mixed.shape[1])[:d] - mixed
        if scored.missing is not None:
            mixed[:, scored.missing] = np.nan
        trellis.tile.unfold(mixed, result)

    def work(job: Job, workspace: Workspace) -> None:
        if kind == "smoothed":
            for trellis, states in inference.iterate_smoothed(job, workspace):
                write(trellis, states)
        else:
            for trellis in inference.iterate_forwards(job, workspace):
                trellis.require_possible()
                write(trellis, trellis.compute_predicted())

    inference.map_jobs(work, list)
    return result


def compute_autocorrelations(series: Floats, bounds: Ints, lags: int) -> tuple[Floats, Ints]:
    """Return those of `series` (T,) or (D, T) at each lag, and the observed pairs behind each.

    No pair reaches across the `bounds` of a sequence.
    """
    sequences, is_seen = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), ~np.isnan(series)
    centred = np.nan_to_num(series - np.nanmean(series, axis=-1, keepdims=True))
    sums, pairs = [], []
    for lag in range(1, lags + 1):
        is_pair = is_seen[..., lag:] & is_seen[..., :-lag] & (sequences[lag:] == sequences[:-lag])
        sums.append((centred[..., lag:] * centred[..., :-lag] * is_pair).sum(axis=-1))
        pairs.append(is_pair.sum(axis=-1))
    return np.array(sums) / np.square(centred).sum(axis=-1).clip(min=1e-300), np.array(pairs)
