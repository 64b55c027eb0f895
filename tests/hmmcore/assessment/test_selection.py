"""Parameter counts, model selection, standard errors, label switching and residuals."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from hmmcore import (
    HMM,
    Autoregressive,
    Categorical,
    Durations,
    Gaussian,
    GaussianMixture,
    HigherOrder,
    InputError,
    Poisson,
    StudentT,
    align,
    diagnose,
    fit,
    fit_supervised,
    residuals,
    select,
)
from reference import never_decreases, sticky

THREE = sticky(Gaussian([0, 3, 7], [1, 1, 2]))
MEANS_2D = np.arange(6.0).reshape(3, 2)
IDENTITIES = np.tile(np.eye(2), (3, 1, 1))
LEFT_TO_RIGHT = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
COUNTS = [
    (THREE, {}, 2 + 6 + 6),
    (THREE, {"stationary": True}, 6 + 6),
    (THREE, {"frozen": ["start", "transitions"]}, 6),
    (THREE, {"frozen": {"transitions": np.eye(3, dtype=bool), "means": [True, False, False]}}, 10),
    (THREE, {"tied": {"covariances": True}}, 2 + 6 + 4),
    (THREE, {"tied": {"emissions": [0, 0, 1]}}, 2 + 6 + 4),
    (THREE, {"tied": {"transitions": 1 - np.eye(3, dtype=int)}}, 2 + 1 + 6),
    (THREE, {"tied": {"transitions": True}, "frozen": ["emissions"]}, 2 + 2),
    (HMM([1, 0, 0], LEFT_TO_RIGHT, THREE.emissions), {}, 2 + 6),
    (HMM([1, 0, 0], sparse.csr_array(LEFT_TO_RIGHT), Poisson([0, 1, 2])), {}, 2 + 2),
    (sticky(Gaussian(MEANS_2D, IDENTITIES)), {}, 8 + 6 + 9),
    (sticky(Gaussian(MEANS_2D, IDENTITIES, tied=True)), {}, 8 + 6 + 3),
    (sticky(StudentT(MEANS_2D, np.ones(3), 5)), {}, 8 + 6 + 3 + 3),
    (sticky(GaussianMixture(np.full((3, 2), 0.5), MEANS_2D, np.ones((3, 2)))), {}, 8 + 3 + 12),
    (sticky(Categorical([[0.5, 0.5, 0], [0.2, 0.3, 0.5]])), {}, 3 + 3),
    (
        sticky(Autoregressive([0, 1], np.zeros((2, 3)), [1, 1])),
        {"tied": {"coefficients": True}},
        10,
    ),
    (HMM([0.5, 0.5], HigherOrder(np.full((2, 2, 2), 0.5)), Poisson([1, 5])), {}, 1 + 6 + 2),
    (HMM([0.5, 0.5], Durations.at_least([2, 4], np.full((2, 2), 0.5)), Poisson([1, 5])), {}, 5),
]


@pytest.mark.parametrize(("model", "options", "count"), COUNTS)
def test_parameters_are_counted(model, options, count):
    x = model.sample(200, 0).observations
    assert model.fit(x, max_iter=3, **options).n_parameters == count


def test_a_probability_that_is_estimated_as_zero_still_counts():
    assert fit_supervised(list("aab"), list("xxy"), Categorical).n_parameters == 1 + 2 + 2


@pytest.mark.parametrize("criterion", ["bic", "cv"])
def test_the_true_number_of_states_is_chosen(criterion):
    x = THREE.sample(1500, 0).observations
    chosen = select(x, Gaussian, range(1, 6), criterion=criterion, restarts=2, tol=0.01)
    table = chosen.table
    assert chosen.model.n_states == 3
    assert list(table["n_parameters"]) == [n * n + 2 * n - 1 for n in range(1, 6)]
    assert table.loc[3, "bic"] == pytest.approx(
        14 * np.log(1500) - 2 * chosen.model.log_likelihood(x)
    )
    assert len(chosen.plot().axes) == 2 + (criterion == "cv")


def test_cross_validation_forecasts_from_the_past_alone():
    x = np.random.default_rng(0).normal(size=400) + np.arange(400) / 50
    folds = [(x[:cut], x[cut : cut + 100]) for cut in (200, 300)]
    losses = [-stats.norm(past.mean(), past.std()).logpdf(held).mean() for past, held in folds]
    table = select(x, Gaussian, [1], criterion="cv", folds=2).table
    assert table.loc[1, "cv"] == pytest.approx(np.mean(losses), rel=1e-4)


def test_a_late_symbol_does_not_break_cross_validation():
    table = select(list("ab" * 30 + "c"), Categorical, [1, 2], criterion="cv").table
    assert np.isfinite(table["cv"]).all()


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_standard_errors_of_labelled_data_are_the_textbook_ones(scale):
    states, x = THREE.sample(3000, 0)
    result = fit_supervised(scale * x, states, Gaussian)
    errors, sizes, model = result.standard_errors(), np.bincount(states), result.model
    variances, transitions = model.emissions.covariances, model.transitions
    assert errors["means"] == pytest.approx(np.sqrt(variances / sizes), rel=1e-3)
    assert errors["covariances"] == pytest.approx(variances * np.sqrt(2 / sizes), rel=1e-3)
    binomial = np.sqrt(transitions * (1 - transitions) / np.bincount(states[:-1])[:, None])
    assert errors["transitions"] == pytest.approx(binomial, rel=1e-2)
    assert np.isnan(errors["start"]).all()


def test_frozen_and_undetermined_entries_are_marked():
    unused = HMM([0.5, 0.5, 0], [[0.9, 0.1, 0], [0.1, 0.9, 0], [0, 0, 1]], THREE.emissions)
    x = unused.sample(500, 0).observations
    options = {"frozen": {"means": [True, False, False]}, "tied": {"covariances": True}}
    errors = unused.fit(x, **options).standard_errors()
    assert errors["means"][0] == errors["transitions"][0, 2] == 0 < errors["means"][1]
    assert np.isnan(errors["means"][2])
    assert np.ptp(errors["covariances"]) == 0


def test_a_stationary_start_reaches_the_maximum_on_many_short_sequences():
    x = [THREE.sample(3, seed).observations for seed in range(300)]
    result = THREE.fit(x, stationary=True, tol=1e-7)
    assert result.converged
    assert never_decreases(result.history)
    for nudge in 2e-3, -2e-3:
        transitions = result.model.transitions + nudge * np.array(
            [[1, -1, 0], [0, 0, 0], [0, 0, 0]]
        )
        other = HMM(THREE.start, transitions, result.model.emissions)
        assert other.fit(x, stationary=True, max_iter=0).log_likelihood < result.log_likelihood


def test_states_are_aligned_with_a_model_or_with_labels():
    named = HMM(THREE.start, THREE.transitions, THREE.emissions, ["low", "mid", "high"])
    states, x = THREE.sample(500, 0)
    shuffled = THREE.reordered([2, 0, 1])
    for aligned in align(shuffled, named), align(shuffled, named, x), align(shuffled, states, x):
        assert list(aligned.emissions.means) == [0, 3, 7]
    labels = pd.Series(np.array(named.states)[states]).mask(np.arange(500) % 3 == 0)
    by_name = align(shuffled, labels, pd.Series(x))
    assert dict(zip(by_name.states, by_name.emissions.means, strict=True)) == {
        "low": 0,
        "mid": 3,
        "high": 7,
    }
    assert list(align(shuffled, sticky(Gaussian([7, 0], [2, 1]))).emissions.means) == [7, 0, 3]


@pytest.mark.parametrize(
    "family",
    [
        THREE.emissions,
        StudentT(MEANS_2D, IDENTITIES + 0.5, 4),
        GaussianMixture([[0.3, 0.7]] * 3, 2 * MEANS_2D, np.ones((3, 2))),
        Poisson([30, 60]),
        Poisson([0.3, 3]),
        Autoregressive([0, 3], [[0.5], [-0.4]], [1, 3]),
    ],
    ids=repr,
)
def test_a_true_models_pseudo_residuals_are_white_and_normal(family):
    model = sticky(family)
    found = residuals(model, [model.sample(n, n).observations for n in (3000, 1000)])
    assert np.nanstd(np.concatenate(found), axis=0) == pytest.approx(1, abs=0.04)
    assert np.min([test.p_value for test in diagnose(found)]) > 0.002


def test_one_state_can_be_compared_with_models_of_durations():
    x = sticky(Poisson([1, 9])).sample(300, 0).observations
    chosen = select(x, Poisson, [1, 2], transitions=Durations, longest=3)
    assert isinstance(chosen.model.transitions, Durations)
    assert chosen.table["log_likelihood"][1] == pytest.approx(
        stats.poisson.logpmf(x, x.mean()).sum()
    )


def test_a_wrong_model_is_caught():
    x = THREE.sample(2000, 0).observations
    found = diagnose(residuals(fit(x, Gaussian, 1).model, x))
    assert max(test.p_value for test in found) < 1e-6


BAD = {
    "criterion is": lambda: select([1.0, 2], Gaussian, criterion="dic"),
    "must list": lambda: select([1.0, 2], Gaussian, 3),
    "too few for 4 folds": lambda: select([1.0, 2], Gaussian, [1], criterion="cv"),
    "each of the 3 states once": lambda: THREE.reordered([0, 0, 1]),
    "give the observations": lambda: align(THREE, [0, 1]),
    "for residuals": lambda: residuals(sticky(Categorical(np.eye(2))), [0, 1]),
    "have no residuals": lambda: residuals(sticky(Categorical(np.eye(2))), [0, 1], "forecast"),
    "too few for 10 lags": lambda: diagnose([0.0, 1.0]),
    "cannot also be frozen": lambda: THREE.fit([0.0], stationary=True, frozen=["start"]),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(InputError, match=message):
        BAD[message]()
