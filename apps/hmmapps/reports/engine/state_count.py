"""Choosing the number of states: the infinite HMM, BIC and AIC."""

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, number
from hmmapps.reports.engine.simulation import make_sticky_hmm
from hmmcore import Emissions, Gaussian, Poisson, fit_infinite, select

SIMULATIONS, STEPS, MAX_STATES = 20, 1500, 8
INFINITE = "fit_infinite"
_OUTCOMES = {"Too few": -1, "Right": 0, "Too many": 1}


def _make_separated_emissions(n: int, kind: int, rng: np.random.Generator) -> Emissions:
    """Make emissions whose neighbouring states are at least four standard deviations apart."""
    levels, variances = rng.uniform(4, 6, n).cumsum(), rng.uniform(0.5, 1, (n, 2)) ** 2
    if kind == 0:
        return Gaussian(levels, variances[:, 0])
    if kind == 1:
        return Poisson((levels / 2) ** 2)
    cells = rng.permutation(9)[:n]
    return Gaussian(5.0 * np.column_stack(np.divmod(cells, 3)), variances)


def measure(seed: int, simulations: int = SIMULATIONS) -> Metrics:
    rng, chosen, posteriors = np.random.default_rng(seed), [], []
    true = 2 + np.arange(simulations) % (MAX_STATES - 1)
    for k, n in enumerate(true.tolist()):
        family = _make_separated_emissions(n, k % 3, rng)
        x = make_sticky_hmm(family, rng.uniform(0.85, 0.97)).sample(STEPS, rng).observations
        infinite = fit_infinite(x, type(family))
        tried = range(max(n - 2, 1), n + 3)
        table = select(x, type(family), tried, restarts=3, tol=0.01).table
        chosen.append([infinite.model.n_states, table["bic"].idxmin(), table["aic"].idxmin()])
        posteriors.append(infinite.n_states.get(n, 0.0))
    gaps = np.sign(np.array(chosen).T - true)
    methods = {
        method: {name: int((gap == sign).sum()) for name, sign in _OUTCOMES.items()}
        for method, gap in zip((INFINITE, "select, BIC", "select, AIC"), gaps, strict=True)
    }
    return {"methods": methods, "posterior": np.mean(posteriors)}


def format_successes(ours: Metrics) -> str:
    return f"{ours['methods'][INFINITE]['Right']} of {SIMULATIONS} simulations"


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("The number of states")
    paper.text(f"""
        {SIMULATIONS} simulations of {STEPS:,} steps have 2 to {MAX_STATES} states, at least four
        standard deviations apart. Their emissions are in turn Gaussian, Poisson and bivariate
        Gaussian.
        `select` tries the numbers within two of the truth, with `restarts=3` and `tol=0.01`.
        """)
    rows = ([method, *map(counts.get, _OUTCOMES)] for method, counts in ours["methods"].items())
    paper.table(["Method", *_OUTCOMES], rows)
    paper.text(f"""
        The infinite model gives the true number a posterior probability of
        {number(ours["posterior"], digits=2)} on average. Its sampler starts from BIC's choice, so
        the two are not independent.
        """)
