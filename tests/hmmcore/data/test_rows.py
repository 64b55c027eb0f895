"""A list of rows is refused, and a list of short sequences is not."""

import numpy as np
import pytest

from hmmcore import HMM, Categorical, Gaussian, InputError, Sequences, fit, fit_factorial, fit_gibbs
from hmmcore.data.rows import refuse_rows
from hmmcore.data.sequences import pack
from reference import random_model, sticky

MODEL = sticky(Gaussian([0, 3], [1, 1]))
X = MODEL.sample(200, 0).observations
LEARNERS = [
    lambda x: fit(x, Gaussian, 2),
    lambda x: fit_gibbs(x, Gaussian, 2),
    lambda x: fit_factorial(x, 2),
]


@pytest.mark.parametrize("call", [*LEARNERS, MODEL.fit, MODEL.log_likelihood, MODEL.viterbi])
def test_a_column_as_nested_lists(call):
    with pytest.raises(InputError, match=r"200 sequences of one step each.*numpy.array\(x\)"):
        call([[value] for value in X])


def test_sequences_of_one_step_can_still_be_given():
    with pytest.raises(InputError, match="one step each"):
        fit([["a"], ["b"], ["a"]], Categorical, 2)
    whole = MODEL.log_likelihood(Sequences(X, [1] * 200))
    assert MODEL.log_likelihood(list(X[:, None])) == whole
    assert sum(MODEL.log_likelihood([[a], [b]]) for a, b in X.reshape(-1, 2)) == pytest.approx(
        whole
    )
    for x in Sequences(X, [1] * 200), list(X[:, None]):
        assert fit(x, Gaussian, 2).log_likelihood > whole


@pytest.mark.parametrize("call", LEARNERS)
@pytest.mark.parametrize("means", [[[0, 3], [3, 0]], [[0, 50, 7], [3, 52, 7]]])
def test_rows_with_several_features(call, means):
    rows = HMM([1, 0], [[0.95, 0.05], [0.05, 0.95]], Gaussian(means, [1, 1])).sample(500, 0)[1]
    rows[::17, 0] = np.nan
    with pytest.raises(InputError, match=f"as rows with {len(means[0])} features"):
        call(rows.tolist())


@pytest.mark.parametrize("seed", range(20))
def test_short_sequences_of_one_length_are_taken(seed):
    rng = np.random.default_rng(seed)
    length, levels = int(rng.integers(2, 9)), Gaussian([0, 3, 9], [1, 1, 1])
    model = random_model(rng, levels, zeros=rng.choice([0, 0.6]))
    separate = np.array([model.sample(length, rng).observations for _ in range(300)])
    long = sticky(levels).sample(300 * length, rng).observations
    windows = np.lib.stride_tricks.sliding_window_view(long, length)
    for table in separate, separate.round(), long.reshape(-1, length), windows:
        refuse_rows(pack(table.tolist()))
