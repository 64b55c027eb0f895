"""Scoring a search against known members."""

import json

import pytest

from families import save_text
from shell import hmm, refusal


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("one0\none1\nthree\nnone0\n", 9),
        ("one0\tClan\none1\tclan\nthree\tclan\nnone0\tclan\nnone1\tother\n", 9),
        ("Known\n\nFamily;Target\nclan;one0\nclan;one1\n;\nclan;three\nclan;none0\n", 9),
        ("#target,evalue\none0,0\none1,1e-9\nthree,1e-9\nnone0,1e-9\none2,5\nnone1,5\n", 8),
    ],
)
def test_evaluate_counts_right_and_wrong_hits(search, tmp_path, text, wrong):
    labels = save_text(tmp_path / "known.txt", text)
    _, out, err = hmm("profile", "evaluate", *search, "--labels", labels, "--json")
    scores = json.loads(out)
    assert ("'other'" in err) == ("other" in text)
    assert (scores["recall"], scores["precision"]) == (3 / 4, 3 / (3 + wrong))
    assert 2 <= scores["shuffled"][-1]["observed"] <= 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one0\tother\n", "no row names a family"),
        ("stranger\tclan\n", "none of the labels' sequences"),
        (">one0\nMKV\n", "this is FASTA"),
        ("target,evalue\none0,low\n", "line 2: 'low' is not an E-value"),
    ],
)
def test_bad_labels_are_refused(search, tmp_path, text, message):
    labels = save_text(tmp_path / "known.txt", text)
    assert message in refusal("profile", "evaluate", *search, "--labels", labels)
