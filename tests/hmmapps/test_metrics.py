import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import format_metrics, precision_recall_f1
from hmmapps.metrics import metrics_to_json


@settings(derandomize=True)
@given(st.sets(st.integers(0, 9), min_size=1), st.sets(st.integers(0, 9)))
def test_f1_is_the_dice_coefficient(truth, calls):
    scores = precision_recall_f1(len(truth & calls), len(calls), len(truth))
    assert scores["f1"] == pytest.approx(2 * len(truth & calls) / (len(truth) + len(calls)))


def test_two_calls_may_hit_one_thing():
    assert precision_recall_f1(2, 2, 4, found=1) == {"precision": 1.0, "recall": 0.25, "f1": 0.4}


def test_scores_of_nothing_are_undefined():
    assert precision_recall_f1(0, 0, 0) == {"precision": None, "recall": None, "f1": None}


def test_numpy_numbers_and_nan_are_printed_plainly():
    metrics = {"base_f1": np.float64(0.5), "rest": {"count": np.int64(3), "odds": np.nan}}
    plain = {"base_f1": 0.5, "rest": {"count": 3, "odds": None}}
    assert json.loads(metrics_to_json(metrics)) == plain
    assert format_metrics(metrics) == "base f1  0.5000\nrest\n  count  3\n  odds   n/a"
