"""Variational Bayes, Gibbs sampling and the sticky HDP-HMM."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, logsumexp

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
    Prior,
    StudentT,
    fit_gibbs,
    fit_infinite,
    fit_variational,
    load,
)
from reference import never_decreases, sticky

MEANS = np.array([[0.0, 0], [3, 1]])
FULL = np.array([[[1, 0.5], [0.5, 2]], [[0.5, -0.2], [-0.2, 0.3]]])
FAMILIES = {
    "one number": Gaussian([0, 3], [1, 2]),
    "full": Gaussian(MEANS, FULL),
    "tied": Gaussian(MEANS, FULL[[0, 0]], tied=True),
    "diagonal": Gaussian(MEANS, [[1, 2], [0.5, 1]]),
    "spherical": Gaussian(MEANS, [1, 0.5]),
    "symbols": Categorical([[0.7, 0.3, 0], [0.1, 0.2, 0.7]]),
    "counts": Poisson([[1, 0], [6, 2]]),
    "heavy tails": StudentT(MEANS, FULL, 5),
    "mixture": GaussianMixture([[0.3, 0.7]] * 2, [[0, 4], [9, 14]], np.ones((2, 2))),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_the_bound_never_falls_and_both_learners_agree_with_the_standard_errors(name):
    model = sticky(FAMILIES[name], 0.8)
    x = model.sample(1500, 0).observations.astype(float)
    x[7] = np.nan
    peak = model.fit(x)
    varied, drawn = (
        fit_variational(x, model, tol=None, max_iter=25),
        fit_gibbs(x, model, draws=300, warm_up=30),
    )
    assert never_decreases(varied.history)
    assert varied.history[-1] < peak.log_likelihood
    errors = peak.standard_errors()
    for result, key in itertools.product((varied, drawn), set(errors) - {"start", "dof"}):
        low, high = (
            result.intervals(0.8)[key] if key == "transitions" or result is drawn else (0, 0)
        )
        best = getattr(peak.model if key == "transitions" else peak.model.emissions, key)
        mean = getattr(result.model if key == "transitions" else result.model.emissions, key)
        assert (np.abs(mean - best) <= errors[key]).all(), key
        if np.ndim(low):
            assert high - low == pytest.approx(2 * 1.28 * errors[key], rel=0.35), key


@pytest.mark.parametrize("name", FAMILIES)
def test_a_conjugate_priors_expected_density_is_the_mean_over_its_draws(name):
    family, rng = FAMILIES[name], np.random.default_rng(0)
    states = np.arange(40) % 2
    x = family.sample(states, rng).astype(float)
    belief = family.belief(x, 1.0).given(family.statistics(x, np.eye(2)[states]), family)
    expected, offsets = belief.expected()
    ours = (expected.log_density(x) + offsets)[np.arange(40), states].mean()
    scores = [belief.draw(rng).log_density(x)[np.arange(40), states].mean() for _ in range(500)]
    if name in ("heavy tails", "mixture"):  # Their own hidden variables make it a lower bound.
        assert np.mean(scores) - 0.03 < ours < np.mean(scores) + 0.005
    else:
        assert ours == pytest.approx(np.mean(scores), abs=0.008)


@pytest.mark.parametrize("name", ["one number", "full", "tied", "diagonal", "spherical", "counts"])
def test_with_known_states_the_bound_is_the_evidence_step_by_step(name):
    """The evidence is the product of each observation's mean density under the posterior so far."""
    family, rng = FAMILIES[name], np.random.default_rng(0)
    states = np.arange(24) % 2
    x, weights = family.sample(states, rng).astype(float), np.eye(2)[states]
    before = family.belief(x, 1.0).given(family.statistics(x[:20], weights[:20]), family)
    after = before.given(family.statistics(x[20:], weights[20:]), family)
    expected, offsets = after.expected()
    own = (np.arange(4), states[20:])
    bound = (expected.log_density(x[20:]) + offsets)[own].sum() - after.divergence(before)
    scores = [before.draw(rng).log_density(x[20:])[own].sum() for _ in range(1500)]
    assert bound == pytest.approx(logsumexp(scores) - np.log(1500), abs=0.12)


def log_evidence(path, x):
    """Of a path and its symbols, with every row of probabilities integrated out."""
    moves, symbols = np.zeros((2, 2, 2))
    np.add.at(moves, (path[:-1], path[1:]), 1)
    np.add.at(symbols, (path, x), 1)
    rows = np.vstack([moves, symbols])
    return np.log(0.5) + gammaln(rows + 1).sum() - gammaln(rows.sum(axis=1) + 2).sum()


