"""Inference over one tile: in scaled arithmetic where that is safe, and in logarithms otherwise."""

from typing import Self

import numpy as np

from hmmcore.arrays import Array, Floats, Ints, Pointers, safe_log
from hmmcore.data.sequences import Batch
from hmmcore.emissions.base import Emissions
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.inference.tiling.dispatch import run_sweep, spares_pointers
from hmmcore.inference.tiling.messages import Message, make_uniform_message
from hmmcore.inference.tiling.tiles import NO_GAUSSIANS, Tile, TileEmissions
from hmmcore.inference.tiling.workspace import Workspace, row_slots
from hmmcore.kernels.decoding import likelihood as scores
from hmmcore.kernels.decoding import paths, posterior
from hmmcore.kernels.jit import uncompiled
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep import layout, silent
from hmmcore.kernels.sweep.arithmetic import HUGE_LOG_GAP, LOG, SCALED, VITERBI, Edges
from hmmcore.kernels.sweep.step import EVERY_ROW, SweepTask
from hmmcore.transitions.chain import Chain

_COALESCENCE_ROWS = 2048
_COUNTED_ROWS = 24
_EMPTY = np.empty(0)
_EVERY_ROW = (EVERY_ROW, EVERY_ROW)
_locate_message = uncompiled(layout.locate_message)


