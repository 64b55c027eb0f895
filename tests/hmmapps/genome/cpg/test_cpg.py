import gzip
import json
import shutil
import subprocess
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

import hmmdata
from hmmapps import BadInputError
from hmmapps.cli import main
from hmmapps.genome.cpg.app import adapter, find
from hmmapps.genome.cpg.evaluation import score_islands
from hmmapps.genome.cpg.model import repeats, steps, textbook
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import merged
from hmmapps.genome.formats.records import Record
from hmmcore import HMM, Categorical, write_archive
from tests.support.genomes import random_dna

NAME = "chrX_48M_49M"
FIRST_HALF, SECOND_HALF = f"{NAME}:1-500k", f"{NAME}:500,001-1M"
BACKGROUND = "ATTGCATGACTTAAGCTCAT" * 100
ISLAND = "CGGCAGCCTC" * 50 + "CG"


@pytest.fixture(scope="module")
def dna():
    text = gzip.decompress(hmmdata.fetch("sample-dna").read_bytes()).decode()
    return "".join(text.splitlines()[1:])


def drawn(rng, length, gc_share):
    shares = np.array([1 - gc_share, gc_share, gc_share, 1 - gc_share]) / 2
    return "".join(rng.choice(list("ACGT"), length, p=shares))


def written(path, *inputs, **options):
    adapter.label(*inputs, output=path, **options)
    return [line.split("\t") for line in path.read_text().splitlines()]


def posterior_by_base(text, **options):
    [calls] = adapter.label(Seq(text), **options)
    return np.repeat(calls.track.percents, np.diff(calls.track.edges))


def places(text, **options):
    return [(island.start, island.end) for island in find(Seq(text), **options)]


def test_bed_row_of_a_planted_island(tmp_path):
    (tmp_path / "in.fa").write_text(f">none\n>a b\n{BACKGROUND}{ISLAND}{BACKGROUND}\n")
    assert main(["cpg", "label", str(tmp_path / "in.fa"), "-o", str(tmp_path / "out.bed")]) == 0
    [row] = (tmp_path / "out.bed").read_text().splitlines()
    name, start, end, measures, score, strand = row.split("\t")
    assert (name, start, end, strand) == ("a", "2000", "2502", ".")
    c, g = 251, 151
    assert measures == (
        f"length=502;cpgs=51;gc={(c + g) / 502:.3f};obs_exp={51 * 502 / (c * g):.3f};"
        f"posterior={int(score) / 1000:.3f}"
    )
    assert 900 < int(score) <= 1000


def test_gff_is_one_based_and_escapes_names(tmp_path):
    record = SeqRecord(Seq(BACKGROUND + ISLAND), id="#a;b%~é|1")
    version, region, row = written(tmp_path / "out.gff", record)
    seqid = "%23a%3Bb%25%7E%C3%A9|1"
    assert version + region == ["##gff-version 3", f"##sequence-region {seqid} 1 2502"]
    assert row[:5] == [seqid, "hmmsuite", "CpG_island", "2001", "2502"]
    assert row[8].startswith("ID=island1;length=502;cpgs=51;")


@pytest.mark.skipif(not shutil.which("gt"), reason="needs genometools")
@pytest.mark.parametrize("region", [None, SECOND_HALF, f"{NAME}:1-100"])
def test_gff_is_valid(tmp_path, region):
    more = [] if region else [SeqRecord(Seq(ISLAND), id=">odd=name")]
    adapter.label("sample-dna", *more, region=region, output=tmp_path / "out.gff3")
    command = ["gt", "gff3validator", "-typecheck", "so", tmp_path / "out.gff3"]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("model", ["human", "textbook"])
def test_bedgraph_covers_each_record_with_its_posterior(tmp_path, model):
    texts = {"a": BACKGROUND + ISLAND, "b": "", "c": ISLAND + "N" * 50 + ISLAND, "d": "AT"}
    records = [SeqRecord(Seq(text), id=name) for name, text in texts.items()]
    header, *rows = written(tmp_path / "out.bedGraph", records, model=model)
    assert header[0].startswith("track type=bedGraph")
    values = {name: [] for name in texts}
    for name, start, end, value in rows:
        assert len(values[name]) == int(start) < int(end)
        values[name] += [float(value)] * (int(end) - int(start))
    assert all(a[::3] != b[::3] for a, b in pairwise(rows))
    for name, text in texts.items():
        assert values[name] == (posterior_by_base(text, model=model) / 100).tolist()
    assert max(values["a"][:1500] + values["c"][502:552]) == 0
    islands = find(records, model=model)
    assert len(islands) == 3
    for island in islands:
        mean = np.mean(values[island.sequence][island.start : island.end])
        assert island.posterior == pytest.approx(mean)


