"""Online EM."""

import tracemalloc

import numpy as np
import pytest

from hmmcore import (
    HMM,
    Autoregressive,
    Categorical,
    Durations,
    Gaussian,
    GaussianMixture,
    InputError,
    Logistic,
    OnlineLearner,
    Poisson,
    StudentT,
    SwitchingMean,
    fit_online,
)
from reference import sticky

STAYS = Durations.at_least(4, [[0.8, 0.2], [0.3, 0.7]])
DRIVEN = Logistic([[0.9, 0.1], [0.2, 0.8]], [[0, 1], [0, 0]])
MODELS = [
    sticky(Gaussian([[0, 0], [2, 1]], [[[1, 0.5], [0.5, 2]], np.eye(2)])),
    sticky(StudentT([100, 103], [1, 2], 5)),
    sticky(GaussianMixture([[0.3, 0.7]] * 2, [[0, 4], [2, 7]], np.ones((2, 2)))),
    sticky(Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])),
    sticky(Autoregressive([0, 1], [[0.8], [-0.5]], [1, 0.5])),
    sticky(SwitchingMean([0, 3], [0.5], 1)),
    HMM([0.5, 0.5], STAYS, Poisson([1, 4])),
    HMM([0.5, 0.5], DRIVEN, Gaussian([0, 2], [1, 1])),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_one_pass_from_a_rough_start_matches_the_batch_fit(model):
    u = np.random.default_rng(0).normal(size=200_000) if model.n_inputs else None
    x, held_out = (model.sample(200_000, seed, inputs=u).observations for seed in (0, 1))
    rough = model.fit(x[:60], inputs=None if u is None else u[:60], max_iter=1).model
    batch = model.fit(x, inputs=u, tol=0.1).model.log_likelihood(held_out, inputs=u)
    assert rough.log_likelihood(held_out, inputs=u) < 1.003 * batch
    learner = OnlineLearner(rough)
    for begin in range(0, len(x), 777):
        learner.update(x[begin : begin + 777], None if u is None else u[begin : begin + 777])
    assert learner.steps == len(x)
    assert learner.model.log_likelihood(held_out, inputs=u) == pytest.approx(batch, rel=1e-3)


@pytest.mark.parametrize("model", MODELS[:6], ids=repr)
def test_statistics_carry_over_to_other_parameters(model):
    """An M-step gives the same from carried-over statistics as from the originals."""
    x = model.sample(500, 0).observations
    learner = model.fit(x, max_iter=0).learner
    counts = learner.e_step(model)
    later = learner.m_step(model, counts)
    again = learner.m_step(later, counts.carry_over(model, later))
    assert again.log_likelihood(x) == pytest.approx(later.log_likelihood(x), abs=0.05)


def test_a_stream_is_fitted_without_starting_values_in_constant_memory():
    truth = sticky(Gaussian([0, 2, 5], [1, 1, 2]))
    buffer, peaks = np.empty(10_000), []

    def blocks(count):
        for seed in range(count):
            buffer[:] = truth.sample(len(buffer), seed).observations
            if seed == 10:
                tracemalloc.start()
            yield buffer

    for count in 20, 120:
        model = fit_online(blocks(count), Gaussian, 3, restarts=2).model
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 500_000  # The further blocks hold 8 MB.
    assert model.emissions.means == pytest.approx([0, 2, 5], abs=0.01)


def test_lists_are_whole_sequences_whose_starts_are_learnt():
    truth = HMM([0.9, 0.1], [[0.5, 0.5], [0.1, 0.9]], Poisson([1, 9]))
    rng = np.random.default_rng(0)
    blocks = ([truth.sample(5, rng).observations for _ in range(50)] for _ in range(40))
    assert fit_online(blocks, Poisson, 2).model.start == pytest.approx(truth.start, abs=0.03)


def test_bad_streams_are_named():
    with pytest.raises(InputError, match="must yield arrays"):
        fit_online(np.zeros(9), Gaussian, 2)
    with pytest.raises(InputError, match="no observations"):
        fit_online([], Gaussian, 2)
