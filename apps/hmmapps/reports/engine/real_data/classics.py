"""The standard examples of other HMM packages, beside those packages' fits."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hmmdata
from hmmapps import Metrics
from hmmapps.reports import Paper, is_available, number
from hmmcore import (
    HMM,
    Bernoulli,
    Categorical,
    ContinuousTime,
    Emissions,
    Fit,
    Gamma,
    Gaussian,
    Poisson,
    Sequences,
    VonMises,
    ZeroInflated,
    fit,
)

DATA = ("earthquakes", "speed", "elk", "cav", "chromatin-marks")
MATCH = 0.01  # A fit that ends this near a published log-likelihood matches it.

Estimates = dict[str, Any]
Fitted = tuple[Fit, Estimates]


class Example(NamedTuple):
    """A data set, how to fit a model to it, and the log-likelihood and estimates published."""

    dataset: str
    run: Callable[[], Fitted]
    source: str
    log_likelihood: float
    estimates: Estimates | None = None


def read_earthquakes() -> "pd.Series[int]":
    return pd.read_csv(hmmdata.fetch("earthquakes"))["count"]


def read_speed() -> pd.DataFrame:
    table = pd.read_csv(hmmdata.fetch("speed"))
    return table.assign(corr=(table["corr"] == "cor").astype(int))


def read_elk() -> pd.DataFrame:
    """Return each step's length in kilometres and its turning angle, as moveHMM prepares them."""
    table = pd.read_csv(hmmdata.fetch("elk"))
    animals = table.groupby("ID", sort=False)
    east, north = (animals[axis].shift(-1) - table[axis] for axis in ("Easting", "Northing"))
    turns = pd.Series(np.arctan2(north, east)).groupby(table["ID"]).diff()
    water = (table["dist_water"] - table["dist_water"].mean()) / table["dist_water"].std()
    # In moveHMM a row's covariate acts on the transition into it; here, the one out of it.
    return table.assign(
        step=np.hypot(east, north) / 1000,
        angle=np.arctan2(np.sin(turns), np.cos(turns)),
        water=water.groupby(table["ID"]).shift(-1).fillna(0),
    )


def _fit_earthquakes(n_states: int, stationary: bool) -> Fitted:
    result = fit(read_earthquakes(), Poisson, n_states, stationary=stationary)
    return result, {"rates": result.model.emissions.rates}


def _fit_speed(*columns: str, covariates: Iterable[str] = ()) -> Fitted:
    families: dict[str, type[Emissions]] = {"rt": Gaussian, "corr": Bernoulli}
    table = read_speed()
    x = Sequences.from_ids(table[list(columns)], table["series"])
    inputs = table[list(covariates)]
    chosen = {name: families[name] for name in columns}
    result = fit(x, chosen, 2, inputs=None if inputs.empty else inputs)
    family: Any = result.model.emissions
    found = {"means": family["rt"].means, "sds": np.sqrt(family["rt"].covariances)}
    return result, found | ({"correct": family["corr"].probabilities} if "corr" in columns else {})


def _fit_elk(n_states: int) -> Fitted:
    families: dict[str, type[Emissions]] = {"step": ZeroInflated.of(Gamma), "angle": VonMises}
    table = read_elk()
    x = Sequences.from_ids(table[list(families)], table["ID"])
    result = fit(x, families, n_states, inputs=table[["water"]])
    family: Any = result.model.emissions
    steps, angles = family["step"].family, family["angle"]
    found = {"mean steps": steps.means, "sds of steps": steps.sds, "mean angles": angles.means}
    return result, found | {"concentrations": angles.concentrations}


def _fit_cav(is_misread: bool) -> Fitted:
    """A patient's first grade is known to be true, so it is the start and no observation."""
    table = pd.read_csv(hmmdata.fetch("cav"))
    x = Sequences.from_ids(table["state"].mask(table["firstobs"] == 1), table["PTNUM"])
    neighbours = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]], bool)
    allowed = np.triu(neighbours) if is_misread else neighbours.copy()
    misread = neighbours & is_misread
    allowed[:3, 3] = True
    readings = Categorical(0.1 * misread + np.diag(1 - 0.1 * misread.sum(axis=1)), [1, 2, 3, 4])
    guess = HMM([1, 0, 0, 0], ContinuousTime(0.1 * allowed, exact=True), readings)
    result = guess.fit(x, times=table["years"])
    rates, errors = result.model.transitions.rates, result.model.emissions.probabilities
    return result, {"rates": rates[allowed], "misreadings": errors[misread]}


def _fit_chromatin() -> Fitted:
    marks = pd.read_csv(hmmdata.fetch("chromatin-marks"), sep="\t", skiprows=1, dtype=np.int8)
    return fit(marks, Bernoulli, 10), {}


