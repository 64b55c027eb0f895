"""One column's histogram, and the part of it that each state accounts for."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Array, Floats
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.bounded.von_mises import VonMises
from hmmcore.emissions.discrete.binomial import Binomial
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.emissions.discrete.multinomial import Multinomial
from hmmcore.emissions.independent import Independent
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.tiling.plans import Job
from hmmcore.inference.tiling.workspace import Workspace

_ROWS, _GRID, _MAX_CELLS = 400, 240, 4_000_000
_MAX_BARS, _MAX_SYMBOLS, _TAIL, _CROWDED = 60, 20, 0.001, 0.05


class Sample(NamedTuple):
    """Some steps (M, any), their state probabilities (K, M), and sums of those (K, D).

    K is the number of states, or of their combinations if the family has a memory. A column's sums
    are over all the steps at which it is observed.
    """

    rows: Floats
    probabilities: Floats
    totals: Floats


class Histogram(NamedTuple):
    """Bars between `edges`, and each state's curve (N, points) if the family can give it."""

    edges: Floats
    heights: Floats
    points: Floats
    curves: Floats | None
    is_discrete: bool
    note: str = ""
    symbols: list[str] | None = None
    is_logged: bool = False


def mark_missing(family: Emissions, x: Array) -> Array:
    """Return the steps as rows, with NaN in place of the code for a missing symbol."""
    rows = x.reshape(len(x), -1)
    if isinstance(family, Categorical):
        return np.where(rows < family.n_symbols, rows, np.nan)
    return rows


