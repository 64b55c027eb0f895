"""Kinds of transitions as a user would write them, through the public interface alone."""

import numpy as np
from scipy.linalg import expm

from hmmcore import Transitions


class Sticky(Transitions, saved_as="tests.Sticky"):
    def __init__(self, n_states, p_self):
        self.n_states, self.p_self = n_states, float(p_self)

    def transition_matrix(self):
        switch = (1 - self.p_self) / (self.n_states - 1)
        return np.where(np.eye(self.n_states), self.p_self, switch)

    def updated(self, counts, rules):  # counts[i, j]: the expected transitions from i to j
        return Sticky(self.n_states, counts.trace() / counts.sum()) if counts.any() else self

    @classmethod
    def from_matrix(cls, matrix):  # starting values for `fit`
        return cls(len(matrix), matrix.diagonal().mean())


class ContinuousTime(Transitions):
    n_inputs = 1
    baseline_inputs = 1.0  # a typical step, for priors and `stationary()`; the default is 0
    keeps_zeros = ("rates",)

    def __init__(self, rates):  # (N, N), with zeros on the diagonal
        self.rates, self.n_states = np.array(rates, float), len(rates)
        self.generator = self.rates - np.diag(self.rates.sum(axis=1))

    def at(self, inputs):
        return expm(self.generator * inputs[:, :, None])

    def statistics(self, counts, inputs):
        """The expected time in each state on the diagonal, and the expected jumps off it."""
        n = self.n_states
        blocks = np.tile(np.kron(np.eye(2), self.generator.T), (len(inputs), 1, 1))
        blocks[:, :n, n:] = counts / self.at(inputs).clip(min=1e-300)
        integrals = expm(blocks * inputs[:, :, None])[:, :n, n:]  # Van Loan's method
        return integrals.sum(axis=0) * (self.rates + np.eye(n))

    def updated(self, statistics, rules):
        times, jumps = statistics.diagonal()[:, None], statistics * (self.rates > 0)
        return ContinuousTime(np.divide(jumps, times, out=self.rates.copy(), where=times > 0))

    @classmethod
    def from_matrix(cls, matrix):
        return cls(matrix * (1 - np.eye(len(matrix))))


class AtLeastTwoSteps(Transitions):
    n_states, block = 2, 2  # expanded states 0 and 2 are the first step of a visit

    def __init__(self, p_self):
        self.p_self = float(p_self)

    def edges(self):
        p, q = self.p_self, 1 - self.p_self
        return [0, 1, 1, 2, 3, 3], [1, 1, 2, 3, 0, 3], [1, p, q, 1, q, p]

    def updated(self, counts, rules):
        self_counts, exit_counts = counts[[1, 5]].sum(), counts[[2, 4]].sum()
        total = self_counts + exit_counts
        return AtLeastTwoSteps(self_counts / total) if total else self