_BOOK = "Zucchini et al."
_QUAKES = {
    (2, True): (-342.3183, [15.472, 26.125]),
    (3, True): (-329.4603, [13.146, 19.721, 29.714]),
    (4, True): (-327.8316, None),
    (2, False): (-341.8787, [15.421, 26.018]),
    (3, False): (-328.5275, [13.134, 19.713, 29.710]),
    (4, False): (-326.6749, None),
}
EXAMPLES = {
    **{
        f"earthquakes, {n} states" + ", stationary" * stationary: Example(
            "earthquakes",
            partial(_fit_earthquakes, n, stationary),
            _BOOK,
            log_likelihood,
            {"rates": rates} if rates else {},
        )
        for (n, stationary), (log_likelihood, rates) in _QUAKES.items()
    },
    "speed: times": Example(
        "speed",
        partial(_fit_speed, "rt"),
        "depmixS4",
        -84.341714,
        {"means": [5.5111, 6.3855], "sds": [0.1926, 0.2439]},
    ),
    "speed: times, accuracy": Example(
        "speed",
        partial(_fit_speed, "rt", "corr"),
        "depmixS4",
        -296.10778,
        {"means": [5.5205, 6.3918], "sds": [0.2023, 0.2396], "correct": [0.5279, 0.9015]},
    ),
    "speed: times, given the pay-off": Example(
        "speed", partial(_fit_speed, "rt", covariates=["Pacc"]), "depmixS4", -38.121898
    ),
    "speed: both, given the pay-off": Example(
        "speed",
        partial(_fit_speed, "rt", "corr", covariates=["Pacc"]),
        "depmixS4",
        -248.97221,
        {"means": [5.5217, 6.3937], "sds": [0.2029, 0.2374], "correct": [0.5257, 0.9043]},
    ),
    "elk, 2 states": Example(
        "elk",
        partial(_fit_elk, 2),
        "moveHMM",
        -1887.44559,
        {
            "mean steps": [0.355005, 3.363565],
            "sds of steps": [0.377972, 4.328807],
            "mean angles": [-2.995656, 0.125106],
            "concentrations": [0.599742, 0.228482],
        },
    ),
    "elk, 3 states": Example("elk", partial(_fit_elk, 3), "moveHMM", -1801.99421),
    "cav": Example(
        "cav",
        partial(_fit_cav, is_misread=False),
        "msm",
        -3968.7979 / 2,
        {"rates": [0.127854, 0.042489, 0.225072, 0.342589, 0.040255, 0.130611, 0.306464]},
    ),
    "cav, misclassified": Example(
        "cav",
        partial(_fit_cav, is_misread=True),
        "msm",
        -3933.7379 / 2,
        {
            "rates": [0.08963, 0.041357, 0.258644, 0.033315, 0.307584],
            "misreadings": [0.026904, 0.174908, 0.063179, 0.115098],
        },
    ),
    "chromatin, 10 states": Example("chromatin-marks", _fit_chromatin, "ChromHMM", -346070.77),
}


def measure() -> Metrics:
    return {
        name: _measure_example(example)
        for name, example in EXAMPLES.items()
        if is_available(example.dataset)
    }


def _measure_example(example: Example) -> Metrics:
    begin = time.process_time()
    result, estimates = example.run()
    return {
        "gain": round(result.log_likelihood - example.log_likelihood, 6),
        "parameters": result.n_parameters,
        "estimates": {name: list(estimates[name]) for name in example.estimates or ()},
        "timings": {"seconds": time.process_time() - begin},
    }


def format_successes(ours: Metrics) -> str:
    return f"{sum(own['gain'] > -MATCH for own in ours.values())} of {len(ours)}"


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("The standard examples of other packages")
    paper.text(f"""
        Each model is fitted once, with default settings. A gain above zero is a better optimum
        than the reference's, and one above -{MATCH} counts as a match. Times include reading the
        data and, on first use, loading compiled code.
        """)
    rows = []
    for name, example in EXAMPLES.items():
        own, theirs = ours[name], example.log_likelihood
        gain, seconds = own["gain"], number(own["timings"]["seconds"], digits=2)
        rows.append([name, example.source, theirs, theirs + gain, gain, own["parameters"], seconds])
    header = ["Model", "Reference", "Its log-likelihood", "Ours", "Gain", "Parameters", "Seconds"]
    paper.table(header, rows)
    paper.text("""
        - **Earthquakes**: yearly counts with Poisson states, as in Zucchini, MacDonald and Langrock
          (2016), with the start either stationary or free. The figures are quoted at second hand.
          With 4 states and a free start, the best optimum known is -326.285.
        - **Speed**: Gaussian log response times, Bernoulli accuracy, and the pay-off as a covariate
          of the transitions. The reference is depmixS4 1.5.1, at the best of five starts.
        - **Elk**: zero-inflated gamma steps, von Mises angles, and the distance to water as a
          covariate of the transitions. The reference is moveHMM 1.12's likelihood, maximised again
          from the estimates in its guide. Those, which the table below has, are of an older fit.
          With 3 states, the best optimum known is -1,800.77.
        - **Cav**: grades of disease at uneven visits, in continuous time, with exact times of
          death. In the second model a grade may be misread as its neighbour. Both are given their
          structure as one starting model, with 0.1 for each possible jump and misreading.
        - **Chromatin**: ten Bernoulli marks in 672,261 bins. The reference is ChromHMM 1.24's
          `LearnModel`, with its defaults.

        The estimates are in the order of the states, or row by row.
        """)
    estimates = (
        [name, what, *(_join(values) for values in (theirs, ours[name]["estimates"][what]))]
        for name, example in EXAMPLES.items()
        for what, theirs in (example.estimates or {}).items()
    )
    paper.table(["Model", "Estimates", "The reference's", "Ours"], estimates)


def _join(values: Iterable[float]) -> str:
    return ", ".join(map(number, values))