def test_against_the_exact_posterior_of_a_short_sequence():
    x, labels = np.array([0, 0, 0, 1, 1, 0, 1, 1]), np.array([0, -1, -1, -1, 1, -1, -1, -1])
    paths = np.array([p for p in itertools.product(range(2), repeat=8) if (p[0], p[4]) == (0, 1)])
    logs = np.array([log_evidence(path, x) for path in paths])
    shares = [((x[path == 0] == 0).sum() + 1) / ((path == 0).sum() + 2) for path in paths]
    drawn = fit_gibbs(x, Categorical, 2, labels=labels, draws=2500)
    wanted = np.exp(logs - logsumexp(logs)) @ shares
    assert drawn.model.emissions.probabilities[0, 0] == pytest.approx(wanted, abs=0.02)
    assert fit_variational(x, Categorical, 2, labels=labels).history[-1] < logsumexp(logs)
    known = fit_variational(x, Categorical, 2, labels=paths[9])
    assert known.history[-1] == pytest.approx(logs[9])
    stays = ((paths[9][:-1] == 0) & (paths[9][1:] == 0)).sum()
    exact = stats.beta(1 + stays, 1 + (paths[9][:-1] == 0).sum() - stays).interval(0.9)
    low, high = known.intervals(0.9, widened=False)["transitions"]
    assert (low[0, 0], high[0, 0]) == pytest.approx(exact, abs=0.04)


def test_an_unseen_symbol_is_as_good_as_missing():
    model = sticky(Categorical([[0.8, 0.2], [0.3, 0.7]], "ab", unseen="missing"))
    coded = sticky(Categorical(model.emissions.probabilities))
    named, gapped = (
        fit_variational(list("aab?bb"), model),
        fit_variational([0, 0, 1, None, 1, 1], coded),
    )
    assert named.history == pytest.approx(gapped.history)


def test_draws_keep_their_labels_where_the_sampler_switches_them():
    """On so few steps it switches freely, and the two states' posterior means would be equal."""
    probabilities = fit_gibbs(
        [0, 0, 0, 0, 1, 1, 1, 1], Categorical, 2
    ).model.emissions.probabilities
    assert abs(probabilities[0, 0] - probabilities[1, 0]) > 0.25


def test_a_higher_order_chain_with_a_sticky_prior(tmp_path):
    x = sticky(FAMILIES["one number"]).sample(60, 0).observations
    for learn in fit_variational, fit_gibbs:
        model = learn(x, Gaussian, 2, transitions=HigherOrder, prior=Prior(sticky=1000)).model
        assert model.transitions.table[:, [0, 1], [0, 1]].min() > 0.98
        model.save(tmp_path / "m.hmmz")
        assert load(tmp_path / "m.hmmz").log_likelihood(x) == model.log_likelihood(x)


@pytest.mark.parametrize(
    "family",
    [
        Gaussian([0], [1]),
        Gaussian([0, 5], [1, 1]),
        Gaussian(1e-6 * np.arange(0, 25, 5), np.full(5, 1e-12)),
        Poisson([2, 12, 30]),
        Categorical(np.kron(np.eye(3), [0.45, 0.45]) + 0.1 / 6),
    ],
    ids=repr,
)
def test_the_infinite_model_finds_the_number_of_states(family):
    x = sticky(family).sample(1500, 1).observations
    result = fit_infinite(x, type(family), draws=150, warm_up=50)
    assert result.model.n_states == max(result.n_states, key=result.n_states.get) == family.n_states
    assert sum(result.n_states.values()) == pytest.approx(1)
    assert result.model.log_likelihood(x) > sticky(family).log_likelihood(x) - 3


PLAIN = sticky(FAMILIES["one number"])
BAD = {
    "needs the method `belief`": lambda: fit_gibbs(np.arange(9.0), Autoregressive, 1),
    "no Bayesian learner": lambda: fit_gibbs(
        [0.0], HMM([1, 0], Durations.at_least(2, PLAIN.transitions), PLAIN.emissions)
    ),
    "do not take `tied`": lambda: fit_variational([0.0], PLAIN, tied={"means": True}),
    "not take `weights`": lambda: fit_gibbs([0.0], PLAIN, weights=[2]),
    "partly missing": lambda: fit_gibbs(np.array([[0, np.nan]]), sticky(FAMILIES["full"])),
    "level is 95": lambda: fit_gibbs([0.0, 1], PLAIN, draws=2, warm_up=0).intervals(95),
    "raise max_states": lambda: fit_infinite(np.repeat([0, 50, 900], 30), Poisson, max_states=2),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(InputError, match=message):
        BAD[message]()
