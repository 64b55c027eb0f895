"""Starting values: a rough guess of each step's state, turned into a model."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints, read_only
from hmmcore.constraints import Rules
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.learning.kmeans import cluster, quantiles, standardised
from hmmcore.models.hmm import HMM

# States may differ in level, in spread, or only over a run of steps, so the guesses take turns
# at clustering single steps and averages over windows: (width, weight of the spread).
_VIEWS = ((1, 0.0), (15, 2.0), (5, 0.5), (1, 0.0), (60, 1.0), (3, 0.0), (25, 0.0), (7, 3.0))
_CLUSTERED_STEPS = 20_000
_LABELLED_STEPS = 2000
_MOST_LOSS = 20.0  # For one step: a state that took it over would widen to allow it.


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
        x, points = self._usual_steps if attempt else (self.x, self._all_points)
        guess = cluster(_view(points, attempt), self.n, self.rng)
        doubt = (1e-4, 0.1, 0.01)[attempt % 3]
        pooled = 1.0 if attempt or len(self.known_states) else 0.01
        return self._from_guess(x, guess, doubt, pooled)

    def regrouped(self, model: HMM, count: int) -> Iterator[HMM]:
        """Starts like `model`, with the state that is least missed moved to split another.

        Updates alone cannot leave a fit that has two states on one group and one state on two.
        """
        n, (x, points) = self.n, self._usual_steps
        # The sample's stretches are joined by moves that the model may rule out.
        matrix = model.chain.part.as_sparse().toarray() if model.n_inputs else model.transitions
        loose = HMM(self.blank.start, 0.99 * matrix + 0.01 / n, model.emissions)
        sample = Inference(loose.chain, loose.emissions, Batch(x, np.array((0, len(x)))))
        guess = sample.sample_posterior(self.rng).astype(np.int64)
        scores = model.emissions.log_density(read_only(x))
        own = scores[np.arange(len(x)), guess]
        losses = np.array(
            [
                (own[guess == k, None] - scores[guess == k]).clip(max=_MOST_LOSS).sum(0)
                for k in range(n)
            ]
        )
        np.fill_diagonal(losses, np.inf)
        spare, heir = divmod(int(losses.round(6).argmin()), n)
        guess[guess == spare] = heir

        members = [np.flatnonzero(guess == state) for state in np.unique(guess)]
        members.sort(key=lambda steps: -round(len(steps) * points[steps].var(axis=0).sum(), 6))
        for attempt in range(count):
            turn, rank = divmod(attempt, len(members))
            steps, split = members[rank], guess.copy()
            split[steps[cluster(_view(points[steps], turn), 2, self.rng) == 1]] = spare
            yield self._from_guess(x, split, doubt=1e-4, pooled=0.1)

    @cached_property
    def _all_points(self) -> Floats:
        return self._points(self.x)

    @cached_property
    def _usual_steps(self) -> tuple[Floats, Floats]:
        """With their points. An outlier would claim a cluster every time, and swell variances."""
        x = self.x[_usual(self._all_points)]
        return x, self._points(x)

    def _points(self, x: Floats) -> Floats:
        return standardised(self.blank.emissions.coordinates(x, self.rng))

    def _from_guess(self, x: Floats, guess: Ints, doubt: float, pooled: float) -> HMM:
        n = self.n
        moves = np.bincount(guess[:-1] * n + guess[1:], minlength=n * n).reshape(n, n) + 1 / n
        transitions = 0.9 * moves / moves.sum(axis=1, keepdims=True) + 0.1 / n
        noise = doubt / n * self.rng.exponential(size=(len(guess), n))
        weights = (guess[:, None] == np.arange(n)) + noise
        weights[:, self.known_states] = 0.0
        weights = np.concatenate([weights, np.eye(n)[self.known_states]])
        return self._model(np.concatenate([x, self.known_x]), weights, transitions, pooled)

    def _model(self, x: Floats, weights: Floats, transitions: Floats, pooled: float) -> HMM:
        """A little of the pooled data keeps every observation possible in every state."""
        family: Emissions = self.blank.emissions
        points, _ = family.pseudo_observations(x)
        x = read_only(np.concatenate([x, points]))
        weights = np.concatenate([weights, np.full((len(points), self.n), pooled / len(points))])
        emissions = family.seeded(x, weights, self.rules, self.rng)
        return HMM(self.blank.start, transitions, emissions, self.blank.states)


def _view(points: Floats, attempt: int) -> Floats:
    width, spread_weight = _VIEWS[attempt % len(_VIEWS)]
    level = _moving_average(points, width)
    if not spread_weight:
        return level
    spread = np.sqrt(_moving_average(np.abs(points - level), width))
    return np.hstack([level, standardised(spread) * spread_weight * level.std()])


def _usual(points: Floats) -> Bools:
    low, high = quantiles(points, 0.01), quantiles(points, 0.99)
    slack = np.where(high > low, 3 * (high - low), np.inf)
    return np.asarray(((points >= low - slack) & (points <= high + slack)).all(axis=1))


def _moving_average(points: Floats, width: int) -> Floats:
    if width == 1:
        return points
    sums = np.concatenate([np.zeros((1, points.shape[1])), points.cumsum(axis=0)])
    steps = np.arange(len(points))
    begins, ends = (steps - width // 2).clip(min=0), (steps + width // 2 + 1).clip(max=len(points))
    return np.asarray((sums[ends] - sums[begins]) / (ends - begins)[:, None])
