"""Market regimes: forecasts, labels and speed beside arch, hmmlearn and the 200-day average.

Needs the extra `bench`, the data sets sp500, nikkei225 and bitcoin, and for `horizons` the report's
23 markets. Times are CPU seconds on one core, after a first call.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from timing import CORES, ENVIRONMENT, HMM, print_table, run_process, time_fastest, use_one_core

use_one_core()

import numpy as np
import pandas as pd
from arch.data import nasdaq, wti

from hmmapps import Metrics, Source, regimes
from hmmapps.regimes.evaluation.scorecard import score_table
from hmmapps.regimes.report import breadth, peers
from hmmapps.regimes.report.markets import Market
from hmmcore import Gaussian, fit

LONG_WARM_UP, WARM_UP = 2520, 252
SEEDS = range(20)
SAME_OPTIMUM = 0.01  # in log-likelihood
MAX_SWITCHES = 3
HORIZONS = 10, 63, 252
N_SERIES, N_DAYS = 500, 5040


def read_prices(name: str, **period: str) -> pd.Series:
    (prices,) = regimes.adapter.read(Source(name), **period)
    return prices


def print_targets(*targets: tuple[str, bool]) -> None:
    print(*(f"{'met' if is_met else 'MISSED'}: {text}" for text, is_met in targets), "", sep="\n")


def format_rule(scores: Metrics, rule: int) -> list[str]:
    labels, trading = scores["labels"][rule], scores["long_or_cash"][rule]
    return [
        f"{labels['balanced_accuracy']:.3f}",
        f"{labels['switches_a_year']:.1f}",
        f"{trading['worst_drawdown']:.0%}",
        f"{trading['sharpe']:.2f}",
    ]


def measure_sp500() -> None:
    prices = read_prices("sp500", start="1950")
    tables = {
        "`hmm regimes`": partial(regimes.label, prices),
        "`--method gaussian`": partial(regimes.label, prices, method="gaussian"),
        "`--method student-t`": partial(regimes.label, prices, method="student-t"),
        "hmmlearn, 2 states, converged": partial(peers.label_with_hmmlearn, prices, LONG_WARM_UP),
    }
    garches = {n: partial(peers.score_garch, prices, LONG_WARM_UP, n) for n in peers.GARCHES}
    scores = {name: score_table(make(), LONG_WARM_UP, []) for name, make in tables.items()}
    forecasts = {name: score().mean() for name, score in garches.items()}
    seconds = {name: time_fastest(call, rounds=2) for name, call in (tables | garches).items()}
    ours = scores["`hmm regimes`"]
    print_table(
        f"S&P 500, scored from {ours['first_day']} to {ours['last_day']}",
        [
            *["Method", "Log score", "Balanced accuracy", "Switches a year"],
            *["Maximum drawdown", "Sharpe", "Seconds"],
        ],
        [
            *(
                [name, f"{own['log_score']:.4f}", *format_rule(own, 0), f"{seconds[name]:.2f}"]
                for name, own in scores.items()
            ),
            *([n, f"{s:.4f}", *[""] * 4, f"{seconds[n]:.2f}"] for n, s in forecasts.items()),
            ["200-day average", "", *format_rule(ours, 2), ""],
            ["Buy and hold", "", *format_rule(ours, 1), ""],
        ],
    )
    labels, (trading, holding, _) = ours["labels"][0], ours["long_or_cash"]
    print_targets(
        ("log score above GJR-GARCH-t's", ours["log_score"] > forecasts["GJR-GARCH-t"]),
        ("balanced accuracy of 0.80", labels["balanced_accuracy"] >= 0.8),
        ("at most 3 switches a year", labels["switches_a_year"] <= MAX_SWITCHES),
        ("maximum drawdown of 30% or less", trading["worst_drawdown"] <= 0.3),
        ("Sharpe no lower than buy and hold's", trading["sharpe"] >= holding["sharpe"]),
        ("half GJR-GARCH-t's time", seconds["`hmm regimes`"] <= seconds["GJR-GARCH-t"] / 2),
    )


def compare_with_peers(prices: pd.Series) -> pd.Series:
    scores = score_table(regimes.label(prices), WARM_UP, [])
    ours, _, average, _ = scores["labels"]
    differences = {
        f"Log score less {name}'s": scores["log_score"]
        - peers.score_garch(prices, WARM_UP, name).mean()
        for name in peers.GARCHES
    }
    return pd.Series(
        differences
        | {
            "Balanced accuracy": ours["balanced_accuracy"],
            "200-day average's": average["balanced_accuracy"],
            "Switches a year": ours["switches_a_year"],
            "200-day average's switches": average["switches_a_year"],
        }
    )


def measure_other_series() -> None:
    from skfolio.datasets import load_sp500_dataset

    markets = {
        "Nikkei 225": compare_with_peers(read_prices("nikkei225")),
        "Bitcoin": compare_with_peers(read_prices("bitcoin")),
        "S&P 500 before 1950": compare_with_peers(read_prices("sp500", end="1949")),
    }
    shares = pd.DataFrame(compare_with_peers(prices) for _, prices in load_sp500_dataset().items())
    typical_share = shares.mean()
    # GARCH-t breaks down on one share with many unchanged prices, which would swell a mean.
    typical_share.update(shares.filter(like="Log score").median())
    groups = {
        "Mean of those three": pd.DataFrame(markets).mean(axis=1),
        f"{len(shares)} US shares: median difference, mean of the rest": typical_share,
        "WTI oil": compare_with_peers(wti.load().squeeze().dropna()),
    }
    rows = markets | groups | {"NASDAQ": compare_with_peers(nasdaq.load()["Adj Close"])}
    formats = ["+.3f", "+.3f", ".3f", ".3f", ".1f", ".1f"]
    print_table(
        f"Other series, after {WARM_UP} returns",
        ["Series", *shares.columns],
        ([name, *map(format, row, formats)] for name, row in rows.items()),
    )
    for name, row in groups.items():
        difference, _, accuracy, average, switches, _ = row
        print_targets(
            (f"{name}: log score above GARCH-t's", difference > 0),
            (f"{name}: the 200-day average's balanced accuracy", accuracy >= average),
            (f"{name}: at most 3 switches a year", switches <= MAX_SWITCHES),
        )


def measure_horizons() -> None:
    markets, rows = [Market(name).prices for name in breadth.CLASS_OF], []
    for horizon in HORIZONS:
        tables = (regimes.label(prices, horizon=horizon) for prices in markets)
        flags = pd.concat(breadth.flag_exceedances(table, horizon) for table in tables)
        rows.append([str(horizon), f"{len(flags):,}", f"{flags.mean():.2%}"])
    print_table(
        f"Losses beyond var_99_horizon: {len(markets)} markets, after {breadth.WARM_UP} returns",
        ["Horizon", "Days", "Exceedances"],
        rows,
    )


def measure_gaussian_fit() -> None:
    returns = peers.percent_returns(read_prices("sp500", start="1950"))

    def fit_ours(seed: int, **options: int) -> float:
        return fit(returns, Gaussian, 2, seed=seed, **options).log_likelihood

    def fit_theirs(seed: int, implementation: str) -> float:
        return peers.fit_hmmlearn(returns, seed, implementation).monitor_.history[-1]

    fits = {
        "`fit`, one start": partial(fit_ours, restarts=1),
        "`fit`, its default search": fit_ours,
        "hmmlearn, one start, its default of logarithms": partial(fit_theirs, implementation="log"),
        "hmmlearn, one start, scaling": partial(fit_theirs, implementation="scaling"),
    }
    optima = {name: [call(seed) for seed in SEEDS] for name, call in fits.items()}
    best = max(map(max, optima.values()))
    hits = {name: sum(best - one < SAME_OPTIMUM for one in own) for name, own in optima.items()}
    seconds = {n: mean(time_fastest(partial(call, s)) for s in SEEDS) for n, call in fits.items()}
    print_table(
        f"A two-state Gaussian fit to {len(returns):,} returns",
        ["Fit", "Mean seconds", f"Best optimum, of {len(SEEDS)} seeds"],
        ([name, f"{seconds[name]:.3f}", str(hits[name])] for name in fits),
    )
    own_names, peer_names = list(fits)[:2], list(fits)[2:]
    for name in own_names:
        print_targets(
            (f"{name}: the best optimum from every seed", hits[name] == len(SEEDS)),
            *(
                (f"{name}: a fifth of the time of {peer}", seconds[name] <= seconds[peer] / 5)
                for peer in peer_names
            ),
        )


def measure_many_series() -> None:
    returns = np.random.default_rng(0).standard_t(5, (N_DAYS, N_SERIES)) / 100
    days = pd.bdate_range("2000", periods=N_DAYS, name="Date")
    prices = pd.DataFrame(100 * np.exp(returns.cumsum(axis=0)), days).add_prefix("S")
    with tempfile.TemporaryDirectory() as folder:
        wide, files = Path(folder, "wide.csv"), [Path(folder, f"{name}.csv") for name in prices]
        prices.to_csv(wide, float_format="%.6g")
        for file, (_, close) in zip(files, prices.items(), strict=True):
            bars = {
                "Open": close.shift(),
                "High": close * 1.02,
                "Low": close / 1.02,
                "Close": close,
            }
            pd.DataFrame(bars).to_csv(file, float_format="%.6g")
        inputs = {"one file of closes": [wide, "--all-columns"], "a file of bars each": files}
        label, output = [*HMM, "regimes", "label"], ["-o", Path(folder, "out.csv")]
        everywhere = {"env": ENVIRONMENT, "preexec_fn": lambda: os.sched_setaffinity(0, CORES)}
        runs = {
            n: run_process(*label, *given, *output, **everywhere) for n, given in inputs.items()
        }
    print_table(
        f"The command on {N_SERIES} series of {N_DAYS:,} days, all written, on {len(CORES)} cores",
        ["Input", "Seconds"],
        ([name, f"{run.wall_seconds:.1f}"] for name, run in runs.items()),
    )


PARTS = {
    "sp500": measure_sp500,
    "others": measure_other_series,
    "horizons": measure_horizons,
    "fit": measure_gaussian_fit,
    "many": measure_many_series,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for part in parser.parse_args().only:
        PARTS[part]()
