"""Inference over one tile: in scaled arithmetic where that is safe, and in logarithms otherwise.

Messages between tiles are always logarithms, so each tile makes that choice for itself.
"""

from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array, Floats, Pointers, log_of
from .errors import ImpossibleSequenceError, InputError
from .kernels import layout, paths, posterior, sweep
from .kernels.arithmetic import BEST, LOG, SCALED
from .kernels.simd import LANES
from .sequences import Batch
from .tiles import Scored, Tile
from .workspace import Workspace

if TYPE_CHECKING:
    from .chain import Chain
    from .emissions.base import Emissions

_LOG_TINY = -690.0  # A possible state enters a scaled tile with at least this, never with zero.


class Trellis:
    """The arrays that methods return are views of the workspace, valid until its next use."""

    def __init__(
        self,
        chain: "Chain",
        emissions: "Emissions",
        batch: Batch,
        tile: Tile,
        entry: Floats | None,
        space: Workspace,
    ) -> None:
        """`entry` is the log prediction for the first step, or None if a sequence starts there."""
        self.chain, self.batch, self.tile, self.entry, self.space = chain, batch, tile, entry, space
        self.emissions = emissions
        self.scored = Scored(emissions, batch, tile)
        self.scores = self.scored.scores
        self.n = len(self.scores)
        self.cuts = tile.cuts()
        self.arithmetic = SCALED
        self.log_score = 0.0
        """The log-likelihood of the tile's steps or, after `maximise`, of their best path."""
        layout.clear_padding(self.scores, tile.steps)
        space.reserve(tile.rows, self.n)

    def forward(self) -> None:
        if not self._forward(SCALED):
            self._forward(LOG)

    def maximise(self) -> None:
        self._forward(BEST)

    def smooth(self, onward: Floats | None, step_weights: Floats) -> Floats:
        """Weighted state probabilities (states, places), given the whole of each sequence.

        `onward` is what the next tile's `backward_exit` gave, if this one is open.
        """
        if onward is not None:
            self.scores[:, self.tile.place(self.tile.steps)] = onward
        space, smoothed = self.space, self._states()
        for arithmetic in SCALED, LOG:
            if not self._forward(arithmetic):
                continue
            self.require_possible()
            ones = np.full(self.n, 1.0 if arithmetic == SCALED else 0.0)
            if not self._sweep(True, ones, ones, space.backward, space.back_totals):
                continue
            self._backward_exit = self._message(space.backward, 0) + self._first_evidence()
            arrays = (space.forward, space.backward, space.evidence, space.totals, self.cuts)
            if posterior.smooth_states(arithmetic, *arrays, step_weights, smoothed, space.scratch):
                break
        return smoothed

    def forward_exit(self) -> Floats:
        """The log prediction for the step after an open tile."""
        return self._message(self.space.forward, self.tile.steps)

    def backward_exit(self) -> Floats:
        """For each state at the first step, the log-likelihood of that step and all later ones."""
        return self._backward_exit

    def step_scores(self) -> Floats:
        return self.space.step_scores[: self.tile.places]

    def weighted_log_score(self) -> float:
        if self.batch.weights is None:
            return self.log_score
        return float(np.sum(self.step_scores() * self.tile.step_weights(self.batch)))

    def filtered(self) -> Floats:
        space, filtered = self.space, self._states()
        posterior.filter_states(
            self.arithmetic, space.forward, space.evidence, space.totals, filtered
        )
        return filtered

    def link_counts(self, step_weights: Floats) -> Floats:
        """After `smooth`: how often each link is expected to be taken."""
        links = self.chain.transitions.links(self.arithmetic != SCALED, by_source=True)
        counts, space = np.empty(len(links[2])), self.space
        messages = (space.forward, space.backward)
        posterior.count_links(
            self.arithmetic, *links, *messages, step_weights, self.tile.rows, counts
        )
        return counts

    def pointers(self) -> Array:
        """After `maximise`: each state's best predecessor, in as few bytes as will do."""
        return pointer_table(self.space, self.tile, self.n).astype(np.min_scalar_type(self.n - 1))

    def sample_back(self, following: int, uniforms: Floats, path: Pointers) -> None:
        """After `forward`: draw the tile's states, given that of the step after it."""
        links = self.chain.transitions.links(self.arithmetic != SCALED, by_source=False)
        space = self.space
        state = (space.forward, space.evidence, self.cuts)
        paths.sample_back(self.arithmetic, *links, *state, following, uniforms, space.scratch, path)

    def require_possible(self) -> None:
        if self.log_score == -np.inf:
            raise impossible(self.batch, self.tile, self.step_scores())

    def _forward(self, arithmetic: int) -> bool:
        self.arithmetic, space, tile = arithmetic, self.space, self.tile
        if not sweep.prepare_evidence(arithmetic, self.scores, space.evidence, space.peaks):
            raise invalid_scores(self.emissions, self.batch, tile, self.scores)
        start = self.chain.start if arithmetic == SCALED else self.chain.log_start
        entry = start if self.entry is None else self.entry
        if self.entry is not None and arithmetic == SCALED:
            entry = np.where(entry > -np.inf, np.exp(np.maximum(entry, _LOG_TINY)), 0.0)
        if not self._sweep(False, start, entry, space.forward, space.totals):
            return False
        self.log_score = sweep.score_steps(
            arithmetic, space.totals, space.peaks, tile.rows, tile.steps, space.step_scores
        )
        return True

    def _sweep(
        self, backwards: bool, restart: Floats, entry: Floats, messages: Floats, totals: Floats
    ) -> bool:
        space = self.space
        links = self.chain.transitions.links(self.arithmetic != SCALED, by_source=backwards)
        given = (restart, entry, self.scores, space.evidence, self.cuts)
        results = (messages, totals, space.pointers, space.scratch)
        return sweep.sweep(self.arithmetic, backwards, *links, *given, *results)

    def _message(self, messages: Floats, step: int) -> Floats:
        lane, row = divmod(step, self.tile.rows)
        message = messages[(row + 1) * (self.n | 1) * LANES + lane :: LANES][: self.n]
        return log_of(message) if self.arithmetic == SCALED else message.copy()

    def _first_evidence(self) -> Floats:
        return np.asarray(self.scores[:, 0] - self.space.peaks[0])

    def _states(self) -> Floats:
        return self.space.states[: self.scores.size].reshape(self.scores.shape)


def pointer_table(space: Workspace, tile: Tile, n: int) -> Pointers:
    """The part of the workspace's pointers that a traceback reads."""
    rows = space.pointers[: (tile.rows + 2) * (n | 1) * LANES].reshape(tile.rows + 2, -1)
    return rows[2:, : n * LANES]


def _first_position(batch: Batch, tile: Tile, flags: Array) -> str:
    return batch.position(tile.begin + int(np.argmax(flags.reshape(-1, LANES).T)))


def impossible(batch: Batch, tile: Tile, step_scores: Floats) -> ImpossibleSequenceError:
    position = _first_position(batch, tile, step_scores == step_scores.min())
    given = "the steps before it" if batch.labels is None else "the steps before it and the labels"
    return ImpossibleSequenceError(
        f"{position} has probability zero under the model, given {given}"
    )


def invalid_scores(emissions: "Emissions", batch: Batch, tile: Tile, scores: Floats) -> InputError:
    position = _first_position(batch, tile, ~(scores < np.inf).all(axis=0))
    return InputError(f"{type(emissions).__name__}.log_density gave NaN or +inf for {position}")
