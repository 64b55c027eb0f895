"""Standard errors, from the curvature of the objective at its peak."""

import math
from typing import TYPE_CHECKING

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.em.parameters import Parameters, vector_of
from hmmcore.errors import InputError
from hmmcore.models.hmm import HMM

if TYPE_CHECKING:
    from hmmcore.em.baum_welch import Learner

MOST_PARAMETERS = 400
"""The curvature takes up to the square of this many passes over the data."""

_EDGE = 0.05  # A probability that is expected to show less often than this lies at its edge.
_FLAT, _SHALLOW = 1e-6, 1e-3  # Curvatures, as shares of that along one parameter.


def standard_errors(learner: "Learner", model: HMM) -> Floats:
    """For each entry of the model's vector: zero if it is not learnt, NaN if it has none."""
    peak = _Peak(learner, model)
    layout, centre = peak.layout, peak.centre
    chances = np.full(len(centre), float(learner.n_observations))
    sequences = len(learner.batch.bounds) - 1
    chances[layout.spans["start"]] = sequences * (sequences > 1)
    at_edge = (layout.rows >= 0) & (centre * chances < _EDGE)
    variables = layout.variables(learner.restrictions, held=at_edge)
    if (count := layout.count(variables)) > MOST_PARAMETERS:
        raise InputError(
            f"{count} parameters are more than the {MOST_PARAMETERS} of standard errors"
        )
    of_chain, others = (
        _directions(layout, np.where(own, variables, -1), centre)
        for own in (peak.is_counted, ~peak.is_counted)
    )
    directions = np.vstack([of_chain, others])
    moves = np.array([peak.scaled(way, 20) for way in directions]).reshape(-1, len(centre))
    is_usable = np.asarray(moves.any(axis=1))
    sizes, axes = peak.principal_axes(moves[is_usable], int(is_usable[: len(of_chain)].sum()))
    loadings, is_curved = axes**2, sizes > _FLAT * peak.aim
    errors = np.sqrt((loadings[is_curved] / sizes[is_curved, None]).sum(axis=0))
    errors[loadings[~is_curved].sum(axis=0) > 0.01 * loadings.sum(axis=0)] = np.nan
    errors[directions[~is_usable].any(axis=0)] = np.nan
    errors[(errors == 0) & _is_learnt(learner)] = np.nan
    return np.asarray(errors)


def _is_learnt(learner: "Learner") -> Bools:
    """Not so a probability that has no rival in its row."""
    layout = Parameters(learner.structure)
    is_free, rows = layout.variables(learner.restrictions) >= 0, layout.rows + 1
    return np.asarray(is_free & ((rows == 0) | (np.bincount(rows, is_free)[rows] > 1)))


