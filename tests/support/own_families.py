"""An emission family as a user would write it."""

import numpy as np

from hmmcore import Emissions


class Exponential(Emissions):
    """Exponential waiting times, in plain numpy."""

    constrainable = ("rates",)

    def __init__(self, rates):
        self.rates = np.asarray(rates, float)
        self.n_states = len(self.rates)

    @classmethod
    def blank(cls, values, n_states):
        return cls(np.ones(n_states))

    def log_density(self, x):
        return np.where(x[:, None] < 0, -np.inf, np.log(self.rates) - x[:, None] * self.rates)

    def sample(self, states, rng):
        return rng.exponential(1 / self.rates[states])

    def statistics(self, x, weights):
        return weights.sum(axis=0), x @ weights

    def updated(self, statistics, rules):
        return type(self)(rules["rates"].ratio(*statistics, self.rates))