def test_bedgraph_of_a_region_keeps_the_positions(tmp_path):
    _, *rows = written(tmp_path / "out.bg", "sample-dna", region=SECOND_HALF)
    assert (rows[0][1], rows[-1][2]) == ("500000", "1000000")


def test_an_island_as_a_biopython_feature():
    dna = Seq(BACKGROUND + ISLAND + BACKGROUND)
    [island] = find(dna)
    assert island.to_feature().extract(dna) == ISLAND


@pytest.mark.parametrize("run", [2, 10, 5000])
@pytest.mark.parametrize("model", ["human", "textbook"])
def test_no_island_crosses_a_run_of_ns(run, model):
    assert places(ISLAND + "N" * run + ISLAND, model=model) == [(0, 502), (502 + run, 1004 + run)]


@pytest.mark.parametrize("letter", "NR")
def test_one_ambiguous_base_does_not_split_an_island(letter):
    assert places(ISLAND + letter + ISLAND) == [(0, 1005)]


@pytest.mark.parametrize("text", ["", "C", "CG", "N" * 1000, BACKGROUND])
def test_dna_without_islands(text, tmp_path):
    assert places(text, plot=tmp_path / "plot.png") == []


def test_min_length():
    assert places(ISLAND, min_length=502) == [(0, 502)]
    assert places(ISLAND, min_length=503) == []


@pytest.mark.parametrize("name", ["human", "textbook"])
def test_records_in_a_batch_are_labelled_as_if_alone(dna, name):
    pieces = [dna[at : at + 7001] for at in range(300_000, 800_000, 7001)] + ["", ISLAND, ISLAND]
    pieces += [ISLAND + "C", "G" + ISLAND]
    records = [SeqRecord(Seq(piece), id=f"r{i}") for i, piece in enumerate(pieces)]
    model = adapter.load(name)
    alone = [island for record in records for island in find(record, model=model)]
    assert len(alone) > 10
    assert find(records, model=model) == alone


