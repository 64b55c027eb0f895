"""Learning state durations (a hidden semi-Markov model), and a second-order chain."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, number
from hmmcore import HMM, Durations, Gaussian, HigherOrder, SmoothDurations, fit
from hmmcore.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STEPS, MAX_DURATION, TRUTH = 10_000, 40, "truth"
_LENGTHS = np.arange(1, MAX_DURATION + 1)
_SHAPES = "One peak", "Two peaks"


def measure(seed: int) -> Metrics:
    return {"durations": _measure_durations(seed), "orders": _measure_orders(seed)}


def _make_peak(centre: float, width: float) -> Floats:
    heights = np.exp(-0.5 * ((_LENGTHS - centre) / width) ** 2)
    return np.asarray(heights / heights.sum())


def _get_duration_pmf(transitions: Any) -> Floats:
    """Return each state's probabilities of durations of 1 to `MAX_DURATION` steps."""
    if isinstance(transitions, np.ndarray):
        self_transitions = transitions.diagonal()[:, None]
        return np.asarray((1 - self_transitions) * self_transitions ** (_LENGTHS - 1))
    table = transitions.table.copy()
    table[:, -1] *= 1 - transitions.tails
    return np.asarray(table)


def _score_held_out(model: HMM, truth: HMM, seed: int) -> float:
    return model.log_likelihood(truth.sample(5 * STEPS, seed + 1).observations) / (5 * STEPS)


def _measure_durations(seed: int) -> Metrics:
    table = [_make_peak(12, 3.5), (_make_peak(5, 1.5) + _make_peak(22, 3)) / 2]
    truth = HMM([0.5, 0.5], Durations([[0, 1], [1, 0]], table), Gaussian([0, 2.5], [1, 1]))
    x = truth.sample(STEPS, seed).observations
    models = {TRUTH: truth, "plain matrix": fit(x, Gaussian, 2).model}
    for kind in SmoothDurations, Durations:
        models[kind.__name__] = fit(x, Gaussian, 2, transitions=kind, longest=MAX_DURATION).model
    return {
        name: {
            "lengths": _get_duration_pmf(model.transitions),
            "held_out": _score_held_out(model, truth, seed),
        }
        for name, model in models.items()
    }


def _measure_orders(seed: int) -> Metrics:
    table = np.random.default_rng(seed).dirichlet(np.ones(3), (3, 3))
    truth = HMM(np.full(3, 1 / 3), HigherOrder(table), Gaussian([0, 3, 6], [1, 1, 1]))
    x = truth.sample(STEPS, seed).observations
    rows = {}
    for order in 1, 2, 3:
        result = fit(x, Gaussian, 3, transitions=HigherOrder, order=order)
        rows[str(order)] = {
            "parameters": result.n_parameters,
            "bic": result.bic,
            "error": np.abs(result.model.transitions.table - table).mean(),
            "held_out": _score_held_out(result.model, truth, seed),
        }
    return {"fits": rows, TRUTH: _score_held_out(truth, truth, seed)}


def write(paper: Paper, ours: Metrics) -> None:
    durations, orders = ours["durations"], ours["orders"]
    paper.section("Durations")
    paper.text(f"""
        Two Gaussian states, 2.5 standard deviations apart, are fitted on {STEPS:,} steps with
        `longest={MAX_DURATION}`. One state's duration distribution has one peak, and the other's
        two. The distance is the total variation distance from the true distribution. The held-out
        score is the log-likelihood per step, on five times as many new steps.
        """)
    true = durations[TRUTH]["lengths"]
    rows = (
        [name, *(1 - np.minimum(own["lengths"], true).sum(axis=1)), _format_score(own["held_out"])]
        for name, own in durations.items()
    )
    paper.table(["Durations", *(f"Distance, {s.lower()}" for s in _SHAPES), "Held out"], rows)
    paper.picture(
        "durations", "True and learnt duration distributions.", partial(_draw_durations, durations)
    )

    paper.section("A higher-order chain")
    paper.text(f"""
        A random second-order chain on three Gaussian states, three standard deviations apart,
        is fitted on {STEPS:,} steps. The error is the mean absolute error of the transition
        probabilities. The true model's held-out score is {_format_score(orders[TRUTH])}.
        """)
    rows = (
        [order, own["parameters"], round(own["bic"]), own["error"], _format_score(own["held_out"])]
        for order, own in orders["fits"].items()
    )
    paper.table(["Order", "Parameters", "BIC", "Error", "Held out"], rows)


def _format_score(value: float) -> str:
    return number(value, digits=4)


def _draw_durations(durations: Metrics, figure: "Figure") -> None:
    for state, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for name, own in durations.items():
            if name == TRUTH:
                axes.bar(_LENGTHS, own["lengths"][state], 1, color="0.85", label=name)
            else:
                axes.plot(_LENGTHS, own["lengths"][state], lw=1.2, label=name)
        axes.set(title=_SHAPES[state], xlabel="steps")
    figure.axes[0].set(ylabel="probability")
    figure.axes[0].legend(frameon=False)
