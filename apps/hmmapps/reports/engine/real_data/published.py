"""Hamilton's and Filardo's fits, beside the published ones and statsmodels'."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hmmdata
from hmmapps import Metrics
from hmmapps.lazy import lazy_imports
from hmmapps.reports import Paper, is_available, number
from hmmcore import Fit, SwitchingMean, diagnose, fit, residuals

with lazy_imports():
    from statsmodels.stats import diagnostic, stattools
    from statsmodels.tsa.regime_switching import markov_autoregression

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DATA = GNP, PRODUCTION = "hamilton-gnp", "filardo"
PEER, LAGS = "statsmodels", 4

_EMISSIONS = ["mean in recession", "mean in expansion", "variance"]
_EMISSIONS += [f"lag {lag + 1}" for lag in range(LAGS)]
_NAMES = {
    "Hamilton": ["stay in recession", "enter recession", *_EMISSIONS],
    "Filardo": [
        "log odds to stay in recession",
        "log odds to enter recession",
        "slope of staying",
        "slope of entering",
        *_EMISSIONS,
    ],
}
# As statsmodels' tests quote them. Filardo's are restated for recession as the first state.
_PUBLISHED = {
    "Hamilton": (
        -181.26339,
        [0.754673, 0.095915, -0.358811, 1.163516, 0.591368],
        [0.013486, -0.057521, -0.246983, -0.212923],
    ),
    "Filardo": (
        -586.5718,
        [1.649394, -4.359417, -0.994567, -1.770212, -0.865888, 0.517298, 0.484355],
        [0.189474, 0.079344, 0.110944, 0.122251],
    ),
}


def read_gnp() -> pd.DataFrame:
    return pd.read_csv(hmmdata.fetch(GNP))


def read_production() -> tuple[Any, Any]:
    """Return the growth of production, whose first value is missing, and the leading indicator."""
    table = pd.read_csv(hmmdata.fetch(PRODUCTION))
    return table["dlip"].mask(table.index == 0).to_numpy(), table["dmdlleading"].to_numpy()


def _fit_switching_mean(growth: Any, inputs: Any = None) -> Fit:
    return fit(growth, SwitchingMean, 2, lags=LAGS, stationary=True, inputs=inputs)


def _flatten_parameters(means: Any, variances: Any, coefficients: Any, **_: Any) -> list[float]:
    return [*means, float(variances), *coefficients]


def _compute_gain(name: str, reached: float) -> float:
    """Return the gain over the published log-likelihood, since a record keeps only six digits."""
    return round(reached - _PUBLISHED[name][0], 6)


def log_likelihood(name: str, figures: Metrics) -> float:
    return float(_PUBLISHED[name][0] + figures["gain"])


def measure() -> Metrics:
    studies = {"Hamilton": (GNP, _measure_hamilton), "Filardo": (PRODUCTION, _measure_filardo)}
    return {name: study() for name, (dataset, study) in studies.items() if is_available(dataset)}


def _measure_hamilton() -> Metrics:
    growth = read_gnp()["rgnp_growth"].to_numpy()
    result = _fit_switching_mean(growth)
    model, errors = result.model, result.standard_errors()
    return {
        "gain": _compute_gain("Hamilton", result.log_likelihood),
        "estimates": [
            *model.transitions[:, 0],
            *_flatten_parameters(**model.emissions.parameters()),
        ],
        "errors": [*errors["transitions"][:, 0], *_flatten_parameters(**errors)],
        "p_values": {
            kind: [test.p_value for test in diagnose(residuals(model, growth, kind))]
            for kind in ("quantile", "smoothed")
        },
    }


def _measure_filardo() -> Metrics:
    result = _fit_switching_mean(*read_production())
    matrices = result.model.transitions.at([0.0, 1.0])
    at_zero, at_one = np.log(matrices[..., 0] / matrices[..., 1])
    return {
        "gain": _compute_gain("Filardo", result.log_likelihood),
        "estimates": [
            *at_zero,
            *(at_one - at_zero),
            *_flatten_parameters(**result.model.emissions.parameters()),
        ],
    }


def measure_statsmodels() -> Metrics:
    def fit_peer(growth: Any, **more: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return markov_autoregression.MarkovAutoregression(
                growth, 2, LAGS, switching_ar=False, **more
            ).fit()

    growth, leading = read_production()
    hamilton = fit_peer(read_gnp()["rgnp_growth"].to_numpy())
    filardo = fit_peer(growth[1:], exog_tvtp=np.vander(leading[:-1], 2, increasing=True))
    odds, means, rest = np.split(filardo.params, [4, 6])
    if means[0] > means[1]:
        odds, means = -odds[[1, 0, 3, 2]], means[::-1]
    ljung_box = [
        diagnostic.acorr_ljungbox(hamilton.resid**k, [10])["lb_pvalue"].item() for k in (1, 2)
    ]
    return {
        "Hamilton": {
            "gain": _compute_gain("Hamilton", hamilton.llf),
            "estimates": list(hamilton.params),
            "errors": list(hamilton.bse),
            "p_values": [stattools.jarque_bera(hamilton.resid)[1], *ljung_box],
        },
        "Filardo": {
            "gain": _compute_gain("Filardo", filardo.llf),
            "estimates": [*odds, *means, *rest],
        },
    }


def write(paper: Paper, ours: Metrics, theirs: Metrics | None) -> None:
    paper.section("Two published fits")
    paper.text("""
        Hamilton (1989) models the quarterly growth of US GNP, from 1951 to 1984, as an
        autoregression with a Markov-switching mean. The published column is the EViews fit that
        statsmodels' tests quote. Both libraries start from their own default values.
        """)
    _write_estimates(paper, "Hamilton", ours, theirs)
    paper.picture(
        "recessions",
        "The smoothed probability of Hamilton's low state. NBER's recessions are shaded.",
        _draw_recessions,
    )
    paper.text("""
        The residuals' p-values, with ten lags. Smoothed residuals are statsmodels' kind. Only
        quantile residuals are independent and normal under a correct model.
        """)
    rows = [[f"ours, {kind}", *found] for kind, found in ours["Hamilton"]["p_values"].items()]
    rows += [[PEER, *theirs["Hamilton"]["p_values"]]] if theirs else []
    paper.table(["Residuals", "Normality", "Autocorrelation", "Volatility clustering"], rows)
    paper.text("""
        Filardo (1994) fits the same model to monthly industrial production, with a leading
        indicator as a covariate of the transition probabilities. Its likelihood has several local
        maxima. The published column is again as statsmodels' tests quote it.
        """)
    _write_estimates(paper, "Filardo", ours, theirs)


def _write_estimates(paper: Paper, name: str, ours: Metrics, theirs: Metrics | None) -> None:
    published, first, lags = _PUBLISHED[name]
    fits = {"Ours": ours[name]} | ({PEER: theirs[name]} if theirs else {})
    columns = {"Published": [published, *first, *lags]}
    columns |= {who: [log_likelihood(name, own), *own["estimates"]] for who, own in fits.items()}
    errors = {who: own["errors"] for who, own in fits.items() if "errors" in own}
    cells = {who: [number(value, digits=4) for value in own] for who, own in columns.items()}
    for who, own in errors.items():
        cells[f"Standard error, {who.lower()}"] = ["", *(number(value, digits=4) for value in own)]
    rows = zip(["log-likelihood", *_NAMES[name]], *cells.values(), strict=True)
    paper.table([name, *cells], rows)


def _draw_recessions(figure: "Figure") -> None:
    table, axes = read_gnp(), figure.subplots()
    growth, quarters = table["rgnp_growth"], pd.PeriodIndex(table["quarter"], freq="Q")
    years = quarters.year + (quarters.quarter - 0.5) / 4
    axes.fill_between(years, table["nber_recession"], step="mid", color="0.88", lw=0)
    axes.plot(years, _fit_switching_mean(growth).model.smooth(growth)[0], lw=1.2)
    axes.set(ylabel="probability of recession", ylim=(0, 1.02))
