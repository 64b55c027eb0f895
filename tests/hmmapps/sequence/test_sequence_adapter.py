"""`SequenceAdapter`: what an adapter gets for supplying only a loader."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Labelled, Recording, SequenceAdapter, score_labels
from hmmapps.sequence.recording import find_segments
from hmmcore import HMM, Gaussian

TRUTH = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], Gaussian([0, 4], [1, 1]), ["low", "high"])


class Levels(SequenceAdapter):
    name = "levels"
    summary = "Numbers, one to a line."

    def read(self, source):
        for file in source.files(".txt"):
            with file.open() as lines:
                yield Recording([float(line) for line in lines], name=file.name)


class Words(Levels):
    states_per_label = 3
    left_to_right = True


def sample_recording(seed, known_every=1):
    states, x = TRUTH.sample(1500, seed=seed)
    labels = [None if k % known_every else TRUTH.states[s] for k, s in enumerate(states)]
    return Recording(x, labels)


def make_result(truth, labels, transcript=None):
    recording = Recording(np.zeros(len(labels)), truth, transcript=transcript)
    return Labelled(recording, list(labels), np.ones(len(labels)), find_segments(labels))


@pytest.mark.parametrize("known_every", [1, 40])
def test_recovers_the_model_from_all_labels_or_a_few(known_every):
    model = Levels().train(sample_recording(0, known_every)).hmm
    assert model.states == ("high", "low")
    assert model.emissions.means == pytest.approx([4, 0], abs=0.15)
    assert model.transitions.diagonal() == pytest.approx([0.9, 0.95], abs=0.03)


def test_states_found_without_labels_are_matched_to_the_truth():
    scores = Levels().evaluate(
        sample_recording(1), model=Levels().train(sample_recording(0).observations)
    )
    assert scores["accuracy"] > 0.98
    assert [row["label"] for row in scores["matched_states"]] == ["low", "high"]


def test_unlabelled_rows_of_another_kind_can_be_kept_out():
    class Wary(Levels):
        learns_from_unlabelled = False

    known = sample_recording(0)
    mixed = Recording([*known.observations, *[9.0] * 500], [*known.labels, *[""] * 500])
    assert Wary().train(mixed).hmm.emissions.means == pytest.approx([4, 0], abs=0.15)


def test_several_states_tell_labels_that_differ_only_in_rhythm():
    fast, slow = np.tile([0, 5], 100), np.tile(np.repeat([0, 5], 10), 10)
    x = np.concatenate([fast, slow] * 2) + np.random.default_rng(0).normal(0, 0.3, 800)
    recording = Recording(x, np.repeat(["fast", "slow"] * 2, 200))
    model = Levels().train(recording, states=2)
    assert Levels().evaluate(recording, model=model)["accuracy"] > 0.98


def test_words_learnt_alone_are_decoded_in_a_loop(tmp_path):
    rng, tunes = np.random.default_rng(0), {"up": [0, 4, 8], "down": [8, 4, 0]}

    def synthesise(text):
        notes = [note for word in text.split() for note in tunes[word]]
        x = np.repeat(notes, rng.integers(3, 8, len(notes)))
        return Recording(x + rng.normal(0, 0.3, len(x)), transcript=text)

    Words().train([synthesise(word) for word in [*tunes] * 15], output=tmp_path / "m.hmmz")
    (result,) = Words().label(synthesise("up up down up"), model=tmp_path / "m.hmmz")
    assert result.transcript == ["up", "up", "down", "up"]


@pytest.mark.parametrize("n_rows", [26, 30, 34])
def test_windows_give_their_label_to_every_row(n_rows):
    recording = Recording([0, 4, 4, 4, 4, 4], rows_per_step=5, n_rows=n_rows)
    (result,) = Levels().label(recording, model=TRUTH)
    assert result.segments == [("low", 0, 5), ("high", 5, n_rows)]
    smoothed = TRUTH.smooth(recording.observations)
    assert result.probabilities[[4, 5, -1]] == pytest.approx(smoothed[[0, 1, 5], [0, 1, 1]])


def test_labels_must_fit_the_observations():
    with pytest.raises(BadInputError, match="a: the observations cover 2 rows, but there are 1"):
        Recording([1, 2], ["x"], name="a")


def test_labels_are_text_however_pandas_holds_them():
    for dtype in ("float", "Int64", "object"):
        assert Recording([0, 0], pd.Series([1, None], dtype=dtype)).labels == ["1", None]


def test_scores_match_a_count_by_hand():
    scores = score_labels([make_result([*"aaaabbbb", None, None], "aaabbabbaa")])
    assert (scores["accuracy"], scores["labelled_rows"]) == (6 / 8, 8)
    assert (scores["segments"]["precision"], scores["segments"]["recall"]) == (1 / 4, 1 / 2)
    spoken = score_labels([make_result(None, "aab", "a b"), make_result(None, "abc", "a c")])[
        "transcripts"
    ]
    assert (spoken["accuracy"], spoken["label_error_rate"]) == (1 / 2, 1 / 4)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("ab")), min_size=1))
def test_segment_recall_matches_a_comparison_of_all_pairs(rows):
    truth, labels = zip(*rows, strict=True)
    true, found = ([(s.label, {*range(*s[1:])}) for s in find_segments(x)] for x in (truth, labels))
    right = sum(k == j and len(a & b) / len(a | b) > 0.5 for k, a in true for j, b in found)
    assert score_labels([make_result(truth, labels)])["segments"]["recall"] == right / len(true)


def test_a_folder_is_read_in_order_and_never_written_over(tmp_path):
    for name, text in {"b.txt": "4\n", "a.txt": "0\n", "._a.txt": "?", "notes.md": "?"}.items():
        (tmp_path / name).write_text(text)
    assert [r.labels for r in Levels().label(tmp_path, model=TRUTH)] == [["low"], ["high"]]
    with pytest.raises(BadInputError, match="in an input folder"):
        Levels().label(tmp_path, model=TRUTH, output=tmp_path / "a.txt")


def test_labels_stay_text_in_spreadsheets_and_plots(tmp_path):
    model = HMM(TRUTH.start, TRUTH.transitions, TRUTH.emissions, ["=1+$\\x$", "-1"])
    out, plot = tmp_path / "out.csv", tmp_path / "out.svg"
    Levels().label([0, 5], model=model, output=out, plot=plot)
    labels = [row["label"] for row in csv.DictReader(out.read_text().splitlines())]
    assert labels == ["'=1+$\\x$", "-1"]
    assert "=1+$\\x$" in plot.read_text()
