"""Covariates, uneven times, multi-state models, the number of states, and the summary."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm
from scipy.special import expit

from hmmapps.table import adapter
from hmmapps.table.model import fitting, training
from shell import hmm, refusal

ROWS = 1500
RATES = np.array([[-0.2, 0.2], [0.5, -0.5]])
QUICK = {"numeric": "x", "errors": False}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(matrices, **columns):
    """Each row's matrix gives the transition out of it."""
    rng, states = np.random.default_rng(0), [0]
    for matrix in matrices[:-1]:
        states.append(int(rng.random() < matrix[states[-1]][1]))
    return pd.DataFrame({"x": rng.normal(5 * np.array(states)), "mode": states, **columns})


def make_gaps():
    return np.random.default_rng(1).choice([0.125, 0.5, 4], ROWS)


@pytest.fixture(scope="module")
def visits():
    gaps = make_gaps()
    return simulate(expm(RATES * gaps[:, None, None]), day=gaps.cumsum() - gaps)


@pytest.fixture(scope="module")
def driven():
    u = np.random.default_rng(1).normal(size=ROWS)
    return simulate([[[1 - p, p], [0.3, 0.7]] for p in expit(-1.5 + 1.2 * u)], u=u)


def get_log_odds(model):
    return model.summary().estimates["coefficients"].to_numpy()


def test_covariates_drive_the_transition_out_of_a_row_or_into_it(driven):
    model = adapter.train(driven, covariates="u", ignore="mode", **QUICK)
    assert get_log_odds(model) == pytest.approx(np.array([[-1.5, 1.2], [-0.85, 0]]), abs=0.3)
    assert model.summary().statistics["n_parameters"] == 1 + 4 + 4
    late = driven.assign(u=np.roll(driven["u"], 1))
    other = adapter.train(late, covariates="u", covariate_row="to", ignore="mode", **QUICK)
    assert get_log_odds(other) == pytest.approx(get_log_odds(model), abs=1e-3)
    scores = adapter.evaluate(driven, model=model, labels="mode")
    assert scores["accuracy"] > 0.98
    assert adapter.evaluate(late, model=other, labels="mode")["accuracy"] == scores["accuracy"]


def test_a_covariate_far_from_zero_gets_the_same_slopes(driven):
    tables = driven, driven.assign(u=driven["u"] + 2020)
    near, far = (adapter.train(each, covariates="u", ignore="mode", **QUICK) for each in tables)
    assert get_log_odds(far)[:, 1] == pytest.approx(get_log_odds(near)[:, 1], abs=0.01)
    assert adapter.evaluate(tables[1], model=far, labels="mode")["accuracy"] > 0.98


def test_text_drives_the_start_and_numbers_the_mean_of_counts():
    rng = np.random.default_rng(0)
    is_old, u = np.arange(400) % 2, rng.normal(size=1200)
    states = (rng.random(400) < 0.2 + 0.6 * is_old).repeat(3)
    table = {
        "who": np.arange(400).repeat(3),
        "age": np.where(is_old, "old", "new").repeat(3),
        "u": u,
        "n": rng.poisson(np.exp(1 + 2 * states + 0.5 * u)),
        "mode": states * 1,
    }
    options = {"sequence": "who", "labels": "mode", "counts": "n", "errors": False}
    adapter.train(
        table, covariates="age,u", covariates_on="start,means", output="m.hmmz", **options
    )
    model = adapter.load("m.hmmz").labeller.hmm
    assert model.input_names == ("age=old", "u")
    starts = [np.ravel(model.start_at([[old, 0]]))[1] for old in (0, 1)]
    assert starts == pytest.approx([0.2, 0.8], abs=0.07)
    assert model.emissions["n"].slopes.ravel() == pytest.approx([0, 0.5] * 2, abs=0.08)


def test_gaps_in_covariates_and_in_regressed_features_are_reported(driven):
    table = driven[:200].assign(y=driven["x"][::-1].to_numpy()[:200])
    table.loc[3, "u"] = table.loc[9, "y"] = np.nan
    table.to_csv("t.csv", index=False)
    options = "--numeric x,y --labels mode --covariates u --covariates-on means --no-errors"
    trained = hmm("table", "train", "t.csv", *options.split(), "-o", "m.hmmz")
    for outcome in trained, hmm("table", "label", "t.csv", "-m", "m.hmmz"):
        assert outcome.status == 0
        assert "'u' is missing in 1 rows" in outcome.err
        assert "1 rows lack some of x, y" in outcome.err