def sample_steps(inference: Inference) -> Sample:
    """Smooth the data, keeping only what the curves need, so that memory stays small."""
    family, rng = inference.emissions, np.random.default_rng(0)
    size = family.n_states ** (1 + family.memory)

    def work(job: Job, workspace: Workspace) -> list[Sample]:
        found = []
        for trellis, states in inference.iterate_smoothed(job, workspace):
            if (x := trellis.scored.x) is not None:
                missing = trellis.scored.missing
                is_observed = True if missing is None else ~missing
                places = np.flatnonzero((trellis.step_weights > 0) & is_observed)
                own = inference.chain.sum_by_state(states, size)[:, places]
                kept = slice(None, None, len(places) // _ROWS + 1)
                rows = mark_missing(family, x)[places]
                totals = own @ ~np.isnan(rows[:, : family.n_features])
                found.append(Sample(rows[kept].copy(), own[:, kept].copy(), totals))
        return found

    rows, probabilities, totals = zip(*chain(*inference.map_jobs(work, list)), strict=True)
    order = rng.permutation(sum(map(len, rows)))[:_ROWS]
    return Sample(np.vstack(rows)[order], np.hstack(probabilities)[:, order], np.sum(totals, 0))


class Marginal:
    """The fitted distribution of one column, averaged over the lags and covariates of a sample.

    Attributes:
        family: The family of this column alone, or of the columns that are modelled with it.
        is_given: Whether the family does not model the column, as with a number of trials.
    """

    def __init__(self, family: Emissions, column: int, sample: Sample) -> None:
        rows, probabilities, totals = sample.rows, sample.probabilities, sample.totals[:, column]
        while isinstance(family, Independent):
            ends = np.cumsum([inner.n_features for inner in family.families])
            k, inputs = int(ends.searchsorted(column, "right")), rows[:, family.n_features :]
            family = family.families[k]
            begin = int(ends[k]) - family.n_features
            rows = np.hstack([rows[:, begin : ends[k]], inputs[:, : family.n_inputs]])
            column -= begin
        most = _MAX_CELLS // (_GRID * len(totals) * family.n_features) if rows.shape[1] > 1 else 1
        kept = np.flatnonzero(~np.isnan(rows[:, column]))[: max(most, 1)]
        weights = probabilities[:, kept] + 1e-12
        self._fractions = totals[:, None] / (totals.sum() or 1.0)
        self._rows, self._weights = rows[kept], weights / weights.sum(1)[:, None] * self._fractions
        self.family, self._column = family, column
        self.is_given = isinstance(family, Binomial) and family.varying and column == 1

    def make_histogram(self, values: Floats, weights: Floats | None) -> Histogram:
        """Bin the column's observed `values`, in the way that suits the family."""
        if isinstance(self.family, Categorical):
            return self._count_symbols(self.family, values, weights)
        if isinstance(self.family, VonMises):
            low = 0.0 if values.min() >= 0 and values.max() > np.pi else -np.pi
            return self._bin((values - low) % math.tau + low, weights, low, low + math.tau)
        cut = int(_TAIL * len(values))
        low, high = np.partition(values, [cut, -1 - cut])[[cut, -1 - cut]]
        shown = np.unique(values[(values >= low) & (values <= high)])
        note = "without the furthest 0.2%" * bool(low > values.min() or high < values.max())
        probes = shown[np.linspace(0, len(shown) - 1, min(len(shown), _GRID)).astype(int)]
        masses = self._average(self.family.masses, probes)
        is_atom = np.zeros(len(probes)) if masses is None else masses.max(axis=0) > 0
        has_cumulative = self._average(self.family.cumulative, probes[:1]) is not None
        if (shown % 1 == 0).all() and (is_atom.mean() > 0.5 or not has_cumulative):
            return self._count_integers(values, weights, low, high)._replace(note=note)
        if masses is not None and is_atom[0] and len(shown) > 1:  # As with zero inflation.
            observed = np.average(values == low, weights=weights)
            note = f"{observed:.1%} are {low:g}, fitted {masses[:, 0].sum():.1%}"
            low = shown[1]
        return self._bin(values, weights, low, high)._replace(note=note)

    def _count_symbols(
        self, family: Categorical, values: Floats, weights: Floats | None
    ) -> Histogram:
        counts = np.bincount(values.astype(int), weights, family.n_symbols)
        codes = np.sort(np.argsort(-counts, kind="stable")[:_MAX_SYMBOLS])
        curves = family.probabilities[:, codes] * self._fractions
        edges = np.arange(-0.5, len(codes), dtype=np.float64)
        names = family.symbols or range(len(counts))
        note = f"the {len(codes)} commonest symbols" * (len(codes) < len(counts))
        heights, symbols = counts[codes] / counts.sum(), [str(names[code]) for code in codes]
        return Histogram(edges, heights, edges[1:] - 0.5, curves, True, note, symbols)

    def _count_integers(
        self, values: Floats, weights: Floats | None, low: float, high: float
    ) -> Histogram:
        width = (high - low) // _MAX_BARS + 1
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
        points = edges[1:] - width / 2
        below = self._average(self.family.cumulative, np.append(low, edges[1:] - 0.5))
        first = self._average(self.family.masses, np.array([low]))
        if below is None or first is None:
            curves = self._compute_densities(np.floor(points))
        else:
            below[:, :1] -= first
            curves = np.diff(below) / width
        return Histogram(edges, _measure_bars(values, weights, edges), points, curves, True)

    def _bin(self, values: Floats, weights: Floats | None, low: float, high: float) -> Histogram:
        """Values that would crowd into the first few bars are binned by their logarithms."""
        count = int(np.clip(1.5 * np.sqrt(len(values)), 8, _MAX_BARS))
        is_logged = bool(low > 0 and np.median(values) - low < _CROWDED * (high - low))
        low, high = np.histogram_bin_edges([low, high], 1)  # This widens an empty range.
        spaced: Callable[..., Floats] = np.geomspace if is_logged else np.linspace
        edges, grid = spaced(low, high, count + 1), spaced(low, high, _GRID)
        points, below = (grid[1:] + grid[:-1]) / 2, self._average(self.family.cumulative, grid)
        if below is None:
            curves = self._compute_densities(points)
        else:  # An angle's distribution function starts again after pi.
            rises = np.diff(below)
            if isinstance(self.family, VonMises):
                rises += self._fractions * (rises < -self._fractions / 1e6)
            curves = rises / np.diff(grid)
        heights = _measure_bars(values, weights, edges)
        if is_logged:
            heights *= np.diff(edges) / np.diff(np.log(edges))
            curves = None if curves is None else curves * points
        return Histogram(edges, heights, points, curves, False, is_logged=is_logged)

    def _compute_densities(self, points: Floats) -> Floats | None:
        """Without a distribution function, only a lone column has a known marginal."""
        if self.family.n_features > 1:
            return None
        return self._average(lambda x: np.exp(self.family.log_density(x))[..., None], points)

    def _average(
        self, compute: Callable[[Floats], Floats | float], points: Floats
    ) -> Floats | None:
        """Return the weighted results (N, points) with the column set to each point, if known."""
        (size, count), n = self._weights.shape, self.family.n_states
        x = np.tile(self._rows, (len(points), 1))
        x[:, self._column] = points.repeat(count)
        if isinstance(self.family, Multinomial):  # Each step keeps its total.
            x[:, self._column - 1] += np.tile(self._rows.sum(axis=1), len(points)) - x.sum(axis=1)
        with suppress(InputError), np.errstate(all="ignore"):
            found = compute(x[:, 0] if x.shape[1] == 1 else x) if count else np.nan
            table = np.broadcast_to(found, (len(x), size, self.family.n_features))
            own = table[..., self._column].reshape(len(points), count, size)
            if count and not np.isnan(own).all():
                mixed = np.einsum("pmk,km->kp", np.nan_to_num(own), self._weights)
                return np.asarray(mixed.reshape(n, -1, len(points)).sum(axis=1))
        return None


def _measure_bars(values: Floats, weights: Floats | None, edges: Floats) -> Floats:
    """Return densities that are fractions of all the values, even those outside the edges."""
    total = len(values) if weights is None else weights.sum()
    return np.asarray(np.histogram(values, edges, weights=weights)[0] / total / np.diff(edges))
