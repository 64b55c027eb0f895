import gzip
import json

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import hmmdata
from hmmapps import BadInputError
from hmmapps.cli import main
from hmmapps.genome.cpg import adapter, islands
from hmmapps.genome.cpg.evaluation import score_islands
from hmmapps.genome.intervals import merged
from hmmcore import HMM, Categorical, write_archive

NAME = "chrX_48M_49M"
FIRST_HALF, SECOND_HALF = f"{NAME}:1-500k", f"{NAME}:500,001-1M"
BACKGROUND = "ATTGCATGACTTAAGCTCAT" * 100
ISLAND = "CGGCAGCCTC" * 50 + "CG"


@pytest.fixture(scope="module")
def dna():
    text = gzip.decompress(hmmdata.fetch("sample-dna").read_bytes()).decode()
    return "".join(text.splitlines()[1:])


def found(*inputs, **options):
    return [island for calls in adapter.label(*inputs, **options) for island in calls.islands]


def places(text, **options):
    return [(island.start, island.end) for island in found(Seq(text), **options)]


def test_bed_row_of_a_planted_island(tmp_path):
    (tmp_path / "in.fa").write_text(f">none\n>a b\n{BACKGROUND}{ISLAND}{BACKGROUND}\n")
    assert main(["cpg", "label", str(tmp_path / "in.fa"), "-o", str(tmp_path / "out.bed")]) == 0
    c, g = 251, 151
    row = ["a", 2000, 2502, "CpG:51", 0, ".", 502, 51, (c + g) / 502, 51 * 502 / (c * g)]
    cells = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
    assert (tmp_path / "out.bed").read_text() == "\t".join(cells) + "\n"


@pytest.mark.parametrize("run", [2, 10, 5000])
def test_no_island_crosses_a_run_of_ns(run):
    assert places(ISLAND + "N" * run + ISLAND) == [(0, 502), (502 + run, 1004 + run)]


@pytest.mark.parametrize("letter", "NR")
def test_one_ambiguous_base_does_not_split_an_island(letter):
    assert places(ISLAND + letter + ISLAND) == [(0, 1005)]


@pytest.mark.parametrize("text", ["", "C", "CG", "N" * 1000, BACKGROUND])
def test_dna_without_islands(text, tmp_path):
    assert places(text, plot=tmp_path / "plot.png") == []


def test_min_length():
    assert places(ISLAND, min_length=502) == [(0, 502)]
    assert places(ISLAND, min_length=503) == []


def test_records_in_a_batch_are_labelled_as_if_alone(dna):
    pieces = [dna[at : at + 7001] for at in range(300_000, 800_000, 7001)] + ["", ISLAND, ISLAND]
    records = [SeqRecord(Seq(piece), id=f"r{i}") for i, piece in enumerate(pieces)]
    model = adapter.default_model()
    alone = [island for record in records for island in found(record, model=model)]
    assert len(alone) > 10
    assert found(records) == alone


def test_windows_leave_no_seams(dna, monkeypatch):
    whole = places(dna)
    start, end = whole[3]
    monkeypatch.setattr(islands, "WINDOW", (start + end) // 2)
    assert places(dna) == whole


def test_reverse_complement_gets_the_mirrored_islands(dna):
    mirrored = [(len(dna) - end, len(dna) - start) for start, end in reversed(places(dna))]
    assert places(str(Seq(dna).reverse_complement())) == mirrored != []


def test_a_region_keeps_the_positions_of_the_whole_record():
    whole = [island for island in found("sample-dna") if island.start >= 500_000]
    assert found("sample-dna", region=SECOND_HALF) == whole != []


def test_scores_by_base_and_by_overlap():
    called, known = merged([(0, 10), (12, 20), (50, 60)]), merged([(5, 15), (20, 50)])
    scores = score_islands([(called, known), (merged([]), merged([(0, 10)]))])
    assert scores["base"] == pytest.approx({"precision": 8 / 28, "recall": 8 / 50, "f1": 16 / 78})
    assert scores["island"] == pytest.approx({"precision": 2 / 3, "recall": 1 / 3, "f1": 4 / 9})


def test_shipped_model_agrees_with_ucsc_on_unseen_dna(capsys):
    assert main(["cpg", "evaluate", "sample-dna", "--labels", "sample-dna-islands", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["known_islands"] == 27
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.75


@pytest.mark.parametrize("labels", ["sample-dna-islands", None])
def test_a_model_trained_on_one_half_finds_the_islands_of_the_other(labels, tmp_path):
    model = tmp_path / "model.hmmz"
    adapter.train("sample-dna", labels=labels, region=FIRST_HALF, output=model)
    scores = adapter.evaluate(
        "sample-dna", labels="sample-dna-islands", region=SECOND_HALF, model=model
    )
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.7


def test_training_counts_the_cpgs_of_the_known_islands():
    rich = "CGGCA" * 200 + "CG"
    model = adapter.train(Seq(BACKGROUND + rich + BACKGROUND), labels={"sequence1": [(2000, 3002)]})
    assert model.emissions.probabilities[0, 1] == pytest.approx(201 / 1001, abs=0.001)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"X": [(0, 9)]}, "such as 'X', match none of the DNA's, such as 'sequence1'"),
        ({"sequence1": [(0, 9000)]}, "has 2,502 bases"),
        ({"sequence1": [(9, 0)]}, "negative"),
        ({"sequence1": [(0, 300)]}, "no known island"),
        ({"sequence1": [(0, 2502)]}, "needs background"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(BadInputError, match=message):
        adapter.train(Seq(BACKGROUND + ISLAND), labels=labels)


def test_too_little_dna_to_train_on():
    with pytest.raises(BadInputError, match="known bases"):
        adapter.train(Seq("N" * 5000 + "ACGT"))


def test_a_late_fault_leaves_no_output(tmp_path, capsys, dna):
    (tmp_path / "in.fa").write_text(f">a\n{dna * 2}\n>b\n{dna * 2}\n>protein\nMKVLE\n")
    assert main(["cpg", "label", str(tmp_path / "in.fa"), "-o", str(tmp_path / "out.bed")]) == 2
    assert "in.fa, line 6" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.fa"]


def test_one_id_in_two_inputs_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="two of the inputs"):
        adapter.label(Seq(ISLAND), Seq(ISLAND), output=tmp_path / "out.bed")


def test_a_foreign_model_is_refused(tmp_path):
    dice = HMM([1.0], [[1.0]], Categorical(np.full((1, 6), 1 / 6)))
    write_archive(tmp_path / "dice.hmmz", "cpg", {"hmm": dice})
    with pytest.raises(BadInputError, match="not a usable cpg model"):
        adapter.load(tmp_path / "dice.hmmz")


def test_demo(tmp_path):
    findings = adapter.demo(tmp_path)
    rows = (tmp_path / "cpg.bed").read_text().splitlines()
    assert f"Found {len(rows)} islands" in findings
    assert (tmp_path / "cpg.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("background", "is_warned"), [("", True), (BACKGROUND, False)])
def test_dna_that_is_mostly_island_gets_a_warning(tmp_path, caplog, background, is_warned):
    adapter.label(Seq((background + ISLAND) * 200), output=tmp_path / "out.bed")
    assert ("does not suit the species" in caplog.text) == is_warned
