"""The built-in reports: their scoring on the shipped samples, and the committed papers."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from coin_adapter import Coins
from hmmapps import Source, regimes
from hmmapps.console import printing
from hmmapps.genome import cpg
from hmmapps.genome.cpg.report.annotated_region import AnnotatedRegion
from hmmapps.genome.cpg.report.paper import CpgReport
from hmmapps.genome.cpg.report.peers import run_hmmlearn, run_sliding_window
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.report.spliced import paper as spliced
from hmmapps.pos.report.comparison import score
from hmmapps.pos.report.corpora import Task
from hmmapps.pos.report.entities import NerReport
from hmmapps.pos.report.tags import PosReport
from hmmapps.regimes.report.markets import Market, log_score_difference
from hmmapps.regimes.report.paper import RegimesReport
from hmmapps.reports import Paper
from hmmapps.reports.availability import leave_out
from hmmapps.reports.building import composing, folders
from hmmapps.reports.building.builder import SIGNIFICANT_DIGITS
from hmmapps.reports.building.finding import find_reports
from hmmapps.reports.building.record import Record

REPORTS = Path(__file__).parents[3] / "reports"


def as_recorded(figures):
    """Round the figures as a record does."""
    return printing.to_json_value(figures, SIGNIFICANT_DIGITS)


@pytest.mark.parametrize(
    "name",
    ["pos", "raw-text", "ner", "cpg", "genes", "spliced", "profile", "regimes", "table", "models"],
)
def test_a_committed_paper_is_what_its_record_gives(name):
    [installed] = find_reports((name,))
    paper = composing.compose(name, installed.load(), Record.read(REPORTS / name))
    assert composing.to_markdown(paper) == folders.read_paper(REPORTS / name)
    assert set(paper.pictures) == {file.name for file in (REPORTS / name).glob("*.png")}


def test_an_apps_report_hook_returns_the_report_registered_under_its_name():
    assert isinstance(cpg.adapter.report(), CpgReport)
    with pytest.raises(NotImplementedError, match="coins has no report"):
        Coins().report()


def test_the_committed_index_is_what_the_records_give():
    names = sorted(file.parent.name for file in REPORTS.glob("*/metrics.json"))
    records = {name: Record.read(REPORTS / name) for name in names}
    papers = {name: folders.read_paper(REPORTS / name) for name in names}
    assert composing.compose_index(records, papers) == folders.read_paper(REPORTS)
    assert not composing.NOTICE.search("".join(papers.values()))


def write_without_peers(report, ours):
    paper = Paper()
    report.write(paper, ours, {})
    assert all(map(folders.render_small_png, paper.pictures.values()))
    return report.headline(ours)


def test_taggers_are_scored_as_evaluate_scores_them():
    row = Task("sample-text-{}")
    row.train, row.test = row.train[:500], row.test[:200]
    report = PosReport({"sample": row}, studied="sample")
    report._copy_tasks = report.tasks.items
    ours = as_recorded(report.measure())
    model = row.adapter.train(row.train, method="first-order")
    expected = row.adapter.evaluate(row.test, model=model)
    assert ours["sample"]["textbook HMM"] == as_recorded(
        {"score": expected["accuracy"], "interval": expected["accuracy_interval"]}
    )
    assert "fewer errors" in write_without_peers(report, ours)


def test_each_span_has_one_fate():
    row = Task("", has_entities=True)
    row.train = [[("a", "B-X")]]
    truth = ["B-X", "B-X", "O", "B-Y", "I-Y", "O", "B-Y", "O"]
    guess = ["B-X", "B-Y", "O", "B-Y", "O", "O", "O", "B-X"]
    row.test = [list(zip("abcdefgh", truth, strict=True))]
    analysis = NerReport().analyse(row, None, [guess])
    assert analysis["fates"]["all"] == {"right": 1, "wrong kind": 1, "wrong edges": 1, "missed": 1}
    assert (sum(analysis["fates"]["seen"].values()), analysis["invented"]) == (1, 1)
    assert score(row, [guess])["score"] == 1 / 4


@pytest.fixture
def dna(tmp_path):
    [record] = read_records(Source("sample-dna"))
    starts = np.random.default_rng(0).integers(10**6, size=200)
    (tmp_path / "tss.bed").write_text("".join(f"{record.name}\t{at}\t{at + 1}\n" for at in starts))
    return "sample-dna", "sample-dna-islands", str(tmp_path / "tss.bed")


def test_islands_are_scored_as_evaluate_scores_them(dna):
    report = CpgReport(dna, half=500_000)
    ours = as_recorded(report.measure())
    region = f"{report._dna.batch.records[0].name}:500001-1000000"
    expected = cpg.adapter.evaluate(
        dna[0], labels=dna[1], tss=dna[2], region=region, model="textbook"
    )
    fold = ours["0.5-1 Mb"]
    found = fold["methods"]["textbook HMM"]
    assert found["base_f1"] == pytest.approx(expected["base"]["f1"], abs=1e-6)
    near = {"called": found["near_a_start"], "known": fold["track"]["near_a_start"]}
    assert near == as_recorded(expected["near_a_start"])
    for name, (low, high) in found["intervals"].items():
        assert low <= found[name] <= high
    errors = fold["errors"]
    assert (
        errors["known, found"]["islands"] + errors["known, missed"]["islands"]
        == (expected["known_islands"])
    )
    assert "base F1" in write_without_peers(report, ours)


def test_islands_are_scored_without_starts_or_a_second_chromosome(dna):
    report = CpgReport((*dna[:2], "chrX-tss"), 500_000, ("human-chr21", "human-chr21-islands"))
    with leave_out(report.optional):
        ours = as_recorded(report.measure())
    assert list(ours) == ["0.5-1 Mb", "0-0.5 Mb"]
    assert ours["0.5-1 Mb"]["methods"]["ours"]["base_f1"] > 0.5
    assert "near_a_start" not in str(ours)


def test_a_species_is_left_out_if_one_of_its_sets_is_missing(monkeypatch):
    monkeypatch.setattr(spliced, "try_left_out", str.upper)
    monkeypatch.setattr(spliced, "try_self_trained", str.title)
    with leave_out(["fly-2L-introns", "pombe"]):
        ours, checked = spliced.report.measure(), spliced.report.measure_for_check()
    assert set(spliced.SPECIES) - set(ours) == {"fly", "pombe"}
    assert {"fly", "pombe", "worm"} & set(ours["self-trained"]) == {"worm"}
    assert checked == {"arabidopsis": "ARABIDOPSIS"}


def test_the_peers_for_islands(dna):
    batch = AnnotatedRegion.read(*dna).part(300_000, 500_000).batch
    calls = cpg.adapter.predict(cpg.adapter.load("textbook"), batch).intervals
    assert len(calls)
    assert run_hmmlearn(batch.ascii).tolist() == calls.tolist()
    [(start, end)] = run_sliding_window(
        np.frombuffer(b"A" * 1000 + b"CG" * 250 + b"A" * 1000, "u1")
    )
    assert (start + end) / 2 == pytest.approx(1250, abs=2)


def test_regimes_are_scored_as_evaluate_scores_them():
    report = RegimesReport({"sample": Market("sample-prices", start="2006", end="2011")})
    ours = as_recorded(report.measure())
    expected = regimes.adapter.evaluate("sample-prices", start="2006", end="2011")
    methods, calls = ours["sample"]["methods"], ours["sample"]["calls"]
    assert methods["ours"]["log_score"] == as_recorded(expected["log_score"])
    assert methods["200-day average"]["sharpe"] == as_recorded(
        expected["long_or_cash"][2]["sharpe"]
    )
    years = methods["ours"]["years"], methods["textbook HMM"]["years"]
    _, interval = log_score_difference(methods["ours"], methods["textbook HMM"])
    assert interval == pytest.approx(stats.ttest_rel(*years).confidence_interval())
    assert 0 < calls["false_alarms"] < calls["spells"]
    assert "balanced accuracy" in write_without_peers(report, ours)
