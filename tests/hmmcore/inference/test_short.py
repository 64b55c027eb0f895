"""The fast path for one short array gives the results, and the errors, of the general code."""

import numpy as np
import pytest

from hmmcore import Categorical, Gaussian, InputError, Sequences
from reference import random_model, sticky


@pytest.mark.parametrize("seed", range(12))
def test_a_short_array_gives_the_very_same_results(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 20)
    family = [
        Gaussian(rng.normal(size=n), np.ones(n)),
        Gaussian(30 * rng.normal(size=(n, 3)), rng.uniform(0.1, 1, (n, 3))),
        Categorical(rng.dirichlet(np.ones(5), n)),
    ][seed % 3]
    model = random_model(rng, family, zeros=0.8 * (seed % 2))
    longest = model._short_solver.max_steps
    for steps in 1, 10, 24, longest, longest + 1:
        x = rng.permutation(model.sample(steps, seed).observations)
        packed = Sequences(x, [steps])
        assert model.log_likelihood(x) == model.log_likelihood(packed)
        assert model.viterbi(x).log_prob == model.viterbi(packed).log_prob
        assert np.array_equal(model.viterbi(x).states, model.viterbi(packed).states)


def test_a_short_array_is_still_checked():
    symbols, numbers = sticky(Categorical(np.eye(2))), sticky(Gaussian([0, 1], [1, 1]))
    for model, x in (symbols, [0, 2]), (symbols, [-1]), (symbols, [0.5]), (numbers, [np.inf]):
        with pytest.raises(InputError, match=r"x\[\d\] is"):
            model.viterbi(np.array(x))
    with pytest.raises(InputError, match="2 values a step"):
        numbers.log_likelihood(np.zeros((3, 2)))
    assert numbers.log_likelihood(np.array([1, np.nan])) == pytest.approx(
        numbers.log_likelihood([1])
    )


def test_a_huge_array_is_still_checked():
    model, x = sticky(Gaussian([0, 1], [1, 1])), np.zeros(1 << 21)
    x[-1] = np.nan
    assert model.log_likelihood(x) == pytest.approx(model.log_likelihood(x[:-1]), abs=1e-5)
    x[-2] = -np.inf
    with pytest.raises(InputError, match="is infinite"):
        model.log_likelihood(x)
