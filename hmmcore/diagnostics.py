"""Residuals, and tests of whether they look as a right model's would."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, whole_number
from .errors import InputError
from .model import HMM
from .sequences import pack
from .tiles import Job
from .trellis import Trellis
from .workspace import Workspace

_KINDS = ("quantile", "forecast", "smoothed")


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


def residuals(model: HMM, x: Any, kind: str = "quantile", *, inputs: Any = None) -> Any:
    """In the form of `x`, with NaN where a step is missing.

    "quantile" is each observation's place in its one-step forecast, as a normal score: under a
    right model these are independent and standard normal. "forecast" is the observation less
    that forecast's mean, and "smoothed" less its mean given the whole sequence's states.
    """
    from scipy.special import ndtri

    if kind not in _KINDS:
        raise InputError(f"kind is {kind!r}, but must be one of {', '.join(_KINDS)}")
    inference, family, d = (
        model.inference(x, inputs=inputs),
        model.emissions,
        model.emissions.n_features,
    )
    found = np.full((inference.steps, d), np.nan)

    def write(trellis: Trellis, inner: Floats) -> None:
        scored = trellis.scored
        if scored.x is None:
            return
        values = family.cumulative(scored.x) if kind == "quantile" else family.predictions(scored.x)
        if values.shape[2] != d:
            raise InputError(f"{type(family).__name__} emissions have no residuals")
        mixed = np.einsum("ns,snd->ds", model.chain.pooled(inner, values.shape[1]), values)
        if kind == "quantile":
            mixed = ndtri(mixed.clip(1e-300, 1 - 1e-16))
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
    return inference.batch.unpack(found[:, 0] if d == 1 else found, "residual")


def diagnose(residuals: Any, lags: int = 10) -> Diagnostics:
    """Small p-values speak against the model. No lag reaches from one sequence into another."""
    from scipy.stats import chi2, jarque_bera

    batch, lags = pack(residuals, "residuals"), whole_number("lags", lags, 1)
    values = np.insert(batch.values.astype(float), np.repeat(batch.bounds[1:-1], lags), np.nan, 0)
    count = np.isfinite(values).sum(axis=0)
    if np.min(count) <= lags:
        raise InputError(f"residuals has {np.min(count)} values, too few for {lags} lags")

    def ljung_box(series: Floats) -> Test:
        centred = np.nan_to_num(series - np.nanmean(series, axis=0))
        sums = [(centred[lag:] * centred[: len(centred) - lag]).sum(0) for lag in range(lags + 1)]
        terms = sum((sums[lag] / sums[0]) ** 2 / (count - lag) for lag in range(1, lags + 1))
        return Test(statistic := count * (count + 2) * terms, chi2.sf(statistic, lags))

    normality = jarque_bera(values, axis=0, nan_policy="omit")
    return Diagnostics(
        Test(normality.statistic, normality.pvalue), ljung_box(values), ljung_box(values**2)
    )