def test_uneven_numbers_and_dates_give_the_rates_per_unit_or_day(visits):
    model = adapter.train(visits, time="day", ignore="mode", **QUICK)
    rates = model.labeller.hmm.transitions.rates
    assert rates == pytest.approx(RATES.clip(min=0), rel=0.15)
    dates = pd.Timestamp("2001-01-01") + pd.to_timedelta(visits["day"], "D")
    shuffled = visits.assign(day=dates).sample(frac=1, random_state=0)
    shuffled.to_csv("t.csv", index=False)
    dated = adapter.train("t.csv", time="day", ignore="mode", output="m.hmmz", **QUICK)
    assert dated.labeller.hmm.transitions.rates == pytest.approx(rates, rel=1e-3)
    (found,), (expected,) = (
        adapter.label("t.csv", model="m.hmmz"),
        adapter.label(visits, model=model),
    )
    assert found.probabilities == pytest.approx(expected.probabilities[shuffled.index], abs=1e-3)
    scores = adapter.evaluate("t.csv", model="m.hmmz", labels="mode")
    fitted = model.summary().statistics["log_likelihood"]
    # Smoothing the start costs at most its pseudo-counts.
    assert 0 < fitted - scores["log_likelihood_per_step"] * ROWS < 0.2
    assert "needs --time" in refusal("table", "label", "t.csv", "-m", "m.hmmz", "--ignore", "day")


def test_rows_are_equal_steps_if_asked_if_even_or_if_the_gaps_do_not_matter(visits):
    def is_timed(table, **options):
        model = adapter.train(table, time="day", ignore="mode", **QUICK, **options)
        return model.labeller.hmm.takes_times

    months = visits[:200].assign(day=pd.date_range("2001-01-01", periods=200, freq="MS"))
    assert not is_timed(visits, spacing="steps")
    assert not is_timed(simulate([[[0.9, 0.1], [0.1, 0.9]]] * ROWS, day=make_gaps().cumsum()))
    assert not is_timed(months)
    assert is_timed(months, spacing="continuous")


def test_covariates_in_continuous_time_give_hazard_ratios():
    gaps, dose = make_gaps(), np.random.default_rng(2).integers(2, size=ROWS)
    generators = RATES * np.exp(np.outer(dose, [1, 0]))[:, :, None]
    table = simulate(expm(generators * gaps[:, None, None]), day=gaps.cumsum() - gaps, dose=dose)
    model = adapter.train(table, time="day", covariates="dose", labels="mode", **QUICK)
    slopes = model.labeller.hmm.transitions.slopes.ravel()
    assert slopes == pytest.approx([0, 1, 0, 0], abs=0.35)


def test_exact_deaths_give_the_rate_of_an_exponential_lifetime():
    lives = np.random.default_rng(0).exponential(4, 100)
    rows = [
        (k, time, state)
        for k, life in enumerate(lives)
        for time, state in [(0, "well"), (life, "dead") if life < 5 else (5, "well")]
    ]
    table = pd.DataFrame(rows, columns=["who", "year", "state"])
    model = adapter.train(table, observed="state", sequence="who", time="year", death="dead")
    rate = (lives < 5).sum() / lives.clip(max=5).sum()
    assert model.labeller.hmm.transitions.rates.max() == pytest.approx(rate, rel=1e-3)
    (result,) = adapter.label(table, model=model)
    assert result.labels.tolist() == table["state"].tolist()


def test_a_state_that_only_ends_sequences_is_absorbing():
    Path("t.csv").write_text("id,s\n1,well\n1,well\n1,dead\n2,well\n2,dead\n3,well\n3,well\n")
    train = "table", "train", "t.csv", "--observed", "s", "--sequence", "id", "-o", "m.hmmz"
    assert re.findall(r"no row follows the state '(\w+)'", hmm(*train).err) == ["dead"]
    assert adapter.load("m.hmmz").labeller.hmm.transitions[0].tolist() == [1, 0]
    assert hmm(*train, "--allow", "well:dead,dead:well").status == 0
    assert adapter.load("m.hmmz").labeller.hmm.transitions[0, 1] > 0


def test_one_state_is_announced_in_the_singular(driven):
    driven[["x"]][:50].to_csv("t.csv", index=False)
    train = "table", "train", "t.csv", "--numeric", "x", "--states", "1", "-o", "m.hmmz"
    assert "fitting 1 state to 50 steps" in hmm(*train).err


