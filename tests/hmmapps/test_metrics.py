import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hmmapps import (
    Table,
    bootstrap_interval,
    calibration,
    format_metrics,
    precision_recall_f1,
    scores_by_label,
)
from hmmapps.console.printing import metrics_to_json


@settings(derandomize=True)
@given(st.sets(st.integers(0, 9), min_size=1), st.sets(st.integers(0, 9)))
def test_f1_is_the_dice_coefficient(truth, predicted):
    scores = precision_recall_f1(len(truth & predicted), len(predicted), len(truth))
    assert scores["f1"] == pytest.approx(2 * len(truth & predicted) / (len(truth) + len(predicted)))


def test_two_predictions_may_match_one_instance():
    assert precision_recall_f1(2, 2, 4, found=1) == {"precision": 1.0, "recall": 0.25, "f1": 0.4}


def test_scores_of_nothing_are_undefined():
    assert precision_recall_f1(0, 0, 0) == {"precision": None, "recall": None, "f1": None}


def test_numpy_numbers_and_nan_are_printed_plainly():
    metrics = {"base_f1": np.float64(0.5), "rest": {"count": np.int64(3), "odds": np.nan}}
    plain = {"base_f1": 0.5, "rest": {"count": 3, "odds": None}}
    assert json.loads(metrics_to_json(metrics)) == plain
    assert format_metrics(metrics) == "base f1  0.5000\nrest\n  count  3\n  odds   n/a"


def test_labels_that_are_only_true_or_only_predicted_have_rows():
    rows = scores_by_label(Counter("b"), Counter("bbc"), Counter("abbbb"))
    assert [list(row.values()) for row in rows] == [
        ["b", 4, 2, 0.5, 0.25, pytest.approx(1 / 3)],
        ["a", 1, 0, None, 0, 0],
        ["c", 0, 1, 0, None, 0],
    ]


def test_the_interval_agrees_with_scipys_and_ignores_order():
    rng = np.random.default_rng(0)
    wholes = rng.integers(1, 40, 300)
    parts = rng.binomial(wholes, rng.beta(4, 1, 300))
    expected = stats.bootstrap(
        (parts, wholes),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        random_state=rng,
    ).confidence_interval
    assert bootstrap_interval(parts, wholes) == pytest.approx(list(expected), abs=0.002)
    assert bootstrap_interval(parts[::-1], wholes[::-1]) == bootstrap_interval(parts, wholes)


def test_an_interval_needs_two_units_that_count():
    assert bootstrap_interval([], []) is None
    assert bootstrap_interval([1, 0], [2, 0]) is None
    assert bootstrap_interval([0, 0, 1], [0, 1, 1]) == [0, 1]


@pytest.mark.parametrize("units", [2, 6, 300])
@pytest.mark.parametrize("right", [0, 1])
def test_units_that_are_all_right_or_all_wrong_get_the_exact_interval(units, right):
    wholes = np.arange(units + 1)  # the first is empty, and does not count
    expected = stats.binomtest(right * units, units).proportion_ci(method="exact")
    assert bootstrap_interval(right * wholes, wholes) == pytest.approx(list(expected))


def test_no_interval_has_zero_width():
    assert bootstrap_interval([1, 2, 3], [2, 4, 6]) is None


def test_calibration_of_a_worked_example():
    scores = calibration([0.3, 0.38, 0.9, 0.95, 1], [True, False, True, False, True])
    assert scores["expected_error"] == pytest.approx((abs(0.68 - 1) + abs(2.85 - 2)) / 5)
    rows = [list(row.values()) for row in scores["reliability"]]
    np.testing.assert_allclose(rows, [[0.3, 0.4, 2, 0.34, 0.5], [0.9, 1, 3, 0.95, 2 / 3]])
    assert calibration([], []) == {"expected_error": None, "reliability": []}


def test_a_table_is_aligned_and_cut_and_keeps_users_text():
    tags = ["[b]N_P", "名詞", "\x1b[2J", "hidden"]
    rows = [{"tag": tag, "f_1": n / 4 or None, "words": [",", "a"]} for n, tag in enumerate(tags)]
    metrics = {"by_tag": Table(rows, shown=3), "empty": Table(), "count": 2}
    assert format_metrics(metrics).splitlines() == [
        "count  2",
        "",
        "by tag",
        "  tag         f 1  words",
        "  [b]N_P      n/a  , a",
        "  名詞     0.2500  , a",
        "  \\x1b[2J  0.5000  , a",
        "  and 1 more, which --json lists",
    ]
    assert json.loads(metrics_to_json(metrics)) == {"by_tag": rows, "empty": [], "count": 2}
