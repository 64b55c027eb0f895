"""Starting values for EM: a rough guess of each step's state, turned into a model."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints, make_read_only
from hmmcore.constraints import Rules
from hmmcore.data.kmeans import cluster, quantiles, standardise
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.models.hmm import HMM

# States may differ in level, in spread, or only over a run of steps, so the guesses take turns
# at clustering single steps and averages over windows: (width, weight of the spread).
_WINDOWS = ((1, 0.0), (15, 2.0), (5, 0.5), (1, 0.0), (60, 1.0), (3, 0.0), (25, 0.0), (7, 3.0))
_CLUSTERED_STEPS = 20_000
_LABELLED_STEPS = 2000
# The most log-likelihood that one step counts for in the cost of merging two states. The merged
# state is refitted, so an outlier costs less than it would with the present parameters.
_MAX_LOSS = 20.0
_MAX_MERGES, _SMALL_MERGES = 12, 2
_MIXED_STEPS = 200
_SURPRISES, _MAX_SCANNED_STEPS = 16, 5_000_000


class Merge(NamedTuple):
    """A guess of each step's state, in which no step has the state `freed`."""

    guess: Ints
    freed: int


class Initialiser:
    """Makes starting models of the shape of `template`, from a sample of the batch."""

    def __init__(self, template: HMM, batch: Batch, rng: np.random.Generator) -> None:
        self.template, self.rng, self.n = template, rng, template.n_states
        self.x = np.asarray(batch.sample_observed(_CLUSTERED_STEPS), np.float64)
        if not len(self.x):
            raise InputError("x has no observations that are not missing")
        self.rules = Rules({}, lambda: self.x)
        self.labelled_x, self.labelled_states = self._sample_labelled(batch)
        self.labels_cover_all_states = len(np.unique(self.labelled_states)) == self.n

    def _sample_labelled(self, batch: Batch) -> tuple[Floats, Ints]:
        if batch.labels is None:
            return self.x[:0], np.zeros(0, np.int64)
        labels = np.where(batch.is_observed(batch.values), batch.labels, -1)
        by_state = [np.flatnonzero(labels == state) for state in range(self.n)]
        most = min(_LABELLED_STEPS, 10**7 // self.n**2 + 1)
        steps = np.concatenate([found[:: len(found) // most + 1] for found in by_state])
        return np.asarray(batch.values[steps], np.float64), labels[steps].astype(np.int64)

    def from_labels(self) -> HMM:
        weights = np.eye(self.n)[self.labelled_states]
        return self._make_model(self.labelled_x, weights, self.template.transitions, pooled=1.0)

    def from_clusters(self, attempt: int) -> HMM:
        """Start states with labelled steps from those, and the others from k-means clusters."""
        x, points = self._inliers if attempt else (self.x, self._all_points)
        features = compute_window_features(points, *_WINDOWS[attempt % len(_WINDOWS)])
        guess = cluster(features, self.n, self.rng)
        jitter = (1e-4, 0.1, 0.01)[attempt % 3]
        pooled = 1.0 if attempt or len(self.labelled_states) else 0.01
        return self._from_guess(x, guess, jitter, pooled, mixed=0.1)

    def from_quantiles(self) -> HMM:
        """Return a quick model in the data's units, whose states take the steps in rising order."""
        ranks = self._all_points[:, 0].argsort(kind="stable").argsort()
        weights = np.eye(self.n)[ranks * self.n // len(ranks)]
        return self._make_model(self.x, weights, self.template.transitions, pooled=1.0)

    @property
    def has_outliers(self) -> bool:
        return not _is_inlier(self._all_points).all()

    def list_merges(self, model: HMM) -> list[Merge]:
        """Guess the steps' states under `model`, with each of the most alike pairs merged.

        EM alone cannot leave a fit that has two states on one cluster and one state on two.
        """
        n, (x, _) = self.n, self._inliers
        # The sample's stretches are joined by transitions that the model may rule out.
        matrix = model.chain.part.transition_matrix()
        ergodic = HMM(self.template.start, 0.99 * matrix + 0.01 / n, model.emissions)
        sample = Inference(ergodic.chain, ergodic.emissions, Batch(x, np.array((0, len(x)))))
        guess = sample.sample_posterior(self.rng).astype(np.int64)
        scores = model.emissions.log_density(make_read_only(x))
        gaps = (scores[np.arange(len(x)), guess, None] - scores).clip(max=_MAX_LOSS)
        sums = np.array([gaps[guess == state].sum(axis=0) for state in range(n)])
        means = sums / (1 + np.bincount(guess, minlength=n))[:, None]
        # A pair is cheap to merge if one state has few steps, or if their emissions are alike.
        pairs = list(combinations(range(n), 2))
        small, alike = (
            sorted(pairs, key=losses.round(6).__getitem__)
            for losses in (np.minimum(sums, sums.T), means + means.T)
        )
        chosen = list(dict.fromkeys(small[:_SMALL_MERGES] + alike))[:_MAX_MERGES]
        return [Merge(np.where(guess == freed, kept, guess), freed) for kept, freed in chosen]

    def from_merge(self, merge: Merge) -> HMM:
        """Return a model that all but lacks the freed state."""
        return self._from_guess(self._inliers[0], merge.guess, 1e-4, pooled=0.1, mixed=1e-6)

    def from_surprises(self, merge: Merge, surprises: Floats) -> HMM:
        """Return a start in which the freed state has one visit, with these observations."""
        x = np.concatenate([surprises, self._inliers[0]])
        guess = np.append(np.full(len(surprises), merge.freed), merge.guess)
        return self._from_guess(x, guess, 1e-5, pooled=0.1, mixed=1 / len(x))

    def from_splits(self, merge: Merge, count: int) -> Iterator[HMM]:
        """Yield starts in which the freed state takes a part of another, the widest first."""
        x, points = self._inliers
        members = [np.flatnonzero(merge.guess == state) for state in np.unique(merge.guess)]
        members.sort(key=lambda steps: -round(len(steps) * points[steps].var(axis=0).sum(), 6))
        mixed = min(0.1, _MIXED_STEPS / len(x))  # More would hide the states that last long.
        for attempt in range(count):
            turn, rank = divmod(attempt, len(members))
            steps, guess = members[rank], merge.guess.copy()
            # The parts of a state that lasts long may differ only over a whole visit.
            visit = len(steps) // (1 + np.count_nonzero(np.diff(steps) > 1))
            windows = (_WINDOWS[0], (max(visit, 3), 0.0), *_WINDOWS[1:])
            features = compute_window_features(points[steps], *windows[turn % len(windows)])
            guess[steps[cluster(features, 2, self.rng) == 1]] = merge.freed
            yield self._from_guess(x, guess, 1e-4, pooled=0.1, mixed=mixed)

    @cached_property
    def _all_points(self) -> Floats:
        return self._to_points(self.x)

    @cached_property
    def _inliers(self) -> tuple[Floats, Floats]:
        """The steps without outliers, and their points. An outlier would claim a cluster."""
        x = self.x[_is_inlier(self._all_points)]
        return x, self._to_points(x)

    def _to_points(self, x: Floats) -> Floats:
        return standardise(self.template.emissions.embed(x, self.rng))

    def _from_guess(
        self, x: Floats, guess: Ints, jitter: float, pooled: float, mixed: float
    ) -> HMM:
        n = self.n
        counts = np.bincount(guess[:-1] * n + guess[1:], minlength=n * n).reshape(n, n) + 1 / n
        transitions = (1 - mixed) * counts / counts.sum(axis=1, keepdims=True) + mixed / n
        noise = jitter / n * self.rng.exponential(size=(len(guess), n))
        weights = (guess[:, None] == np.arange(n)) + noise
        weights[:, self.labelled_states] = 0.0
        weights = np.concatenate([weights, np.eye(n)[self.labelled_states]])
        return self._make_model(np.concatenate([x, self.labelled_x]), weights, transitions, pooled)

    def _make_model(self, x: Floats, weights: Floats, transitions: Floats, pooled: float) -> HMM:
        """Fit to weighted steps, with a little pooled data to keep every observation possible."""
        family: Emissions = self.template.emissions
        points, _ = family.pseudo_observations(x)
        x = make_read_only(np.concatenate([x, points]))
        weights = np.concatenate([weights, np.full((len(points), self.n), pooled / len(points))])
        emissions = family.initialise(x, weights, self.rules, self.rng)
        return HMM(self.template.start, transitions, emissions, self.template.states)


def find_least_likely(model: HMM, batch: Batch) -> Floats:
    """Return the few observations that the model predicts worst."""
    batch = batch.truncate(min(len(batch.values), _MAX_SCANNED_STEPS))
    scores = np.empty(len(batch.values))
    Inference(model.chain, model.emissions, batch).log_likelihood(scores)
    scores[~batch.is_observed(batch.values)] = np.inf
    worst = np.sort(scores.argpartition(min(_SURPRISES, len(scores)) - 1)[:_SURPRISES])
    return np.asarray(batch.values[worst[scores[worst] < np.inf]], np.float64)


def compute_window_features(points: Floats, width: int, spread_weight: float) -> Floats:
    """Return the points' moving average and, if it has a weight, their moving spread."""
    level = _moving_average(points, width)
    if not spread_weight:
        return level
    spread = np.sqrt(_moving_average(np.abs(points - level), width))
    return np.hstack([level, standardise(spread) * spread_weight * level.std()])


def _is_inlier(points: Floats) -> Bools:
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
