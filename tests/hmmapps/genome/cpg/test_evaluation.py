"""Scoring calls against known islands and transcription start sites."""

import json

import pytest
from Bio.Seq import Seq

from hmmapps import BadInputError
from hmmapps.cli import main
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.evaluation import score_islands
from hmmapps.genome.formats.intervals import merge_intervals
from islands import (
    BACKGROUND,
    ISLAND,
)


def test_scores_by_base_and_by_overlap():
    called, known = (
        merge_intervals([(0, 10), (12, 20), (50, 60)]),
        merge_intervals([(5, 15), (20, 50)]),
    )
    scores = score_islands(
        [(None, called, known), (None, merge_intervals([]), merge_intervals([(0, 10)]))]
    )
    assert scores["base"] == pytest.approx({"precision": 8 / 28, "recall": 8 / 50, "f1": 16 / 78})
    assert scores["island"] == pytest.approx({"precision": 2 / 3, "recall": 1 / 3, "f1": 4 / 9})


@pytest.mark.parametrize(("site", "near"), [(999, 0), (1000, 1), (2100, 1), (3501, 1), (3502, 0)])
@pytest.mark.parametrize("width", [0, 1])
def test_nearness_to_a_transcription_start(tmp_path, site, near, width):
    (tmp_path / "tss.bed").write_text(f"sequence1\t{site}\t{site + width}\n")
    scores = adapter.evaluate(
        Seq(BACKGROUND + ISLAND + BACKGROUND),
        labels={"sequence1": [(2000, 2502)]},
        region="sequence1:1500-3000",
        tss=tmp_path / "tss.bed",
    )
    assert scores["near_a_start"] == {"called": near, "known": near}


def test_transcription_starts_on_other_sequences_are_refused(tmp_path):
    (tmp_path / "tss.bed").write_text("X\t5\t6\n")
    with pytest.raises(BadInputError, match="such as 'X', match none"):
        adapter.evaluate(Seq(ISLAND), labels={"sequence1": [(0, 9)]}, tss=tmp_path / "tss.bed")


def test_shipped_model_agrees_with_ucsc_on_unseen_dna(capsys):
    assert main(["cpg", "evaluate", "sample-dna", "--labels", "sample-dna-islands", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["known_islands"] == 27
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.85
