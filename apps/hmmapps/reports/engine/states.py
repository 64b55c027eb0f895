"""Finding the number of states."""

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, number
from hmmapps.reports.engine.simulation import sticky
from hmmcore import Emissions, Gaussian, Poisson, fit_infinite, select

SIMULATIONS, STEPS, MOST = 20, 1500, 8
INFINITE = "fit_infinite"
_OUTCOMES = {"Too few": -1, "Right": 0, "Too many": 1}


def _separated(n: int, kind: int, rng: np.random.Generator) -> Emissions:
    """Neighbouring states are at least four standard deviations apart."""
    levels, spreads = rng.uniform(4, 6, n).cumsum(), rng.uniform(0.5, 1, (n, 2)) ** 2
    if kind == 0:
        return Gaussian(levels, spreads[:, 0])
    if kind == 1:
        return Poisson((levels / 2) ** 2)
    cells = rng.permutation(9)[:n]
    return Gaussian(5.0 * np.column_stack(np.divmod(cells, 3)), spreads)


def measure(seed: int, simulations: int = SIMULATIONS) -> Metrics:
    rng, chosen, sureness = np.random.default_rng(seed), [], []
    true = 2 + np.arange(simulations) % (MOST - 1)
    for k, n in enumerate(true.tolist()):
        family = _separated(n, k % 3, rng)
        x = sticky(family, rng.uniform(0.85, 0.97)).sample(STEPS, rng).observations
        infinite = fit_infinite(x, type(family))
        tried = range(max(n - 2, 1), n + 3)
        table = select(x, type(family), tried, restarts=3, tol=0.01).table
        chosen.append([infinite.model.n_states, table["bic"].idxmin(), table["aic"].idxmin()])
        sureness.append(infinite.n_states.get(n, 0.0))
    gaps = np.sign(np.transpose(chosen) - true)
    methods = {
        method: {name: int((gap == sign).sum()) for name, sign in _OUTCOMES.items()}
        for method, gap in zip((INFINITE, "select, BIC", "select, AIC"), gaps, strict=True)
    }
    return {"methods": methods, "posterior": np.mean(sureness)}


def found(ours: Metrics) -> str:
    return f"{ours['methods'][INFINITE]['Right']} of {SIMULATIONS} simulations"


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("The number of states")
    paper.text(f"""
        {SIMULATIONS} simulations of {STEPS:,} steps have 2 to {MOST} states, at least four standard
        deviations apart. They take turns at one normal feature, counts, and two normal features.
        `select` tries the numbers within two of the truth, with `restarts=3` and `tol=0.01`.
        """)
    rows = ([method, *map(counts.get, _OUTCOMES)] for method, counts in ours["methods"].items())
    paper.table(["Method", *_OUTCOMES], rows)
    paper.text(f"""
        The infinite model gives the true number a posterior probability of
        {number(ours["posterior"], digits=2)} on average. Its sampler starts from BIC's choice, so
        the two are no independent witnesses.
        """)