def test_misclassified_states_are_corrected_unless_they_are_certain():
    truth = np.tile(np.arange(20) >= 10, 30)
    is_first = np.arange(600) % 20 == 0
    is_wrong = (np.random.default_rng(0).random(600) < 0.1) & ~is_first
    seen = np.where(truth ^ is_wrong, "ill", "well")
    table = pd.DataFrame({"who": np.arange(600) // 20, "seen": seen, "sure": is_first * 1})
    options = {"sequence": "who", "allow": "well:ill", "misclassified": "well:ill,ill:well"}
    model = adapter.train(table, observed="seen", certain="sure", **options)
    fitted = model.labeller.hmm
    assert fitted.transitions[0, 1] == 0
    assert fitted.emissions["seen"].probabilities.diagonal() == pytest.approx(0.9, abs=0.04)
    table.loc[19, ["seen", "sure"]] = "well", 1
    (result,) = adapter.label(table, model=model)
    assert set(result.labels[:20]) == {"well"}
    assert ((result.labels == "ill") == truth)[20:].mean() > 0.97


def test_a_range_of_states_gives_the_fit_with_the_lowest_bic():
    table = {"x": np.random.default_rng(0).normal(np.arange(300) // 20 % 3 * 4)}
    fits = {n: adapter.train(table, states=n, **QUICK).summary() for n in (2, 3, 4, "2-4")}
    bics = {n: summary.statistics["bic"] for n, summary in fits.items()}
    assert bics["2-4"] == bics[3] < min(bics[2], bics[4])
    assert f"2: {bics[2]:.1f}, 3: {bics[3]:.1f}, 4: {bics[4]:.1f}" in fits["2-4"].notes[-1]


def test_on_a_large_table_the_search_stops_after_two_worse_numbers(driven, monkeypatch):
    monkeypatch.setattr(fitting, "_LARGE", 100)
    chosen, fixed = (adapter.train(driven[["x"]][:300], states=n, **QUICK) for n in ("1-6", 2))
    found, expected = (model.summary().statistics for model in (chosen, fixed))
    assert found["bic"] == pytest.approx(expected["bic"], abs=1e-3)
    assert found["n_starts"] == expected["n_starts"] > 1
    assert re.findall(r"(\d): ", chosen.summary().notes[-1]) == ["1", "2", "3", "4"]


def test_a_stationary_start_has_no_parameters(driven):
    model = adapter.train(driven[:200], features="x", stationary=True, **QUICK)
    assert model.summary().statistics["n_parameters"] == 2 + 4
    start = model.labeller.hmm.start
    assert start @ model.labeller.hmm.transitions == pytest.approx(start)


def test_train_and_inspect_print_the_same_summary_and_the_verbs_draw(visits):
    door = np.where(visits["x"] > 3, "open", "\x1b[2Jshut")
    visits.assign(door=door, mode=np.array(["ok", "worn"])[visits["mode"]])[:300].to_csv("t.csv")
    options = "--features x,door --labels mode --time day -o m.hmmz"
    printed = hmm("table", "train", "t.csv", *options.split()).out
    for words in (
        "ContinuousTime",
        "BIC",
        "x mean",
        "door P(open)",
        "worn",
        "Standard errors are in",
    ):
        assert words in printed
    assert "\x1b" not in printed
    assert hmm("inspect", "m.hmmz", "--plot", "inspect.png").out.endswith(printed)
    for verb in "label", "evaluate":
        assert hmm("table", verb, "t.csv", "-m", "m.hmmz", "--plot", f"{verb}.png").status == 0
    assert len(list(Path().glob("*.png"))) == 3


def test_a_large_fit_has_standard_errors_only_if_asked(driven, monkeypatch):
    monkeypatch.setattr(training, "_MAX_VALUES_FOR_ERRORS", 100)
    table = driven[["x", "mode"]]
    assert "--errors computes them" in str(adapter.train(table, labels="mode").summary())
    errors = adapter.train(table, labels="mode", errors=True).summary().errors["emissions"]
    expected = table.groupby("mode")["x"].sem().to_numpy()
    assert errors.loc["x mean"].to_numpy() == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--states 4-2", "a range such as 2-6"),
        ("--states 0-2", "from 1 to 500"),
        ("--states 1-2 --labels s", "one number"),
        ("--covariates k", "'k' is constant"),
        ("--covariates x", "two purposes"),
        ("--covariates-on means", "needs --covariates"),
        ("--covariates t --covariates-on ends", "takes transitions, means, start"),
        ("--covariates t --covariates-on start", "several sequences"),
        ("--covariates t --stationary", "--stationary excludes"),
        ("--spacing continuous", "needs --time"),
        ("--allow a:b", "need --observed or --labels"),
        ("--observed s --allow a-b", "pairs such as 1:2"),
        ("--observed s --allow a:c", "no state 'c'; the states are a, b"),
        ("--observed s --allow a:b", "line 4: this row has probability zero"),
        ("--observed s --absorbing b", "before it; check the transitions that --allow"),
        ("--observed s --certain t", "line 3: '2' in the column 't' is neither 0 nor 1"),
    ],
)
def test_options_that_cannot_be_followed_are_refused(options, message):
    Path("t.csv").write_text("t,x,s,k\n1,.5,a,1\n2,.1,b,1\n5,.7,a,1\n6,.3,b,1\n")
    train = "-q", "table", "train", "t.csv", "--features", "x", "-o", "m.hmmz"
    assert message in refusal(*train, *options.split())
