"""Chooses the family of a column of numbers, by the BIC of an HMM of that column alone.

All likelihoods are densities in the column's own units. A value stands for the interval that it was
rounded from, so a continuous family sees it spread over that interval, and a probability is divided
by the interval's width.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import hmmcore
from hmmapps import track
from hmmapps.table.data.families import ANGLES, COUNTS, FAMILIES, ZERO_INFLATED
from hmmapps.table.data.order import Ints
from hmmapps.table.data.steps import UNKNOWN, choose_stretches
from hmmcore.arrays import Floats

COMPARED_ROWS = 5000
MAX_CODES = 10
QUICK: dict[str, Any] = {"restarts": 2, "tol": 0.1, "max_iter": 100}

# New data may leave a family's range, but never a Gaussian's. So any but the usual families must
# beat it by a difference in BIC that Kass and Raftery (1995) call strong evidence.
_USUAL = ("gaussian", "poisson", "categorical")
_STRONG = 6.0

# Both extensions of the Poisson are tried together only if one of them helps alone.
_BETWEEN = ("negative-binomial", ZERO_INFLATED + "poisson")
_MOST_GENERAL = ZERO_INFLATED + "negative-binomial"


def list_candidates(values: Floats) -> list[str]:
    """The families that can have given these values, the simpler ones first."""
    seen = values[~np.isnan(values)]
    if not len(seen):
        return ["gaussian"]
    has_zeros = bool((seen == 0).any())
    if COUNTS.contains(seen).all():
        if seen.max() <= 1:
            return ["categorical"]
        names = ["poisson", "negative-binomial"]
        names += [ZERO_INFLATED + name for name in names] if has_zeros else ["log-normal"]
        return ["gaussian", *names] + ["categorical"] * (len(np.unique(seen)) <= MAX_CODES)
    names = [ZERO_INFLATED * has_zeros + name for name in ("gamma", "log-normal", "beta")]
    names = [name for name in names if FAMILIES[name].support.contains(seen).all()]
    # Angles within half a circle never wrap around, so nothing tells them from other numbers.
    may_wrap = ANGLES.contains(seen).all() and math.pi < np.ptp(seen) < math.tau + 0.02
    return ["gaussian", *names] + ["von-mises"] * bool(may_wrap and (seen % 1).any())


@dataclass(frozen=True)
class Comparison:
    """What the fits of all columns share.

    Attributes:
        counts: The numbers of states to try, if there are no labels.
        labels: (T,) Each step's label as a number, or `UNKNOWN`.
        inputs: (T, any) The covariates of the means.
    """

    counts: range
    labels: Ints | None
    inputs: Floats | None

    def choose(self, columns: dict[str, Floats], partners: dict[str, Floats] | None) -> list[str]:
        """Return a family for each column.

        `partners` are the columns known to be Gaussian, or None if Gaussians are uncorrelated.
        """
        named = track(columns.items(), "choosing families")
        bics = {name: self._compare(values) for name, values in named}
        chosen = {name: _pick(own) for name, own in bics.items()}
        rivals = {name: own for name, own in bics.items() if "gaussian" in own}
        bic_gains = {name: own["gaussian"] - own[chosen[name]] for name, own in rivals.items()}
        if partners is not None and any(bic_gains.values()) and len(bic_gains) + len(partners) > 1:
            together = {name: columns[name] for name in bic_gains} | partners
            bic_gains |= dict.fromkeys(partners, 0.0)
            kept = self._find_correlated(list(together.values()), list(bic_gains.values()))
            chosen |= {name: "gaussian" for k, name in enumerate(together) if k in kept}
        return [chosen[name] for name in columns]

    def _compare(self, values: Floats) -> dict[str, float]:
        names = list_candidates(values)
        steps = choose_stretches(np.flatnonzero(~np.isnan(values)), COMPARED_ROWS)
        # Student's t is slow to fit, so it takes part only where heavy tails could add states.
        if len(self.counts) > 1 and len(steps) and not COUNTS.contains(values[steps]).all():
            names.append("student-t")
        if len(names) == 1:
            return {names[0]: 0.0}
        bics: dict[str, float] = {}
        for name in names:
            if name != _MOST_GENERAL or min(bics[each] for each in _BETWEEN) < bics["poisson"]:
                bics[name] = self._measure(name, values[steps], steps)
        return bics

    def _measure(self, name: str, x: Floats, steps: Ints) -> float:
        """Return the family's lowest BIC, adding states until it rises."""
        family, offset = FAMILIES[name], 0.0
        if name == "categorical":
            x = np.unique(x, return_inverse=True)[1].astype(np.float64)
        elif not name.endswith(("poisson", "binomial")):
            spread, width = _spread(x)
            is_mass = (x == 0) & name.startswith(ZERO_INFLATED)
            x = np.where(family.support.contains(spread) & ~is_mass, spread, x)
            offset = 2 * is_mass.sum() * math.log(width)
        kind, best = family.get_class(self.inputs is not None), math.inf
        inputs = None if kind is family.plain or self.inputs is None else self.inputs[steps]
        for options in self._list_options(steps):
            fit = hmmcore.fit(x, kind, inputs=inputs, **options, **QUICK)
            # The user has asked for the slopes, so they do not count against a family.
            n_slopes = fit.model.n_states * fit.model.n_inputs
            if (bic := fit.bic - n_slopes * math.log(len(x))) >= best:
                break
            best = bic
        return best + offset

    def _list_options(self, steps: Ints) -> list[dict[str, Any]]:
        if self.labels is None or (known := self.labels[steps]).max() == UNKNOWN:
            return [{"n_states": count} for count in self.counts]
        return [{"labels": np.unique(np.append(known, UNKNOWN), return_inverse=True)[1][:-1] - 1}]

    def _find_correlated(self, columns: list[Floats], bic_gains: list[float]) -> list[int]:
        """Return the columns that stay in one multivariate Gaussian.

        A column leaves it only if its own family's gain in BIC is worth more than its correlations.
        They are worth nothing if a state sits on one of its values, where a Gaussian collapses.
        """
        steps = choose_stretches(np.arange(len(columns[0])), COMPARED_ROWS)
        spread, widths = zip(*(_spread(values[steps]) for values in columns), strict=True)
        x = np.column_stack(spread)
        options = self._list_options(steps)[-1] | QUICK
        model = hmmcore.fit(x, hmmcore.Gaussian, prior=hmmcore.Prior(emissions=1), **options).model
        sizes = model.smooth(x, labels=options.get("labels")).T @ ~np.isnan(x)
        sds = np.sqrt(np.einsum("nii->ni", model.emissions.covariances))
        has_spread = 2 * sds.min(axis=0) > widths
        kept = list(range(len(columns)))
        while kept:
            own = model.emissions.covariances[:, kept][:, :, kept]
            # This product of diagonals is 1 / (1 - R ** 2), of each column on the others.
            inflation = np.einsum("nii,nii->ni", own, np.linalg.inv(own))
            cost = (len(kept) - 1) * model.n_states * math.log(len(x))
            worth = ((sizes[:, kept] * np.log(inflation)).sum(axis=0) - cost).clip(min=0)
            if (net_gains := np.take(bic_gains, kept) - worth * has_spread[kept]).max() <= 0:
                break
            del kept[net_gains.argmax()]
        return kept


def _pick(bics: dict[str, float]) -> str:
    bars = dict.fromkeys(bics, bics.get("gaussian", math.inf))
    # New counts may be zero, which a log-normal cannot be.
    bars["log-normal"] = min(bics.get(name, math.inf) for name in ("gaussian", "negative-binomial"))
    names = (name for name in bics if name in _USUAL or bics[name] < bars[name] - _STRONG)
    return min(names, key=bics.__getitem__)


def _spread(x: Floats) -> tuple[Floats, float]:
    """Return the values spread over their unit of rounding, and that unit."""
    distinct = np.unique(x[~np.isnan(x)])
    is_whole = len(distinct) < 2 or not (distinct % 1).any()
    width = 1.0 if is_whole else float(np.diff(distinct).min())
    seed = np.nan_to_num(x).view(np.uint32)  # Each column needs noise of its own.
    return x + width * np.random.default_rng(seed).uniform(-0.5, 0.5, len(x)), width
