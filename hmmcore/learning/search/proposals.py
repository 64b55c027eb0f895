"""Random guesses of each step's state, many at a time: fresh ones, and moves from an optimum."""

from collections.abc import Iterator

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.learning.search.initialisation import compute_window_features

_SMALLEST_SEED = 4
_SEED_PROBABILITY = 0.9
_SPLIT_FRACTIONS = (0.15, 0.6)
_TIME_SCALE = 8.0
_FEW_STEPS = 2000
_CACHED_CELLS = 1 << 15  # Larger arrays are fresh memory, which is slow to touch.


class Proposals:
    """Makes guesses, (count, N, places), from the steps' standardised `points`, (steps, D).

    States may differ in level, in spread, in what comes before or after them, or in when they
    occur. So each guess measures distances between steps in a space that is drawn from these.
    """

    def __init__(self, points: Floats, tile: Tile, n_states: int, rng: np.random.Generator) -> None:
        self.n, self.steps, self.rng = n_states, tile.steps, rng
        zeros = np.zeros_like(points)
        times = zeros + np.linspace(0, _TIME_SCALE, len(points))[:, None]
        spaces = [
            *[(points, zeros)] * 3,
            (compute_window_features(points, 3, 0.0), zeros),
            (compute_window_features(points, 25, 0.0), zeros),
            (compute_window_features(points, 7, 3.0),),
            *[(points, np.roll(points, 1, axis=0))] * 2,
            (points, np.roll(points, -1, axis=0)),
            (points, times),
        ]
        folded = tile.fold(np.hstack([part for space in spaces for part in space]))
        self._spaces = folded.reshape(len(spaces), -1, tile.places).astype(np.float32)
        numbers = tile.fold(np.arange(tile.steps))[0]
        self._places = np.unique(numbers, return_index=True)[1]
        self._padding = np.full(tile.places, np.inf, np.float32)
        self._padding[self._places] = 0.0

    def make_fresh(self, count: int) -> Iterator[Floats]:
        """Give each step to the nearest of N random steps, for a few guesses at a time."""
        spaces, centres = self._draw_centres(count, self.n)
        # On more steps, freeing one large array makes the allocator keep memory for the iterations.
        size = _CACHED_CELLS // (self.n * self.steps) + 1 if self.steps <= _FEW_STEPS else count
        for first in range(0, count, max(size, 1)):
            distances = self._measure(spaces[first : first + size], centres[first : first + size])
            is_nearest = distances == distances.min(axis=1, keepdims=True)
            yield is_nearest * (1 / is_nearest.sum(axis=1, keepdims=True, dtype=np.uint8))

    def make_moves(self, smoothed: Floats) -> Floats:
        """Merge one state of each run into the others, and reseed it around a random step.

        Half the seeds keep to that step's state, and so split it.
        """
        rng, runs = self.rng, np.arange(len(smoothed))
        freed = rng.integers(self.n, size=len(runs))
        guesses = smoothed + 1e-9
        guesses[runs, freed] = 0.0
        guesses /= guesses.sum(axis=1, keepdims=True)
        spaces, centres = self._draw_centres(len(runs), 1)
        distances = self._measure(spaces, centres)
        own_state = guesses[runs, :, centres[:, 0]].round(3).argmax(axis=1)
        is_alike, splits = guesses[runs, own_state] > 0.45, rng.random(len(runs)) < 0.5
        distances = distances[:, 0] + self._padding + 1e3 * (splits[:, None] & ~is_alike)
        sizes = np.where(
            splits,
            is_alike.sum(axis=1) * rng.uniform(*_SPLIT_FRACTIONS, len(runs)),
            _SMALLEST_SEED * (self.steps / self.n / _SMALLEST_SEED) ** rng.random(len(runs)),
        )
        sizes = np.minimum(np.maximum(sizes, _SMALLEST_SEED), self.steps - 1).astype(np.int64)
        seeds = _SEED_PROBABILITY * (distances <= np.sort(distances)[runs, sizes, None])
        guesses *= 1 - seeds[:, None]
        guesses[runs, freed] = seeds
        return guesses

    def _draw_centres(self, count: int, each: int) -> tuple[Ints, Ints]:
        """Return the number of a space for each guess, and its random places, (count, each)."""
        spaces = self.rng.integers(len(self._spaces), size=count)
        return spaces, self._places[self.rng.integers(self.steps, size=(count, each))]

    def _measure(self, spaces: Ints, centres: Ints) -> Floats:
        """Return squared distances from the centres, (count, each, places)."""
        gaps = self._spaces[spaces, None] - self._spaces[spaces[:, None], :, centres, None]
        return np.asarray(np.einsum("cedp,cedp->cep", gaps, gaps))
