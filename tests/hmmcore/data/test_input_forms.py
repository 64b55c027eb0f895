"""The forms that input may take, and the message that each kind of bad input gets."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from hmmcore import (
    HMM,
    Categorical,
    Gaussian,
    GaussianMixture,
    InputError,
    Poisson,
    Prior,
    Sequences,
    StudentT,
    fit,
    fit_supervised,
    set_threads,
)
from reference import sticky

FAMILY = Gaussian([0, 3], [1, 1])
MODEL = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], FAMILY, states=["calm", "wild"])
PAIR = sticky(Gaussian([[0, 0], [1, 1]], [1, 1]))
COIN = sticky(Categorical([[0.5, 0.5], [0.1, 0.9]]))
X = np.array([0.0, 1, 4, 3, np.nan, 0])
WHOLE = np.array([0, 1, 4, 3])


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        tuple(X),
        [0, 1, 4, 3, None, 0],
        X[:, None],
        X.astype(np.float32),
        X.astype(">f8"),
        np.repeat(X, 2)[::2],
        np.ma.masked_equal([0, 1, 4, 3, 99, 0], 99),
        pd.Series(X),
        pd.Series([0, 1, 4, 3, pd.NA, 0], dtype="Int64"),
        [0, 1, 4, 3, pd.NA, 0],
        (0, 1, 4, 3, pd.NaT, 0),
        [[0, 1, 4, 3, np.datetime64("NaT"), 0]],
        pd.array([0, 1, 4, 3, pd.NA, 0]),
        np.array([0, 1, 4, 3, pd.NA, 0])[:, None],
        Sequences([0, 1, 4, 3, pd.NA, 0], [6]),
        pd.DataFrame({"a": X}),
        [X],
        [[], X, []],
        Sequences(X, [0, 6]),
    ],
)
def test_every_form_of_one_sequence(x):
    assert MODEL.log_likelihood(x) == MODEL.log_likelihood(X)


@pytest.mark.parametrize("gap", [pd.NA, pd.NaT, np.datetime64("NaT")])
def test_every_missing_value_among_symbols_labels_and_streams(gap):
    for first, second in ("a", "b"), (0, 1):
        found, expected = (
            fit([one, first, second, one], Categorical, labels=["x", one, "y", "x"])
            for one in (gap, None)
        )
        assert found.model.emissions.symbols == expected.model.emissions.symbols
        assert found.log_likelihood == expected.log_likelihood
    assert_array_equal(MODEL.online().update(gap), MODEL.start)
    assert_array_equal(PAIR.online().update([gap, 1]), PAIR.online().update([None, 1]))


def test_the_callers_array_is_left_as_it_was():
    x = X.copy()
    MODEL.fit(x)
    assert x.flags.writeable
    assert_array_equal(x, X)


def test_results_take_the_form_of_the_input():
    index = pd.date_range("2020-01-01", periods=6)
    series, frame = pd.Series(X, index), MODEL.smooth(pd.Series(X, index))
    assert frame.index.equals(index)
    assert list(frame.columns) == ["calm", "wild"]
    assert MODEL.viterbi(series).labels.tolist()[1:3] == ["calm", "wild"]
    first, empty, last = MODEL.filter([series, [], WHOLE])
    assert first.index.equals(index)
    assert empty.shape == (0, 2)
    assert_allclose(last, MODEL.filter(WHOLE))
    assert_allclose(MODEL.filter(Sequences(np.append(X, WHOLE), [6, 4]))[6:], last)


def test_a_model_cannot_be_changed():
    start = np.array([0.5, 0.5])
    model = HMM(start, MODEL.transitions, FAMILY)
    start[0] = 9
    assert model.start[0] == 0.5
    for target in model, pickle.loads(pickle.dumps(model)):
        for array in target.start, target.transitions, target.emissions.means:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        for owner, name in (target, "start"), (target, "transitions"), (target.emissions, "means"):
            with pytest.raises(AttributeError):
                setattr(owner, name, start)


def corrupt_sparse():
    matrix = sparse.csr_array(np.eye(2))
    matrix.indices[1] = 7
    return matrix


BAD = {
    "the sum of start is 1.1": lambda: HMM([0.5, 0.6], np.eye(2), FAMILY),
    "start[1] is -0.5": lambda: HMM([1.5, -0.5], np.eye(2), FAMILY),
    "the sum of transitions[1] is 0.5": lambda: HMM([1, 0], [[1, 0], [0, 0.5]], FAMILY),
    "transitions[0, 1] is nan": lambda: HMM([1, 0], [[1, np.nan], [0, 1]], FAMILY),
    "transitions must be a rectangular": lambda: HMM([1, 0], [[1], [0, 1]], FAMILY),
    "transitions has shape (3, 3)": lambda: HMM([1, 0], np.eye(3), FAMILY),
    "transitions[1, 0] is -1.0": lambda: HMM([1, 0], sparse.csr_array([[1, 0], [-1, 2]]), FAMILY),
    "the sum of transitions[1] is 0.0": lambda: HMM(
        [1, 0], sparse.csr_array([[1, 0], [0, 0]]), FAMILY
    ),
    "not a valid sparse matrix": lambda: HMM([1, 0], corrupt_sparse(), FAMILY),
    "emissions has 2 states, but start has 1": lambda: HMM([1], [[1]], FAMILY),
    "emissions must be an instance": lambda: HMM([1], [[1]], Gaussian),
    "states[1] repeats": lambda: HMM([1, 0], np.eye(2), FAMILY, states="aa"),
    "not valid Unicode": lambda: HMM([1, 0], np.eye(2), FAMILY, states=["a", "\ud800"]),
    "covariances[1] is 0.0": lambda: Gaussian([0, 1], [1, 0]),
    "covariances has shape (3,)": lambda: Gaussian([0, 1], [1, 1, 1]),
    "covariances[0] must be positive definite": lambda: Gaussian([[0, 0]], [[[1, 2], [2, 1]]]),
    "covariances[0, 0, 1] is 0.5": lambda: Gaussian([[0, 0]], [[[1, 0.5], [0, 1]]]),
    "the same in every state": lambda: Gaussian([0, 1], [1, 2], tied=True),
    "dof[0] is 0.0": lambda: StudentT([0], [1], 0),
    "rates[0] is -1.0": lambda: Poisson([-1]),
    "means has shape (1, 3)": lambda: GaussianMixture([[0.5, 0.5]], [[0, 1, 2]], [[1, 1]]),
    "unseen is 'skip'": lambda: Categorical([[1]], unseen="skip"),
    "x[1] is infinite": lambda: MODEL.filter([0, np.inf, np.nan]),
    "x[1][0] is infinite": lambda: MODEL.filter([[0, 1], [-np.inf]]),
    "x[1] is 'a'": lambda: MODEL.filter([0, "a"]),
    "x[0] is '1.5'": lambda: MODEL.filter(np.array(["1.5"])),
    "x[0] is 1j": lambda: MODEL.filter([1j]),
    "x has no observations": lambda: MODEL.viterbi([]),
    "x must be a sequence": lambda: MODEL.viterbi(3.0),
    "x[1] must be a sequence": lambda: MODEL.viterbi([[1.0], 3.0]),
    "x mixes items": lambda: MODEL.viterbi([3.0, [1.0]]),
    "x has 2 values a step": lambda: MODEL.viterbi(np.zeros((4, 2))),
    "give several sequences as a list": lambda: PAIR.viterbi(np.zeros((3, 4, 2))),
    "pass numpy.array(x)": lambda: PAIR.viterbi([[0, 1], [1, 0]]),
    "x[1] has shape (2, 3)": lambda: PAIR.viterbi([np.zeros((2, 2)), np.zeros((2, 3))]),
    "x[1] is 2, but the model's symbols are 0 to 1": lambda: COIN.viterbi([0, 2]),
    "several symbols": lambda: sticky(Categorical([[0.5, 0.5]], "AC", "missing")).filter(
        ["AC", "CC"]
    ),
    "x[0] is -1": lambda: COIN.viterbi([-1]),
    "x[0] is 0.5": lambda: COIN.viterbi([0.5]),
    "x[1] is 1.5, but a count": lambda: sticky(Poisson([1])).viterbi([1, 1.5]),
    "lengths add up to 5": lambda: Sequences(X, [2, 3]),
    "lengths[1] is -1": lambda: Sequences(X, [6, -1, 1]),
    "labels[2] is 'odd'": lambda: MODEL.fit(WHOLE, labels=["calm", None, "odd", "wild"]),
    "labels[0] is 2": lambda: MODEL.fit(WHOLE, labels=[2, 0, 0, 0]),
    "labels has 2 steps": lambda: MODEL.fit(WHOLE, labels=[0, 0]),
    "labels[0] has 1 steps": lambda: MODEL.fit([[0, 1], [1]], labels=[[0], [0, 1]]),
    "different indexes": lambda: MODEL.fit(pd.Series([0, 1]), labels=pd.Series([0, 1], [1, 0])),
    "weights has 2 entries": lambda: MODEL.fit(X, weights=[1, 1]),
    "weights[0] is -1.0": lambda: MODEL.fit(X, weights=[-1]),
    "weights leave no observations": lambda: MODEL.fit(X, weights=[0]),
    "weights are all below 1e-100": lambda: MODEL.fit(X, weights=[1e-300]),
    "max_iter is 1.5": lambda: MODEL.fit(X, max_iter=1.5),
    "tol is -1": lambda: MODEL.fit(X, tol=-1),
    "prior.sticky is -1.0": lambda: MODEL.fit(X, prior=Prior(sticky=-1)),
    "frozen has 'mean'": lambda: MODEL.fit(X, frozen=["mean"]),
    "frozen['means'] has shape (3,)": lambda: MODEL.fit(X, frozen={"means": [True] * 3}),
    "both frozen and tied": lambda: MODEL.fit(X, frozen=["means"], tied={"means": True}),
    "n is 0": lambda: MODEL.sample(0),
    "seed is -1": lambda: MODEL.sample(1, seed=-1),
    "k is 0": lambda: MODEL.forecast(X, 0),
    "states[0] is 'odd'": lambda: MODEL.smooth(X, states=["odd"]),
    "n_states is None": lambda: fit(X, Gaussian),
    "family must be a class": lambda: fit(X, FAMILY, 2),
    "covariance is 'round'": lambda: fit(X, Gaussian, 2, covariance="round"),
    "unexpected keyword argument 'n_iter'": lambda: fit(X, Gaussian, 2, n_iter=5),
    "no observations that are not missing": lambda: fit([np.nan] * 3, Gaussian, 2),
    "x[1][1] is 'a'": lambda: fit([[0], [1, "a"]], Gaussian, 2),
    "too large": lambda: fit([0, 1e200, 5, 1], Gaussian, 2),
    "more than the 5000": lambda: fit_supervised([0, 1], [0, 10**9], Categorical),
    "threads is 0": lambda: set_threads(0),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(InputError, match=re.escape(message)):
        BAD[message]()


def test_a_long_table_is_split_by_its_ids():
    table = pd.DataFrame({"animal": list("bbaccc"), "step": np.arange(6.0)})
    x = Sequences.from_ids(table[["step"]], table["animal"])
    assert (x.lengths.tolist(), x.columns) == ([2, 1, 3], ("step",))
    for ids, message in (
        ([7, 7, 2, 7, 3, 3], r"ids\[3\] is 7 again"),
        (["a", None, *"bbbb"], r"ids\[1\] is missing"),
        ([1, 2], "values has 6 steps"),
    ):
        with pytest.raises(InputError, match=message):
            Sequences.from_ids(table["step"], ids)
