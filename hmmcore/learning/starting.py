"""Starting values: a rough guess of each step's state, turned into a model."""

import numpy as np

from ..arrays import Bools, Floats, Ints, read_only
from ..clustering import cluster, standardised
from ..constraints import Rules
from ..emissions.base import Emissions
from ..errors import InputError
from ..model import HMM
from ..sequences import Batch

# States may differ in level, in spread, or only over a run of steps, so the guesses take turns
# at clustering single steps and averages over windows: (width, weight of the spread).
_VIEWS = ((1, 0.0), (15, 2.0), (5, 0.5), (1, 0.0), (60, 1.0), (3, 0.0), (25, 0.0), (7, 3.0))
_CLUSTERED_STEPS = 20_000
_LABELLED_STEPS = 2000


class Seeder:
    def __init__(self, blank: HMM, batch: Batch, rng: np.random.Generator) -> None:
        """`blank` is any model of the right shape."""
        self.blank, self.rng, self.n = blank, rng, blank.n_states
        self.x = np.asarray(batch.observed_sample(_CLUSTERED_STEPS), np.float64)
        if not len(self.x):
            raise InputError("x has no observations that are not missing")
        self.rules = Rules({}, lambda: self.x)
        self.known_x, self.known_states = self._labelled_steps(batch)
        self.labels_cover_all_states = len(np.unique(self.known_states)) == self.n

    def _labelled_steps(self, batch: Batch) -> tuple[Floats, Ints]:
        if batch.labels is None:
            return self.x[:0], np.zeros(0, np.int64)
        labels = np.where(batch.observed(batch.values), batch.labels, -1)
        by_state = [np.flatnonzero(labels == state) for state in range(self.n)]
        most = min(_LABELLED_STEPS, 10**7 // self.n**2 + 1)
        steps = np.concatenate([found[:: len(found) // most + 1] for found in by_state])
        return np.asarray(batch.values[steps], np.float64), labels[steps].astype(np.int64)

    def from_labels(self) -> HMM:
        weights = np.eye(self.n)[self.known_states]
        return self._model(self.known_x, weights, self.blank.transitions, pooled=1.0)

    def from_clusters(self, attempt: int) -> HMM:
        """States that have labelled steps start from those, and the others from clusters."""
        n, (width, spread_weight) = self.n, _VIEWS[attempt % len(_VIEWS)]
        points = standardised(self.blank.emissions.coordinates(self.x, self.rng))
        x = self.x
        if attempt:  # An outlier would claim a cluster every time, and swell every variance.
            usual = _usual(points)
            x, points = x[usual], standardised(self.blank.emissions.coordinates(x[usual], self.rng))
        view = _moving_average(points, width)
        if spread_weight:
            spread = np.sqrt(_moving_average(np.abs(points - view), width))
            view = np.hstack([view, standardised(spread) * spread_weight * view.std()])
        guess = cluster(view, n, self.rng)

        moves = np.bincount(guess[:-1] * n + guess[1:], minlength=n * n).reshape(n, n) + 1 / n
        transitions = 0.9 * moves / moves.sum(axis=1, keepdims=True) + 0.1 / n
        doubt = (1e-4, 0.1, 0.01)[attempt % 3] / n * self.rng.exponential(size=(len(guess), n))
        weights = (guess[:, None] == np.arange(n)) + doubt
        weights[:, self.known_states] = 0.0
        weights = np.concatenate([weights, np.eye(n)[self.known_states]])
        pooled = 1.0 if attempt or len(self.known_states) else 0.01
        return self._model(np.concatenate([x, self.known_x]), weights, transitions, pooled)

    def _model(self, x: Floats, weights: Floats, transitions: Floats, pooled: float) -> HMM:
        """A little of the pooled data keeps every observation possible in every state."""
        family: Emissions = self.blank.emissions
        points, _ = family.pseudo_observations(x)
        x = read_only(np.concatenate([x, points]))
        weights = np.concatenate([weights, np.full((len(points), self.n), pooled / len(points))])
        emissions = family.seeded(x, weights, self.rules, self.rng)
        return HMM(self.blank.start, transitions, emissions, self.blank.states)


def _usual(points: Floats) -> Bools:
    low, high = np.quantile(points, (0.01, 0.99), axis=0, method="nearest")
    slack = np.where(high > low, 3 * (high - low), np.inf)
    return np.asarray(((points >= low - slack) & (points <= high + slack)).all(axis=1))


def _moving_average(points: Floats, width: int) -> Floats:
    if width == 1:
        return points
    sums = np.concatenate([np.zeros((1, points.shape[1])), points.cumsum(axis=0)])
    steps = np.arange(len(points))
    begins, ends = (steps - width // 2).clip(min=0), (steps + width // 2 + 1).clip(max=len(points))
    return np.asarray((sums[ends] - sums[begins]) / (ends - begins)[:, None])
