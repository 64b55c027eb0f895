"""Residuals, and tests of whether they look as a right model's would."""

from typing import Any, NamedTuple

import numpy as np

from hmmcore.arrays import Floats, Ints, generator, whole_number
from hmmcore.assessment.relabelling import require_model
from hmmcore.data.sequences import pack
from hmmcore.emissions.base import as_numbers
from hmmcore.errors import InputError
from hmmcore.inference.tiling.plans import Job
from hmmcore.inference.tiling.trellis import Trellis
from hmmcore.inference.tiling.workspace import Workspace
from hmmcore.models.hmm import HMM, Seed

_KINDS = ("quantile", "forecast", "smoothed")
_RAREST = 2.0**-53  # No float is nearer to 1, and the lower tail must be cut alike.


class Test(NamedTuple):
    statistic: Any
    p_value: Any


class Diagnostics(NamedTuple):
    """A number in each place, or one for each feature."""

    normality: Test
    """Jarque and Bera's."""
    autocorrelation: Test
    """Ljung and Box's."""
    clustering: Test
    """Ljung and Box's on the squares: whether large residuals come together."""


def residuals(
    model: HMM, x: Any, kind: str = "quantile", *, inputs: Any = None, seed: Seed = 0
) -> Any:
    """What a model leaves unexplained at each step.

    In the form of `x`, with NaN where a step is missing.

    "quantile" is each observation's place in its one-step forecast, as a normal score: under a
    right model these are independent and standard normal. "forecast" is the observation less that
    forecast's mean, and "smoothed" less its mean given the whole sequence's states. A count
    covers a range of places, of which `seed` draws one.
    """
    from scipy.special import ndtri

    require_model("model", model)
    if kind not in _KINDS:
        raise InputError(f"kind is {kind!r}, but must be one of {', '.join(_KINDS)}")
    inference, family = model.inference(x, inputs=inputs), model.emissions
    d = family.n_features
    found = np.full((inference.steps, d), np.nan)
    shares = generator(seed).random((inference.steps if kind == "quantile" else 0, d))

    def write(trellis: Trellis, inner: Floats) -> None:
        scored = trellis.scored
        if scored.x is None:
            return
        values = family.cumulative(scored.x) if kind == "quantile" else family.predictions(scored.x)
        if values.shape[2] != d:
            raise InputError(f"{type(family).__name__} emissions have no residuals")
        if kind == "quantile" and np.any(masses := family.masses(scored.x)):
            drawn = trellis.tile.fold(shares[trellis.tile.begin : trellis.tile.end])
            values = values - masses * drawn.T[:, None]
        mixed = np.einsum("ns,snd->ds", model.chain.pooled(inner, values.shape[1]), values)
        if kind == "quantile":
            mixed = ndtri(mixed.clip(_RAREST, 1 - _RAREST))
        else:
            mixed = scored.x.T.reshape(-1, mixed.shape[1])[:d] - mixed
        if scored.missing is not None:
            mixed[:, scored.missing] = np.nan
        trellis.tile.unfold(mixed, found)

    def work(job: Job, space: Workspace) -> None:
        if kind == "smoothed":
            for trellis, _, states in inference.smoothed(job, space):
                write(trellis, states)
        else:
            for trellis in inference.forwards(job, space):
                trellis.require_possible()
                write(trellis, trellis.predicted())

    inference.over_jobs(work, list)
    names = getattr(x[0] if inference.batch.is_list else x, "columns", None)
    return inference.batch.unpack(found[:, 0] if d == 1 else found, "residual", names)


def diagnose(residuals: Any, lags: int = 10) -> Diagnostics:
    """Test residuals for normality and independence.

    Small p-values speak against the model. No lag reaches from one sequence into another.
    """
    from scipy.stats import jarque_bera

    batch, lags = pack(residuals, "residuals"), whole_number("lags", lags, 1)
    try:
        values = as_numbers(batch.values).astype(float)
    except InputError:
        raise InputError("residuals must be numbers") from None
    if values.ndim > 2 or not values.size or np.isinf(values).any():
        raise InputError("residuals must be finite or NaN, as (steps,) or (steps, features)")
    if (count := np.min(np.isfinite(values).sum(axis=0))) <= lags:
        raise InputError(f"residuals has {count} values, too few for {lags} lags")
    if (np.nanmin(values, axis=0) == np.nanmax(values, axis=0)).any():
        raise InputError("residuals are all the same, so there is nothing to test")
    values /= np.nanmax(np.abs(values), axis=0)
    sequences = np.repeat(np.arange(len(batch.bounds) - 1), np.diff(batch.bounds))
    normality = jarque_bera(values, axis=0, nan_policy="omit")
    in_time = (_ljung_box(series.T, sequences, lags) for series in (values, values**2))
    return Diagnostics(Test(normality.statistic, normality.pvalue), *in_time)


def _ljung_box(series: Floats, sequences: Ints, lags: int) -> Test:
    """Steps come last. Each lag counts by the pairs that gaps and ends of sequences leave it."""
    from scipy.stats import chi2

    is_seen = ~np.isnan(series)
    centred = np.nan_to_num(series - np.nanmean(series, axis=-1, keepdims=True))
    sums, pairs = [], []
    for lag in range(1, lags + 1):
        is_pair = is_seen[..., lag:] & is_seen[..., :-lag] & (sequences[lag:] == sequences[:-lag])
        sums.append((centred[..., lag:] * centred[..., :-lag] * is_pair).sum(axis=-1))
        pairs.append(is_pair.sum(axis=-1))
    count, squares = is_seen.sum(axis=-1), np.square(centred).sum(axis=-1).clip(min=1e-300)
    terms = np.square(sums / squares) / np.maximum(pairs, 1)
    statistic = count * (count + 2) * terms.sum(axis=0)
    return Test(statistic, chi2.sf(statistic, np.count_nonzero(pairs, axis=0)))
