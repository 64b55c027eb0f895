"""Named columns are matched by name. The truth is the same call on arrays in the model's order."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import (
    HMM,
    FactorialHMM,
    Gaussian,
    InputError,
    Logistic,
    OnlineLearner,
    Regression,
    Sequences,
    align,
    fit,
    fit_factorial,
    fit_gibbs,
    fit_infinite,
    fit_online,
    fit_variational,
    load,
    residuals,
    select,
)

RNG = np.random.default_rng(0)
LEVELS = Gaussian([[0, 9, -4], [3, 5, -1]], [1, 1])
MOVES = Logistic([[0.9, 0.1], [0.2, 0.8]], RNG.normal(size=(2, 2, 2)))
PLAIN = HMM([0.5, 0.5], MOVES.base, LEVELS)
MODEL = HMM([0.5, 0.5], MOVES, LEVELS, feature_names=["a", "b", "c"], input_names=["u", "v"])
U = pd.DataFrame(RNG.normal(size=(200, 2)), columns=["u", "v"])
X = pd.DataFrame(MODEL.sample(200, 0, inputs=U).observations, columns=["a", "b", "c"])
OTHER_X, OTHER_U = X[["c", "a", "b"]].assign(note="text"), U[["v", "u"]].assign(w=np.nan)
PIECES = [X[:80], X[80:][["b", "c", "a"]]]


def update_by_rows(x, u):
    online = MODEL.online()
    rows, covariates = (getattr(table, "iloc", table) for table in (x, u))
    online.update(rows[0], covariates[0])
    online.update([rows[1], rows[2]], u[1:3])
    online.update(x[3:9], u[3:9])
    return online.forecast(4, u[9:13]).states


def learn_online(x, u):
    learner = OnlineLearner(MODEL)
    learner.update(x[:50], u[:50])
    learner.update([x[50:]], [u[50:]])
    return learner.model.log_likelihood(X, inputs=U)


CALLS = {
    "log_likelihood": lambda x, u: MODEL.log_likelihood(x, inputs=u),
    "list": lambda x, u: MODEL.log_likelihood([X[:9], x[9:]], inputs=[U[:9], u[9:]]),
    "Sequences": lambda x, u: MODEL.smooth(
        pickle.loads(pickle.dumps(Sequences(x, [50, 150]))), inputs=u
    ),
    "viterbi": lambda x, u: MODEL.viterbi(x, inputs=u).log_prob,
    "sample": lambda x, u: MODEL.sample(200, 0, inputs=u).observations,
    "forecast": lambda x, u: MODEL.forecast(x[:190], 10, inputs=u).observations,
    "residuals": lambda x, u: residuals(MODEL, x, inputs=u),
    "fit": lambda x, u: MODEL.fit(x, inputs=u, max_iter=2).log_likelihood,
    "online filter": update_by_rows,
    "online learner": learn_online,
}


@pytest.mark.parametrize("name", CALLS)
def test_order_and_extra_columns_change_nothing(name):
    assert_allclose(CALLS[name](OTHER_X, OTHER_U), CALLS[name](X.to_numpy(), U.to_numpy()))


LEARNERS = {
    "fit": lambda x: fit(x, Gaussian, 2, restarts=1),
    "HMM.fit": PLAIN.fit,
    "select": lambda x: select(x, Gaussian, [1, 2], criterion="cv", folds=2, restarts=1),
    "online": lambda x: fit_online(iter(x), Gaussian, 2, restarts=1),
    "variational": lambda x: fit_variational(x, Gaussian, 2, restarts=1),
    "gibbs": lambda x: fit_gibbs(x, PLAIN, draws=3, warm_up=0),
    "infinite": lambda x: fit_infinite(x, Gaussian, max_states=6, draws=3, warm_up=0),
    "factorial": lambda x: fit_factorial(x, 2, restarts=0, max_iter=2),
    "mean field": lambda x: fit_factorial(x, 2, restarts=0, max_iter=2, variational=True),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_learners_match_a_list_and_keep_the_names(name, tmp_path):
    model = LEARNERS[name](PIECES).model
    unnamed = LEARNERS[name]([X.to_numpy()[:80], X.to_numpy()[80:]]).model
    assert unnamed.feature_names is None
    model.save(tmp_path / "m.hmmz")
    loaded = (load if isinstance(model, HMM) else FactorialHMM.load)(tmp_path / "m.hmmz")
    for copy in model, loaded, pickle.loads(pickle.dumps(model)):
        assert copy.log_likelihood(OTHER_X) == pytest.approx(unnamed.log_likelihood(X.to_numpy()))
    assert model.fit(X.to_numpy(), max_iter=1).model.feature_names == ("a", "b", "c")


def test_names_of_covariates_survive(tmp_path):
    model = fit(X, Regression, 2, inputs=U, restarts=1, max_iter=2).model
    streamed = fit_online([X[:80], OTHER_X[80:]], Gaussian, 2, inputs=[U[:80], OTHER_U[80:]]).model
    model.save(tmp_path / "m.hmmz")
    aligned = align(model, MODEL, inputs=OTHER_U)
    for copy in load(tmp_path / "m.hmmz"), model.reordered([1, 0]), aligned, streamed:
        assert (copy.feature_names, copy.input_names) == (("a", "b", "c"), ("u", "v"))


def test_models_with_columns_in_different_orders_are_aligned():
    first = HMM([0.5, 0.5], MOVES.base, Gaussian([[0, 5], [5, 0]], [1, 1]), None, ["a", "b"])
    second = HMM([0.5, 0.5], MOVES.base, first.emissions, None, ["b", "a"])
    assert_array_equal(align(second, first).emissions.means, [[5, 0], [0, 5]])


def test_residuals_are_labelled_by_their_features():
    assert list(residuals(MODEL, OTHER_X, inputs=U)) == ["a", "b", "c"]


def test_labels_that_are_not_text(tmp_path):
    frame = X.set_axis(pd.MultiIndex.from_product([["close"], [1, 2, 3]]), axis=1)
    for given in frame, pd.DataFrame(X.to_numpy()):
        PLAIN.fit(given, max_iter=0).model.save(tmp_path / "m.hmmz")
        found = load(tmp_path / "m.hmmz").log_likelihood(given.iloc[:, ::-1])
        assert found == pytest.approx(PLAIN.log_likelihood(X.to_numpy()))


def test_what_goes_by_position():
    named, numbered = (PLAIN.fit(x, max_iter=0).model for x in (X, pd.DataFrame(X.to_numpy())))
    expected = pytest.approx(PLAIN.log_likelihood(X.to_numpy()))
    assert named.log_likelihood(pd.DataFrame(X.to_numpy())) == expected
    assert numbered.log_likelihood(X) == expected
    single = fit([X[["a"]], X[["b"]]], Gaussian, 2).model
    assert single.log_likelihood(X[["c"]]) == single.log_likelihood(X["c"])
    assert_allclose(single.online().update(OTHER_X.iloc[0]), single.filter(X["a"].to_numpy())[0])


@pytest.mark.parametrize(
    ("message", "x", "u"),
    [
        ("x has no column 'b'", X.rename(columns={"b": "d"}), U),
        ("x has no column 'a', 'b', 'c'.*to_numpy", X.add_prefix("new "), U),
        (r"x\[1\] has no column 'c'", [X[:9], X[9:][["a", "b"]]], U),
        ("inputs has no column 'v'", X, U[["u"]]),
        ("several columns named 'a'", X[["a", "b", "c", "a"]], U),
    ],
)
def test_columns_that_do_not_match_are_named(message, x, u):
    with pytest.raises(InputError, match=message):
        MODEL.filter(x, inputs=u)


def test_a_first_frame_does_not_hide_a_later_column():
    with pytest.raises(InputError, match=r"x\[1\] has a column 'c'"):
        fit([X[["a", "b"]], X], Gaussian, 2)