@pytest.mark.parametrize("model", ["human", "textbook"])
def test_windows_leave_no_seams(dna, monkeypatch, model):
    whole = find(Seq(dna), model=model)
    monkeypatch.setattr(textbook, "WINDOW", (whole[8].start + whole[8].end) // 2)
    monkeypatch.setattr(steps, "BASES_AT_ONCE", whole[3].start + 1)
    monkeypatch.setattr(repeats, "CPGS_AT_ONCE", 1000)
    assert find(Seq(dna), model=model) == whole


def assert_mirrored(text, **options):
    back, size = reverse_complement(text), len(text)
    forward = find(Seq(text), **options)
    mirrored = [i._replace(start=size - i.end, end=size - i.start) for i in reversed(forward)]
    assert find(Seq(back), **options) == mirrored
    by_base = posterior_by_base(text, **options)
    assert np.array_equal(posterior_by_base(back, **options), by_base[::-1])
    return forward


def test_reverse_complement_gets_the_mirrored_islands(dna):
    assert len(assert_mirrored(dna)) > 20


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_any_reverse_complement_gets_the_mirrored_islands(dna, data):
    piece = st.one_of(
        st.text("ACGTNRY", max_size=30),
        st.integers(0, len(dna)).map(lambda at: dna[at : at + 2000]),
        st.integers(0, 99).map(lambda seed: drawn(np.random.default_rng(seed), 8 * seed, 0.65)),
    )
    assert_mirrored("".join(data.draw(st.lists(piece, max_size=8))), min_length=0, force=True)


def test_the_words_of_repeats_are_those_that_recur_far_apart(monkeypatch):
    monkeypatch.setattr(repeats, "NEIGHBOURHOOD", 500)
    rng = np.random.default_rng(0)
    element = drawn(rng, 60, 0.7)
    copies = [element, reverse_complement(element), element[:30] + "N" + element[31:], element * 3]
    text = "".join(copy + random_dna(rng, 600) for copy in copies)

    def words_at(place):
        words = [text[at : at + 16] for at in range(max(place - 14, 0), place + 1)]
        return [min(w, reverse_complement(w)) for w in words if len(w) == 16 and "N" not in w]

    cpgs = [at for at in range(len(text)) if text.startswith("CG", at)]
    copies = Counter(word for word, _ in {(w, at // 500) for at in cpgs for w in words_at(at)})
    expected = [sum(copies[word] >= 3 for word in words_at(at)) for at in cpgs]
    batch = Batch([Record("a", text.encode())])
    at = steps.cpg_places(batch)
    assert repeats.learn_repeats([(batch, at)]).matches(batch, at).tolist() == expected
    assert {0, 15} < set(expected)


def test_a_cpg_rich_repeat_is_learnt_to_be_no_island():
    rng = np.random.default_rng(0)
    element, text, known = drawn(rng, 400, 0.65), "", []
    for _ in range(12):
        text += random_dna(rng, 20_000).replace("CG", "CA", 600) + element + BACKGROUND
        known.append((len(text), len(text) + 800))
        text += drawn(rng, 800, 0.65)
    model = adapter.train(Seq(text), labels={"sequence1": known})
    assert len(places(BACKGROUND + element + BACKGROUND)) == 1
    assert places(BACKGROUND + element + BACKGROUND, model=model) == []
    assert len(places(BACKGROUND + drawn(rng, 400, 0.65) + BACKGROUND, model=model)) == 1


def test_the_textbook_model_has_the_published_table_and_calls_too_much():
    transitions = adapter.load("textbook").hmm.transitions
    assert transitions[[1, 5], [2, 6]] == pytest.approx([0.274, 0.078], abs=0.001)  # C then G
    scores = adapter.evaluate("sample-dna", labels="sample-dna-islands", model="textbook")
    assert scores["island"]["recall"] > 0.9 > 0.7 > scores["island"]["precision"]


def test_the_textbook_model_is_trained_by_counting(tmp_path):
    records = [SeqRecord(Seq("A" * 1000 + "CG" * 50 + "NT"), id="a"), SeqRecord(Seq("AA"), id="b")]
    adapter.train(records, labels={"a": [(1000, 1100)]}, textbook=True, output=tmp_path / "m.hmmz")
    counts = np.ones((8, 8))
    counts[[4, 4, 1, 2], [4, 1, 2, 1]] += [1000, 1, 50, 49]
    expected = counts / counts.sum(axis=1, keepdims=True)
    assert adapter.load(tmp_path / "m.hmmz").hmm.transitions == pytest.approx(expected)
    with pytest.raises(BadInputError, match="add --labels"):
        adapter.train(records, textbook=True)


def test_a_region_keeps_the_positions_of_the_whole_record():
    whole = [island for island in find("sample-dna") if island.start >= 500_000]
    assert find("sample-dna", region=SECOND_HALF) == whole != []


def test_scores_by_base_and_by_overlap():
    called, known = merged([(0, 10), (12, 20), (50, 60)]), merged([(5, 15), (20, 50)])
    scores = score_islands([(None, called, known), (None, merged([]), merged([(0, 10)]))])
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


@pytest.mark.parametrize("labels", ["sample-dna-islands", None])
def test_a_model_trained_on_one_half_finds_the_islands_of_the_other(labels, tmp_path):
    model = tmp_path / "model.hmmz"
    adapter.train("sample-dna", labels=labels, region=FIRST_HALF, output=model)
    scores = adapter.evaluate(
        "sample-dna", labels="sample-dna-islands", region=SECOND_HALF, model=model
    )
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.7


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
    with pytest.raises(BadInputError, match="CpGs, and got 0"):
        adapter.train(Seq(BACKGROUND))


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


@pytest.mark.parametrize("gc_share", [0.5, 0.65])
@pytest.mark.parametrize("contig", [200_000, 2_000])
def test_dna_with_cpgs_throughout_is_refused_until_trained_for(tmp_path, gc_share, contig):
    text = drawn(np.random.default_rng(0), 200_000, gc_share)
    contigs = [Seq(text[at : at + contig]) for at in range(0, len(text), contig)]
    with pytest.raises(BadInputError, match=r"does not suit this DNA.*hmm cpg train"):
        adapter.label(contigs, output=tmp_path / "out.bed")
    assert not list(tmp_path.iterdir())
    assert sum(island.length for island in find(contigs, force=True)) > 0.1 * len(text)
    own = find(contigs, model=adapter.train(contigs))
    assert sum(island.length for island in own) < 0.01 * len(text)


def test_records_picked_for_their_islands_are_not_refused(dna):
    picked = [Seq(dna[start:end]) for start, end in places(dna)] * 2
    assert sum(map(len, picked)) > 20_000
    assert len(find(picked)) > 0.9 * len(picked)


@pytest.mark.parametrize("ending", ["bed", "bedgraph"])
@pytest.mark.parametrize("name", ["#1", "track"])
def test_a_name_that_bed_would_skip_is_refused(tmp_path, name, ending):
    record = SeqRecord(Seq(BACKGROUND + ISLAND), id=name)
    with pytest.raises(BadInputError, match="starts a comment"):
        adapter.label(record, output=tmp_path / f"out.{ending}")