class Trellis:
    """The forward, backward and Viterbi passes over one tile, and the results read from them.

    The arrays that methods return are views of the workspace, valid until its next use.
    """

    def __init__(
        self,
        chain: Chain,
        emissions: Emissions,
        batch: Batch,
        tile: Tile,
        entry: Message | None,
        workspace: Workspace,
    ) -> None:
        """`entry` is the prediction for the first step, or None if a sequence starts there."""
        self.chain, self.batch, self.tile = chain, batch, tile
        self.entry, self.workspace = entry, workspace
        self.emissions = emissions
        self.transitions = chain.transitions.prepare_tile(batch.inputs, tile)
        self.scored = TileEmissions(emissions, batch, tile, tabled=bool(chain.start_regression))
        if chain.start_regression:
            table, (places, logs) = self.scored.source[0].copy(), self._find_start_corrections()
            table[:, places] += logs.repeat(len(table) // len(logs), axis=0)
            self.scored.source = (table, *NO_GAUSSIANS)
        self.n, self.n_nodes = len(chain.start), chain.transitions.graph.n_nodes
        self.cuts, self._n_observed, self._kept_rows = tile.cuts(), tile.steps, _EVERY_ROW
        self.arithmetic, self._source = SCALED, self.scored.source
        self._keeps_pointers = tile.is_open or not spares_pointers(chain.transitions)
        self.backward_exit: tuple[Message, Floats] | None = None
        """After `smooth`, if a tile comes before: the first step's message and observation."""
        self.log_score = 0.0
        """The log-likelihood of the tile's steps or, after `viterbi`, of their best path."""
        self._step_weights: Floats | None = None
        workspace.reserve(tile.rows, self.n, self.n_nodes)

    @property
    def step_weights(self) -> Floats:
        """The weight of each place. Before Python 3.12, `cached_property` makes threads wait."""
        if self._step_weights is None:
            self._step_weights = self.tile.step_weights(self.batch)
        return self._step_weights

    def find_starts(self) -> tuple[Ints, Floats]:
        """Return the places at which a sequence starts, and their rows of the batch's inputs."""
        assert self.batch.inputs is not None
        tile, first = self.tile, self.tile.begin + (self.entry is not None)
        steps = np.unique(tile.bounds[(tile.bounds >= first) & (tile.bounds < tile.end)])
        return tile.locate(steps), self.batch.inputs[steps]

    def _find_start_corrections(self) -> tuple[Ints, Floats]:
        """Return those places, and the log of their start probabilities over the sweep's."""
        assert self.chain.start_regression is not None
        places, inputs = self.find_starts()
        logs = self.chain.start_regression.compute_logs(inputs)
        return places, logs + np.log(np.count_nonzero(self.chain.start))

    def forward(self) -> None:
        """Run the forward algorithm, again in logarithms if underflow could matter."""
        if not self._forward(SCALED) or (self.workspace.strict and self.forward_exit().bound):
            self._forward(LOG)
        self._check_junctions(self._read_junctions("forward", self.workspace.forward))

    def viterbi(self) -> None:
        """Run the Viterbi recursion, leaving the back pointers for `trace`."""
        self._forward(VITERBI)
        self._check_junctions(self._read_junctions("forward", self.workspace.forward))

    def discard_messages(self) -> Self:
        """Keep only the messages at the tile's ends: enough for a likelihood or a Viterbi path."""
        tile = self.tile
        self._kept_rows = (tile.first % tile.rows, tile.last % tile.rows)
        return self

    def smooth(self, next_exit: tuple[Message, Floats] | None) -> Floats:
        """Run forward-backward, and return gamma (scored states, places) times `step_weights`.

        `next_exit` is the next tile's `backward_exit`, if this one is open.
        """
        entry, (table, *gaussians) = None, self.scored.source
        if next_exit is not None:
            entry, table = next_exit[0], np.column_stack([table[:, :-1], next_exit[1]])
            self._source, self._n_observed = (table, *gaussians), self.tile.places  # type: ignore[assignment]
        workspace, smoothed = self.workspace, self._states(self.scored.n_states)
        for arithmetic in SCALED, LOG:
            if not self._forward(arithmetic):
                continue
            self.require_possible()
            found = self._read_junctions("forward", workspace.forward)
            ones = make_uniform_message(self.n, arithmetic)
            ends = (ones, ones if entry is None else entry.to_array(arithmetic))
            if not self._sweep(True, *ends, workspace.backward):
                continue
            if self.entry is not None:
                self.backward_exit = (self._message(workspace.backward, 0), table[:, 0].copy())
                if workspace.strict and self.backward_exit[0].bound:
                    continue
            found |= self._read_junctions("backward", workspace.backward)
            arrays = (
                self.n,
                workspace.forward,
                workspace.backward,
                workspace.emission_probs,
                workspace.normalisers,
                self.cuts,
            )
            if posterior.smooth_states(
                arithmetic, *arrays, self.step_weights, smoothed, workspace.scratch
            ):
                self._check_junctions(found)
                break
        return smoothed

    def forward_exit(self) -> Message:
        """The prediction for the step after an open tile."""
        return self._message(self.workspace.forward, self.tile.steps)

    def step_scores(self) -> Floats:
        """After `forward`: log P(x_t | earlier steps) at each place."""
        found = self.workspace.step_scores[: self.tile.places]
        self._score(step_scores=found)
        return found

    def weighted_log_score(self) -> float:
        """After `forward`: the log-likelihood, with each sequence's weight."""
        return self.log_score if self.batch.weights is None else self._score(self.step_weights)

    def compute_filtered(self) -> Floats:
        """After `forward`: state probabilities (states, places), given the steps so far."""
        workspace, filtered = self.workspace, self._states(self.n)
        posterior.filter_states(
            self.arithmetic,
            workspace.forward,
            workspace.emission_probs,
            workspace.normalisers,
            filtered,
            workspace.scratch,
        )
        return filtered

    def compute_predicted(self) -> Floats:
        """After `forward`: state probabilities (states, places), given the earlier steps alone."""
        messages = self._by_state(self._forward_messages())
        predicted = messages if self.arithmetic == SCALED else np.exp(messages)
        if self.chain.start_regression:
            places, logs = self._find_start_corrections()
            predicted[:, places] *= self.chain.expand_rows(np.exp(logs))
        if self.chain.part.exact:  # They are then also given whether an exact state was entered.
            predicted /= predicted.sum(axis=0).clip(min=1e-300)
        return predicted

    def transition_statistics(self) -> Floats:
        """After `smooth`: the transitions' sufficient statistics, usually expected counts."""
        workspace, rows = self.workspace, self.tile.rows
        edges = self.transitions.edges(self.arithmetic != SCALED, by_source=True)
        args = (self.arithmetic, edges, workspace.forward, workspace.backward, self.step_weights)
        counts = np.zeros((len(edges[1]), self.tile.places) if edges[2].ndim > 1 else len(edges[1]))
        if edges[2].ndim > 1:
            posterior.count_transitions_by_step(*args, counts)
        elif self.n_nodes > self.n:
            for top in range(0, rows, _COUNTED_ROWS):
                counts += self._count_with_silent(edges, top)
        else:
            posterior.count_transitions(*args, rows, counts)
        return self.transitions.statistics(counts)

    def _count_with_silent(self, edges: Edges, top: int) -> Floats:
        """Count transitions in a few rows from `top`, as nodes may far outnumber states."""
        rows, workspace = min(_COUNTED_ROWS, self.tile.rows - top), self.workspace
        nodes = np.empty((2, (rows + 2) * row_slots(self.n_nodes) * LANES))
        for backwards, messages in enumerate((workspace.forward, workspace.backward)):
            skipped = 1 + backwards
            first = (top + skipped) * row_slots(self.n) * LANES
            filled = nodes[backwards].reshape(rows + 2, -1)[skipped : skipped + rows].ravel()
            self._fill_nodes(bool(backwards), messages[first:], None, filled)
        counts, weights = np.empty(len(edges[1])), self.step_weights[top * LANES :]
        posterior.count_transitions(
            self.arithmetic, edges, nodes[0], nodes[1], weights, rows, counts
        )
        return counts

    def _fill_nodes(
        self, backwards: bool, messages: Floats, emission_probs: Floats | None, nodes: Floats
    ) -> Edges:
        edges = self.transitions.edges(self.arithmetic != SCALED, by_source=backwards)
        args = (self.n, messages, emission_probs, nodes, self.workspace.origins)
        fixed = (edges[0], edges[1], edges[2].ravel())  # Those of silent nodes never change.
        silent.fill_nodes(self.arithmetic, backwards, fixed, *args)
        return edges

    def prepare_backward_walk(self) -> paths.BackwardWalk:
        """After a forward sweep: the arrays that backward sampling and n-best search read."""
        workspace, size = self.workspace, self.tile.rows * row_slots(self.n_nodes) * LANES
        nodes = np.empty(size) if self.n_nodes > self.n else workspace.backward[:size]
        edges = self._fill_nodes(False, self._forward_messages(), workspace.emission_probs, nodes)
        return edges, nodes, self.n, self.cuts, workspace.scratch

    def pointers(self) -> Array:
        """After `viterbi`: a copy of the back pointers, in as few bytes as will do."""
        return pointer_table(self.workspace, self.tile, self.n).astype(
            np.min_scalar_type(self.n - 1)
        )

    def find_coalesced_state(self) -> int:
        """After `viterbi`: the first step's best state if nothing later can change it, or -1."""
        rows, survivors = min(self.tile.rows, _COALESCENCE_ROWS), np.empty(self.n, np.int32)
        return paths.find_coalesced_state(self.workspace.pointers, self.n, rows, survivors)

    def trace(self, path: Pointers, uniforms: Floats | None = None) -> None:
        """Fill the tile's own steps of the batch's `path`, given the state of the step after it.

        This is the Viterbi traceback or, with the batch's `uniforms`, a draw from the posterior.
        """
        tile, workspace, steps = self.tile, self.workspace, slice(self.tile.begin, self.tile.end)
        next_state = int(path[tile.end]) if tile.is_open else 0
        states = np.empty(tile.steps, np.int32) if tile.junctions else path[steps]
        if uniforms is None:
            deltas = None
            if not self._keeps_pointers:
                deltas = (workspace.error_bounds, self.transitions.edges(True, False)[2], self.cuts)
            paths.trace_back(workspace.pointers, deltas, self.n, tile.rows, next_state, states)
        else:
            paths.sample_back(
                self.arithmetic, self.prepare_backward_walk(), next_state, uniforms[steps], states
            )
        if tile.junctions:
            path[steps][tile.first : tile.last] = states[tile.first : tile.last]
            self._check_junctions({("state", step): [states[step]] for step in tile.junctions})

    def require_possible(self) -> None:
        if self.log_score == -np.inf:
            raise make_impossible_error(self.batch, self.tile, self.step_scores())

    def _forward(self, arithmetic: int) -> bool:
        self.arithmetic, workspace, tile = arithmetic, self.workspace, self.tile
        start = self.chain.get_start_message(arithmetic != SCALED)
        entry = start if self.entry is None else self.entry.to_array(arithmetic, keeps_scale=True)
        if tile.first and not self.cuts[0] & 1:
            entry = make_uniform_message(self.n, arithmetic)
        if not self._sweep(False, start, entry, workspace.forward):
            if arithmetic == SCALED:
                return False
            step = find_first_invalid(tile, self.scored.source[0])
            raise make_density_error(self.emissions, self.batch, step)
        self.log_score = self._score()
        if arithmetic != SCALED and self._has_unreachable_outlier():
            # Beside its log density the others are lost in rounding, so rule that state out.
            self._kept_rows = _EVERY_ROW
            self._sweep(False, start, entry, workspace.forward)
            table = self._by_state(workspace.emission_probs) + workspace.max_scores[: tile.places]
            table[self._by_state(self._forward_messages()) == -np.inf] = -np.inf
            self._source = (table, *NO_GAUSSIANS)
            self._sweep(False, start, entry, workspace.forward)
            self.log_score = self._score()
        return True

    def _has_unreachable_outlier(self) -> bool:
        """Whether a step is fitted far better by a state that no path reaches than by any other."""
        may_be = self.log_score < -HUGE_LOG_GAP or self._n_observed > self.tile.steps
        if not may_be or self.log_score == -np.inf or self.chain.is_strictly_positive:
            return False
        return bool(self.workspace.normalisers[: self.tile.places].min() < -HUGE_LOG_GAP)

    def _forward_messages(self) -> Floats:
        """The forward messages, from the tile's first row on."""
        return self.workspace.forward[row_slots(self.n) * LANES :]

    def _by_state(self, slots: Floats) -> Floats:
        """Copy the tile's rows of emission probabilities or messages, as (states, places)."""
        rows = slots[: self.tile.places * row_slots(self.n)].reshape(self.tile.rows, -1, LANES)
        return rows[:, : self.n].swapaxes(0, 1).copy().reshape(self.n, -1)

    def _score(self, step_weights: Floats = _EMPTY, step_scores: Floats = _EMPTY) -> float:
        workspace, tile = self.workspace, self.tile
        args = (workspace.normalisers, workspace.max_scores, tile.rows, tile.first, tile.last)
        return scores.score_steps(self.arithmetic, *args, step_weights, step_scores)

    def _read_junctions(self, kind: str, messages: Floats) -> dict[tuple[str, int], list[float]]:
        """After a sweep: the message at each junction, with its error bounds if it has any."""
        found = {}
        for step in self.tile.junctions:
            found[kind, step] = values = self._entries(messages, step).tolist()
            if values[-1]:
                values[-1:-1] = self._entries(self.workspace.error_bounds, step)[:-1].tolist()
        return found

    def _check_junctions(self, found: dict[tuple[str, int], list[float]]) -> None:
        for (kind, step), values in found.items():
            are_logs = self.arithmetic != SCALED and kind != "state"
            self.workspace.overlap_check.compare((kind, self.tile.begin + step), are_logs, values)

    def _sweep(self, backwards: bool, restart: Floats, entry: Floats, messages: Floats) -> bool:
        workspace, arithmetic, transitions = self.workspace, self.arithmetic, self.chain.transitions
        edges = self.transitions.edges(
            arithmetic != SCALED, by_source=backwards, arriving=backwards
        )
        args = (restart, entry, self.cuts, self._source, self._n_observed, self._kept_rows)
        arrays = (
            workspace.emission_probs,
            workspace.max_scores,
            messages,
            workspace.error_bounds,
            workspace.normalisers,
            workspace.pointers if self._keeps_pointers else workspace.pointers[:0],
        )
        task = SweepTask(
            backwards, edges, transitions.min_probability or 0.0, _EMPTY, *args, *arrays
        )
        return run_sweep(arithmetic, task, transitions, self.scored.n_states, workspace)

    def _entries(self, messages: Floats, step: int) -> Floats:
        first = _locate_message(row_slots(self.n), self.tile.rows, step)
        return messages[first::LANES][: self.n + 1]

    def _message(self, messages: Floats, step: int) -> Message:
        found = self._entries(messages, step)
        entries = found[: self.n]
        return Message(
            safe_log(entries) if self.arithmetic == SCALED else entries.copy(), found[self.n]
        )

    def _states(self, count: int) -> Floats:
        return self.workspace.states[: count * self.tile.places].reshape(count, -1)


def pointer_table(workspace: Workspace, tile: Tile, n: int) -> Pointers:
    """The part of the workspace's pointers that a traceback reads."""
    rows = workspace.pointers[: (tile.rows + 2) * row_slots(n) * LANES].reshape(tile.rows + 2, -1)
    return rows[2:, : n * LANES]


def _first_step(tile: Tile, flags: Array) -> int:
    return tile.begin + int(np.argmax(flags.reshape(-1, LANES).T))


def find_first_invalid(tile: Tile, scores: Floats) -> int:
    """Return the first step whose log densities (states, places) hold NaN or plus infinity."""
    return _first_step(tile, ~(scores.max(axis=0) < np.inf))


def make_impossible_error(batch: Batch, tile: Tile, step_scores: Floats) -> ImpossibleSequenceError:
    """Make the error that names the first step with probability zero."""
    position = batch.format_position(_first_step(tile, step_scores == step_scores.min()))
    given = "the steps before it" if batch.labels is None else "the steps before it and the labels"
    return ImpossibleSequenceError(
        f"{position} has probability zero under the model, given {given}"
    )


def make_density_error(emissions: Emissions, batch: Batch, step: int) -> InputError:
    """Make the error that names a step whose log density is NaN or plus infinity."""
    position = batch.format_position(step)
    return InputError(f"{type(emissions).__name__}.log_density gave NaN or +inf for {position}")
