"""Inference over one tile: in scaled arithmetic where that is safe, and in logarithms otherwise."""

from typing import Self

import numpy as np

from hmmcore.arrays import Array, Floats, Pointers, log_of
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.tiling.messages import Message, uniform
from hmmcore.inference.tiling.sweeping import swept
from hmmcore.inference.tiling.tiles import NO_BELLS, Scored, Tile
from hmmcore.inference.tiling.workspace import Workspace, row_slots
from hmmcore.kernels.decoding import likelihood as scores
from hmmcore.kernels.decoding import paths, posterior
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep import silent
from hmmcore.kernels.sweep.arithmetic import BEST, FAR, LOG, SCALED, Links
from hmmcore.kernels.sweep.step import EVERY_ROW, Sweep
from hmmcore.transitions.chain import Chain

_SETTLING_ROWS = 2048
_COUNTED_ROWS = 24
_NO_ROOM = np.empty(0)
_EVERY_ROW = (EVERY_ROW, EVERY_ROW)


class Trellis:
    """The arrays that methods return are views of the workspace, valid until its next use."""

    def __init__(
        self,
        chain: Chain,
        emissions: Emissions,
        batch: Batch,
        tile: Tile,
        entry: Message | None,
        space: Workspace,
    ) -> None:
        """`entry` is the prediction for the first step, or None if a sequence starts there."""
        self.chain, self.batch, self.tile, self.entry, self.space = chain, batch, tile, entry, space
        self.emissions, self.moves = emissions, chain.transitions.in_tile(batch.inputs, tile)
        self.scored = Scored(emissions, batch, tile)
        self.n, self.n_nodes = len(chain.start), chain.transitions.graph.n_nodes
        self.cuts, self._known, self._kept = tile.cuts(), tile.steps, _EVERY_ROW
        self.arithmetic, self._source = SCALED, self.scored.source
        self.backward_exit: tuple[Message, Floats] | None = None
        """After `smooth`, if a tile comes before: the first step's message and observation."""
        self.log_score = 0.0
        """The log-likelihood of the tile's steps or, after `maximise`, of their best path."""
        space.reserve(tile.rows, self.n, self.n_nodes)

    def forward(self) -> None:
        if not self._forward(SCALED) or (self.space.strict and self.forward_exit().bound):
            self._forward(LOG)
        self._meet(self._at_seams("forward", self.space.forward))

    def maximise(self) -> None:
        self._forward(BEST)
        self._meet(self._at_seams("forward", self.space.forward))

    def lightly(self) -> Self:
        """For a score, a best path and the exit alone: each step's messages will not be kept."""
        tile = self.tile
        self._kept = (tile.first % tile.rows, tile.last % tile.rows)
        return self

    def smooth(self, onward: tuple[Message, Floats] | None, step_weights: Floats) -> Floats:
        """Weighted probabilities (scored states, places), given the whole of each sequence.

        `onward` is the next tile's `backward_exit`, if this one is open.
        """
        entry, (table, *bells) = None, self.scored.source
        if onward is not None:
            entry, table = onward[0], np.column_stack([table[:, :-1], onward[1]])
            self._source, self._known = (table, *bells), self.tile.places  # type: ignore[assignment]
        space, smoothed = self.space, self._states(self.scored.n_states)
        for arithmetic in SCALED, LOG:
            if not self._forward(arithmetic):
                continue
            self.require_possible()
            found = self._at_seams("forward", space.forward)
            ones = uniform(self.n, arithmetic)
            ends = (ones, ones if entry is None else entry.entering(arithmetic))
            if not self._sweep(True, *ends, space.backward, space.back_totals):
                continue
            if self.entry is not None:
                self.backward_exit = (self._message(space.backward, 0), table[:, 0].copy())
                if space.strict and self.backward_exit[0].bound:
                    continue
            found |= self._at_seams("backward", space.backward)
            arrays = (
                self.n,
                space.forward,
                space.backward,
                space.evidence,
                space.totals,
                self.cuts,
            )
            if posterior.smooth_states(arithmetic, *arrays, step_weights, smoothed, space.scratch):
                self._meet(found)
                break
        return smoothed

    def forward_exit(self) -> Message:
        """The prediction for the step after an open tile."""
        return self._message(self.space.forward, self.tile.steps)

    def step_scores(self) -> Floats:
        self._score(found := self.space.step_scores[: self.tile.places])
        return found

    def weighted_log_score(self) -> float:
        if self.batch.weights is None:
            return self.log_score
        return float(np.sum(self.step_scores() * self.tile.step_weights(self.batch)))

    def filtered(self) -> Floats:
        space, filtered = self.space, self._states(self.n)
        posterior.filter_states(
            self.arithmetic, space.forward, space.evidence, space.totals, filtered, space.scratch
        )
        return filtered

    def predicted(self) -> Floats:
        """After `forward`: state probabilities (states, places), given the earlier steps alone."""
        messages = self._by_state(self._arrivals())
        return messages if self.arithmetic == SCALED else np.exp(messages)

    def link_statistics(self, step_weights: Floats) -> Floats:
        """After `smooth`: how often each link is expected to be taken, or what stands for that."""
        space, rows = self.space, self.tile.rows
        links = self.moves.links(self.arithmetic != SCALED, by_source=True)
        given = (self.arithmetic, links, space.forward, space.backward, step_weights)
        taken = np.zeros((len(links[1]), self.tile.places) if links[2].ndim > 1 else len(links[1]))
        if links[2].ndim > 1:
            posterior.links_taken(*given, taken)
        elif self.n_nodes > self.n:
            for top in range(0, rows, _COUNTED_ROWS):
                taken += self._count_with_silent(links, step_weights, top)
        else:
            posterior.count_links(*given, rows, taken)
        return self.moves.statistics(taken)

    def _count_with_silent(self, links: Links, step_weights: Floats, top: int) -> Floats:
        """For a few rows, since there may be many more nodes than states."""
        rows, space = min(_COUNTED_ROWS, self.tile.rows - top), self.space
        nodes = np.empty((2, (rows + 2) * row_slots(self.n_nodes) * LANES))
        for backwards, messages in enumerate((space.forward, space.backward)):
            skipped = 1 + backwards
            first = (top + skipped) * row_slots(self.n) * LANES
            filled = nodes[backwards].reshape(rows + 2, -1)[skipped : skipped + rows].ravel()
            self._weigh_nodes(bool(backwards), messages[first:], None, filled)
        counts, weights = np.empty(len(links[1])), step_weights[top * LANES :]
        posterior.count_links(self.arithmetic, links, nodes[0], nodes[1], weights, rows, counts)
        return counts

    def _weigh_nodes(
        self, backwards: bool, messages: Floats, evidence: Floats | None, nodes: Floats
    ) -> Links:
        links = self.moves.links(self.arithmetic != SCALED, by_source=backwards)
        given = (self.n, messages, evidence, nodes, self.space.origins)
        fixed = (links[0], links[1], links[2].ravel())  # Those of silent nodes never change.
        silent.weigh_nodes(self.arithmetic, backwards, fixed, *given)
        return links

    def way_back(self) -> paths.Way:
        """After a forward sweep: what a walk back through the tile needs."""
        space, size = self.space, self.tile.rows * row_slots(self.n_nodes) * LANES
        nodes = np.empty(size) if self.n_nodes > self.n else space.backward[:size]
        links = self._weigh_nodes(False, self._arrivals(), space.evidence, nodes)
        return links, nodes, self.n, self.cuts, space.scratch

    def pointers(self) -> Array:
        """After `maximise`: each state's best predecessor, in as few bytes as will do."""
        return pointer_table(self.space, self.tile, self.n).astype(np.min_scalar_type(self.n - 1))

    def settled_state(self) -> int:
        """After `maximise`: the first step's best state if nothing later can change it, or -1."""
        rows, survivors = min(self.tile.rows, _SETTLING_ROWS), np.empty(self.n, np.int32)
        return paths.settled_state(self.space.pointers, self.n, rows, survivors)

    def trace(self, path: Pointers, uniforms: Floats | None = None) -> None:
        """Fill the tile's own steps of the batch's `path`, given the state of the step after it:
        the best states, after `maximise`, or else a draw by the batch's `uniforms`."""
        tile, space, steps = self.tile, self.space, slice(self.tile.begin, self.tile.end)
        following = int(path[tile.end]) if tile.is_open else 0
        states = np.empty(tile.steps, np.int32) if tile.joins else path[steps]
        if uniforms is None:
            paths.trace_back(space.pointers, self.n, tile.rows, following, states)
        else:
            paths.sample_back(self.arithmetic, self.way_back(), following, uniforms[steps], states)
        if tile.joins:
            path[steps][tile.first : tile.last] = states[tile.first : tile.last]
            self._meet({("state", step): [states[step]] for step in tile.joins})

    def require_possible(self) -> None:
        if self.log_score == -np.inf:
            raise impossible(self.batch, self.tile, self.step_scores())

    def _forward(self, arithmetic: int) -> bool:
        self.arithmetic, space, tile = arithmetic, self.space, self.tile
        start = self.chain.restart(arithmetic != SCALED)
        entry = start if self.entry is None else self.entry.entering(arithmetic)
        if tile.first and tile.bounds[0] != tile.begin:
            entry = uniform(self.n, arithmetic)
        if not self._sweep(False, start, entry, space.forward, space.totals):
            if arithmetic == SCALED:
                return False
            step = first_invalid(tile, self.scored.source[0])
            raise invalid_scores(self.emissions, self.batch, step)
        self.log_score = self._score(_NO_ROOM)
        if arithmetic != SCALED and self._is_far_below_a_peak():
            # Beside such a gap the messages and links are lost in rounding, so leave that peak out.
            self._kept = _EVERY_ROW
            self._sweep(False, start, entry, space.forward, space.totals)
            table = self._by_state(space.evidence) + space.peaks[: tile.places]
            table[self._by_state(self._arrivals()) == -np.inf] = -np.inf
            self._source = (table, *NO_BELLS)
            self._sweep(False, start, entry, space.forward, space.totals)
            self.log_score = self._score(_NO_ROOM)
        return True

    def _is_far_below_a_peak(self) -> bool:
        """As when an outlier is best fitted by a state that no path can reach."""
        may_be = self.log_score < -FAR or self._known > self.tile.steps
        if not may_be or self.log_score == -np.inf or self.chain.reaches_all:
            return False
        return bool(self.space.totals[: self.tile.places].min() < -FAR)

    def _arrivals(self) -> Floats:
        """The forward messages, from the tile's first row on."""
        return self.space.forward[row_slots(self.n) * LANES :]

    def _by_state(self, slots: Floats) -> Floats:
        """A copy of the tile's rows of evidence or messages, as (states, places)."""
        rows = slots[: self.tile.places * row_slots(self.n)].reshape(self.tile.rows, -1, LANES)
        return rows[:, : self.n].swapaxes(0, 1).copy().reshape(self.n, -1)

    def _score(self, step_scores: Floats) -> float:
        space, tile = self.space, self.tile
        given = (space.totals, space.peaks, tile.rows, tile.first, tile.last)
        return scores.score_steps(self.arithmetic, *given, step_scores)

    def _at_seams(self, kind: str, messages: Floats) -> dict[tuple[str, int], list[float]]:
        """After a sweep: each seam's message, with its bound, and with its doubts if it has any."""
        found = {}
        for step in self.tile.joins:
            found[kind, step] = values = self._entries(messages, step).tolist()
            if values[-1]:
                values[-1:-1] = self._entries(self.space.doubts, step)[:-1].tolist()
        return found

    def _meet(self, found: dict[tuple[str, int], list[float]]) -> None:
        for (kind, step), values in found.items():
            are_logs = self.arithmetic != SCALED and kind != "state"
            self.space.seams.meet((kind, self.tile.begin + step), are_logs, values)

    def _sweep(
        self, backwards: bool, restart: Floats, entry: Floats, messages: Floats, totals: Floats
    ) -> bool:
        space, arithmetic, transitions = self.space, self.arithmetic, self.chain.transitions
        links = self.moves.links(arithmetic != SCALED, by_source=backwards, arriving=backwards)
        given = (restart, entry, self.cuts, self._source, self._known, self._kept)
        arrays = (space.evidence, space.peaks, messages, space.doubts, totals, space.pointers)
        task = Sweep(backwards, links, transitions.weakest or 0.0, _NO_ROOM, *given, *arrays)
        return swept(arithmetic, task, transitions, self.scored.n_states, space)

    def _entries(self, messages: Floats, step: int) -> Floats:
        lane, row = divmod(step, self.tile.rows)
        return messages[(row + 1) * row_slots(self.n) * LANES + lane :: LANES][: self.n + 1]

    def _message(self, messages: Floats, step: int) -> Message:
        found = self._entries(messages, step)
        entries = found[: self.n]
        return Message(
            log_of(entries) if self.arithmetic == SCALED else entries.copy(), found[self.n]
        )

    def _states(self, count: int) -> Floats:
        return self.space.states[: count * self.tile.places].reshape(count, -1)


def pointer_table(space: Workspace, tile: Tile, n: int) -> Pointers:
    """The part of the workspace's pointers that a traceback reads."""
    rows = space.pointers[: (tile.rows + 2) * row_slots(n) * LANES].reshape(tile.rows + 2, -1)
    return rows[2:, : n * LANES]


def _first_step(tile: Tile, flags: Array) -> int:
    return tile.begin + int(np.argmax(flags.reshape(-1, LANES).T))


def first_invalid(tile: Tile, scores: Floats) -> int:
    return _first_step(tile, ~(scores.max(axis=0) < np.inf))


def impossible(batch: Batch, tile: Tile, step_scores: Floats) -> ImpossibleSequenceError:
    position = batch.position(_first_step(tile, step_scores == step_scores.min()))
    given = "the steps before it" if batch.labels is None else "the steps before it and the labels"
    return ImpossibleSequenceError(
        f"{position} has probability zero under the model, given {given}"
    )


def invalid_scores(emissions: Emissions, batch: Batch, step: int) -> InputError:
    position = batch.position(step)
    return InputError(f"{type(emissions).__name__}.log_density gave NaN or +inf for {position}")
