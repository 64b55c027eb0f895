"""Models and learners on missing data, very different scales, offsets and wrong arguments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hmmcore import (
    HMM,
    Autoregressive,
    Categorical,
    Gaussian,
    HigherOrder,
    InputError,
    Logistic,
    OnlineLearner,
    Poisson,
    Prior,
    Regression,
    SmoothDurations,
    SwitchingMean,
    align,
    diagnose,
    fit,
    fit_factorial,
    fit_gibbs,
    fit_infinite,
    fit_online,
    fit_variational,
    residuals,
    select,
)
from reference import sticky

PLAIN = sticky(Gaussian([0, 4], [1, 2]))
X = PLAIN.sample(600, 0).observations
U = np.random.default_rng(1).normal(size=600)
SWAP = [[0, 1], [1, 0]]


@pytest.mark.parametrize("learner", [fit_variational, lambda *given: fit_gibbs(*given, draws=200)])
def test_the_prior_does_not_inflate_a_narrow_state(learner):
    states, x = sticky(Gaussian([0, 5, 10], [1e-4, 1, 1])).sample(900, 0)
    low, high = learner(x, Gaussian, 3).intervals()["covariances"]
    seen = np.array([x[states == state].var() for state in range(3)])
    assert ((low < seen) & (seen < high)).all()


def test_a_state_is_in_use_only_by_its_observed_steps():
    x = np.append(np.full(3000, np.nan), [0.0, 0.1])
    assert max(fit_infinite(x, Gaussian, draws=60, warm_up=60).history) <= 2


def test_cross_validation_is_unmoved_by_gaps_at_the_ends_and_by_weights():
    def losses(x, **options):
        return list(select(x, Gaussian, [1, 2], criterion="cv", **options).table["cv"])

    gap = np.full(700, np.nan)
    for found in losses(np.r_[X, gap]), losses(np.r_[gap, X]), losses(X, weights=[3]):
        assert found == pytest.approx(losses(X), abs=0.01)


def test_a_fold_that_no_fit_can_forecast_is_left_out():
    counts = sticky(Poisson([1, 12])).sample(300, 0).observations
    chosen = select(np.r_[np.zeros(300), counts], Poisson, [1, 2], criterion="cv")
    assert np.isfinite(chosen.table[["cv", "cv_error"]]).all(axis=None)
    assert chosen.model.n_states == 2


@pytest.mark.parametrize(
    "broken",
    [
        lambda rng: list(rng.normal(size=(100, 6))),
        lambda rng: np.where(rng.random(600) < 0.5, np.nan, rng.normal(size=600)),
    ],
    ids=["short sequences", "gaps"],
)
def test_p_values_of_white_noise_are_uniform(broken):
    rng = np.random.default_rng(0)
    found = [diagnose(broken(rng)).autocorrelation.p_value for _ in range(100)]
    assert stats.kstest(found, "uniform").pvalue > 0.01


def test_diagnostics_go_feature_by_feature_at_any_scale():
    both = np.array(diagnose(np.column_stack([X * 1e-100, U * 1e100])))
    assert both == pytest.approx(np.stack([diagnose(X), diagnose(U)], axis=2))


def test_residuals_keep_their_columns_and_treat_both_tails_alike():
    model = HMM([1], [[1]], Gaussian([[0, 0]], [[1, 1]]))
    found = residuals(model, pd.DataFrame({"up": [50.0], "down": [-50.0]}))
    assert found["up"][0] == pytest.approx(-found["down"][0])


@pytest.mark.parametrize("offset", [2000, 1e6])
def test_an_offset_leaves_the_errors_of_slopes_and_coefficients(offset):
    def errors(by):
        slopes = fit(X, Regression, 2, inputs=U + by).standard_errors()["slopes"]
        coefficients = fit(X + by, Autoregressive, 2).standard_errors()["coefficients"]
        return np.sort([slopes.ravel(), coefficients.ravel()])

    assert errors(offset) == pytest.approx(errors(0), rel=0.03)


def test_only_the_slopes_of_repeated_covariates_are_undetermined():
    other = np.random.default_rng(2).normal(size=600)
    twice, once = (
        fit(X, Regression, 2, inputs=np.column_stack(columns)).standard_errors()["slopes"]
        for columns in ([other, U, U], [other, U])
    )
    assert np.isnan(twice[:, 1:]).all()
    assert twice[:, 0] == pytest.approx(once[:, 0], rel=0.01)


@pytest.mark.parametrize("options", [{}, {"transitions": HigherOrder}])
def test_errors_from_counts_equal_those_from_the_likelihood(options, monkeypatch):
    pieces = list(sticky(Gaussian([0, 2], [1, 1])).sample(2000, 0).observations.reshape(50, -1))
    result = fit(pieces, Gaussian, 2, prior=Prior(start=2, transitions=3), tol=1e-9, **options)
    quick = result.standard_errors()
    monkeypatch.setattr(type(result.model.chain.part), "is_countable", False)
    for name, plain in result.standard_errors().items():
        assert quick[name] == pytest.approx(plain, rel=2e-3), name


def test_the_only_probability_of_a_row_has_no_standard_error():
    errors = fit(X, Gaussian, 2, transitions=SmoothDurations).standard_errors()
    assert not errors["transitions.moves"].any()


@pytest.mark.parametrize(("shortest", "longest"), [(1, 1), (3, 3), (1, 5), (2, 60), (1, 900)])
def test_smooth_durations_have_their_means_wherever_the_table_ends(shortest, longest):
    durations = SmoothDurations(SWAP, [1000, 50], [1000, 0.5], longest, shortest)
    assert durations.mean_stays() == pytest.approx([1000, 50])


def test_a_model_with_covariates_is_aligned_with_one_without():
    logistic = HMM([0.5, 0.5], Logistic(PLAIN.transitions, SWAP), Gaussian([4, 0], [1, 1]))
    assert list(align(logistic, PLAIN, inputs=[U[:9], U[9:]]).emissions.means) == [0, 4]


def test_empty_blocks_of_a_stream_are_passed_over():
    both = np.column_stack([X, U])
    assert fit_online([both, [], both], Gaussian, 2).steps == 1200


SERIES, GAP = pd.Series(X), np.full(9, np.nan)
BAD = [
    ("starting from a family", lambda: fit_gibbs(X, PLAIN, restarts=3)),
    ("not missing", lambda: fit_variational(GAP, PLAIN)),
    ("not from a model", lambda: fit_infinite(X, PLAIN)),
    ("not take `n_states`", lambda: fit_infinite(X, Gaussian, n_states=3)),
    ("500 or less", lambda: fit_infinite(X, Gaussian, max_states=10**6)),
    ("widened=False", lambda: fit_variational(np.arange(500), Categorical, 1).intervals()),
    ("more than the 5000", lambda: select(X, Gaussian, range(1, 10**9))),
    ("as .model", lambda: align(PLAIN.fit(X), PLAIN)),
    ("reference is a Fit", lambda: align(PLAIN, PLAIN.fit(X))),
    ("label is known", lambda: align(PLAIN, [None] * 600, X)),
    ("as .model", lambda: residuals(PLAIN.fit(X), X)),
    ("all the same", lambda: diagnose(np.zeros(50))),
    ("must be numbers", lambda: diagnose(list("abc") * 9)),
    ("finite", lambda: diagnose(np.append(U, np.inf))),
    (r"sum of table\[0", lambda: HigherOrder([[[0.5, 0.6], [0.5, 0.5]], SWAP])),
    ("under 1e12", lambda: SmoothDurations(SWAP, [1e300, 2], 1, 5)),
    ("explosive", lambda: sticky(Autoregressive([0, 1], [5, 5], [1, 1])).sample(999, 0)),
    ("explosive", lambda: sticky(SwitchingMean([0, 1], [5], 1)).sample(999, 0)),
    ("16 or less", lambda: fit_factorial(X, 3, 10**5, variational=True)),
    ("not missing", lambda: fit_factorial(X[:50], 1).model.fit(GAP, variational=True)),
    ("yield arrays", lambda: fit_online(pd.DataFrame({"ab": [1]}), Categorical, 2)),
    ("a block for each", lambda: fit_online([X, X], Gaussian, 2, inputs=[U])),
    (r"blocks\[1\] has shape", lambda: fit_online([X, np.c_[X, X]], Gaussian, 2)),
    ("different indexes", lambda: fit_online([SERIES], Gaussian, 2, inputs=[SERIES[::-1]])),
    ("not take `stationary`", lambda: fit_online([X], Gaussian, 2, stationary=True)),
    ("must be an HMM", lambda: OnlineLearner(Gaussian)),
]


@pytest.mark.parametrize(("message", "call"), BAD, ids=[message for message, _ in BAD])
def test_bad_input_is_named(message, call):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("change", ["offset", "outlier"])
def test_covariates_far_from_zero_give_the_same_fit(change):
    u = np.random.default_rng(0).normal(size=800)
    logistic = Logistic([[0.9, 0.1], [0.1, 0.9]], [[0, 1], [0, 0]])
    x = HMM([0.5, 0.5], logistic, Gaussian([0, 3], [1, 1])).sample(800, 0, inputs=u).observations
    moved = u + 300 if change == "offset" else np.where(u == u.max(), 1e6, u)
    plain, found = (fit(x, Gaussian, 2, inputs=inputs) for inputs in (u, moved))
    assert found.converged
    assert found.log_likelihood == pytest.approx(
        plain.log_likelihood, abs=0.01 if change == "offset" else 3
    )


@pytest.mark.parametrize("unit", [1e-6, 0.1, 1e6])
def test_no_state_settles_on_one_value_of_rounded_data(unit):
    x = unit * sticky(Gaussian([0, 4], [1, 1])).sample(1500, 0).observations.round()
    assert select(x, Gaussian, range(1, 6), restarts=2, tol=0.01).model.n_states == 2


@pytest.mark.parametrize("offset", [1e13, -1e15])
def test_a_spread_near_the_resolution_of_its_offset(offset):
    x = sticky(Gaussian([0, 3], [2, 1])).sample(3000, 0).observations
    far, near = (fit(values, Gaussian, 2).model.emissions for values in (x + offset, x))
    assert far.means - offset == pytest.approx(near.means, abs=np.spacing(abs(offset)) + 0.01)
    assert far.covariances == pytest.approx(near.covariances, rel=0.05)