class _Peak:
    """The objective around a model. A move is a change to the model's vector."""

    def __init__(self, learner: "Learner", model: HMM) -> None:
        self.learner, self.layout, self.centre = learner, Parameters(model), vector_of(model)
        self.height = self._objective(0 * self.centre)
        self.aim = max(1e-4, 1e-9 * abs(self.height))
        self.is_counted = np.zeros(len(self.centre), bool)
        """The chain's probabilities, where expected counts give the slope for all in one pass."""
        if model.chain.part.is_countable and learner.steady is None:
            self.is_counted[: len(_chances(model))] = True

    def _model(self, move: Floats) -> HMM:
        return self.learner.conformed(self.layout.model_at(self.centre + move))

    def _objective(self, move: Floats) -> float:
        try:
            moved = self._model(move)
        except InputError:
            return math.nan
        return self.learner.log_likelihood(moved) + self.learner.log_prior(moved)

    def _fall(self, move: Floats) -> float:
        return 2 * self.height - self._objective(move) - self._objective(-move)

    def _slopes(self, move: Floats) -> Floats:
        """Of the objective, along each of the chain's probabilities."""
        moved, pseudo = self._model(move), self.learner.pseudo
        counts, chances = self.learner.counts(moved), _chances(moved)
        seen = np.append(counts.start, counts.links)
        if pseudo is not None:
            seen += np.append(pseudo.start, pseudo.links)
        return np.asarray(seen / np.where(chances > 0, chances, np.inf))

    def scaled(self, move: Floats, attempts: int) -> Floats:
        """The move at a length where the objective falls by about `aim`; zero if none is found."""
        for _ in range(attempts):
            found = self._fall(2 * move) / 4  # So far, so that the sum of two moves is valid too.
            if not math.isfinite(found):
                move = move / 10
            elif self.aim / 100 < found < self.aim * 10:
                return move
            else:
                move = move * math.sqrt(self.aim / max(found, self.aim * 1e-4))
        return 0 * move

    def principal_axes(self, moves: Floats, n_counted: int) -> tuple[Floats, Floats]:
        """Falls, and the moves that give them. The first `n_counted` moves are the chain's."""
        curvature = np.zeros((len(moves), len(moves)))
        if n_counted:
            changes = [_chances(self._model(move)) for move in (*moves[:n_counted], 0 * moves[0])]
            turns = np.array([self._slopes(-move) - self._slopes(move) for move in moves]) / 2
            curvature[:, :n_counted] = turns @ (np.array(changes[:-1]) - changes[-1]).T
        rest = slice(n_counted, None)
        falls = np.array([self._fall(move) for move in moves[rest]])
        self._fill(curvature[rest, rest], moves[rest], falls, 0)
        sizes, moves = _rotated(curvature, moves)
        # Parameters that move together, as an intercept and the slope on a year do, leave an axis
        # so shallow that rounding hides it, unless it is measured again over a longer way.
        for _ in range(2):
            shallow = np.flatnonzero(np.abs(sizes) < _SHALLOW * self.aim)
            longer = {k: self.scaled(moves[k], 4) for k in shallow}
            if not (again := [k for k, move in longer.items() if self._is_parabola(move)]):
                break
            order = np.append(np.delete(np.arange(len(moves)), again), again)
            moves[again] = [longer[k] for k in again]
            sizes[again] = [self._fall(longer[k]) for k in again]
            curvature, moves = np.diag(sizes[order]), moves[order]
            self._fill(curvature, moves, sizes[order], len(moves) - len(again))
            sizes, moves = _rotated(curvature, moves)
        return sizes, moves

    def _is_parabola(self, move: Floats) -> bool:
        """Not so along a flat ridge that bends away."""
        fall = self._fall(move)
        return 3.9 * fall < self._fall(2 * move) < 4.1 * fall

    def _fill(self, curvature: Floats, moves: Floats, falls: Floats, first: int) -> None:
        """The lower half, from row `first` on."""
        for i in range(first, len(moves)):
            together = np.array([self._fall(moves[i] + other) for other in moves[:i]])
            curvature[i, : i + 1] = np.append((together - falls[i] - falls[:i]) / 2, falls[i])


def _chances(model: HMM) -> Floats:
    return np.append(model.start, model.chain.part.probabilities)


def _rotated(curvature: Floats, moves: Floats) -> tuple[Floats, Floats]:
    sizes, axes = np.linalg.eigh(np.nan_to_num(curvature))
    return sizes, axes.T @ moves


def _directions(layout: Parameters, variables: Ints, centre: Floats) -> Floats:
    """A small move for each degree of freedom."""
    from scipy.linalg import null_space

    numbers = np.unique(variables[variables >= 0])
    members = variables == numbers[:, None]
    values, sums = centre[members.argmax(axis=1)], layout.sums(variables).toarray()[:, numbers]
    is_share = sums.any(axis=0)
    ways = np.diag(np.where(values == 0, 1.0, np.abs(values)))[~is_share] @ members
    if is_share.any():
        roots = np.sqrt(values[is_share])
        ways = np.vstack(
            [ways, null_space(sums[:, is_share] * roots).T * roots @ members[is_share]]
        )
    return np.asarray(1e-4 * np.where(np.abs(ways) > 1e-12 * np.abs(centre), ways, 0.0))
