"""Stray records, and DNA that the model does not suit at all."""

from itertools import permutations

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter, find
from islands import draw_dna, find_intervals, label_to_rows


def make_record(name, text):
    return SeqRecord(Seq(text), id=name)


def make_phage(name="phage", gc_content=0.5):
    return make_record(name, draw_dna(np.random.default_rng(1), 48_000, gc_content))


@pytest.fixture(scope="module")
def promoter(dna):
    start, end = max(find_intervals(dna), key=lambda span: span[1] - span[0])
    return make_record("promoter", dna[start:end])


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("copies", [0.4, 2])
def test_a_stray_gets_no_islands_and_one_mention(dna, promoter, order, copies, caplog):
    human = make_record("human", (dna * 2)[: int(copies * len(dna))])
    records = [[human, promoter, make_phage()][index] for index in order]
    expected = find([record for record in records if record.id != "phage"])
    assert not caplog.messages
    assert find(records) == expected
    assert {island.sequence for island in expected} == {"human", "promoter"}
    [message] = caplog.messages
    assert "in 'phage', where" in message
    assert "phage" in {island.sequence for island in find(records, force=True)}


@pytest.mark.parametrize("model", ["human", "textbook"])
def test_one_promoter_is_enough_for_the_run_to_go_on(promoter, model, tmp_path):
    records = [make_phage(), promoter]
    assert find(records, model=model) == find(promoter, model=model) != []
    rows = label_to_rows(tmp_path / "out.bedgraph", records, model=model)
    assert [row for row in rows if row[0] == "phage"] == [["phage", "0", "48000", "0"]]


def test_many_strays_get_one_brief_message(dna, caplog):
    find([make_record("human", dna), *(make_phage(f"p{number}") for number in range(30))])
    [message] = caplog.messages
    assert "'p0', 'p1', 'p2' and 27 more" in message


def test_a_record_like_ribosomal_dna_is_a_stray(dna):
    """A GC-rich unit far longer than an island, and a spacer that lacks some of its CpGs."""
    rng = np.random.default_rng(0)
    spacer = "".join(draw_dna(rng, 200, 0.5).replace("CG", "CA", 5) for _ in range(150))
    records = [make_record("rdna", draw_dna(rng, 13_000, 0.72) + spacer), make_record("x", dna)]
    assert {island.sequence for island in find(records)} == {"x"}


@pytest.mark.parametrize("gc_content", [0.43, 0.5, 0.65])
@pytest.mark.parametrize("contig", [600_000, 597_000, 2_000])
def test_dna_with_cpgs_throughout_is_refused_until_trained_for(tmp_path, gc_content, contig):
    text = draw_dna(np.random.default_rng(0), 600_000, gc_content)
    contigs = [Seq(text[at : at + contig]) for at in range(0, len(text), contig)]
    with pytest.raises(BadInputError, match=r"does not suit this DNA.*hmm cpg train"):
        adapter.label(contigs, output=tmp_path / "out.bed")
    assert not list(tmp_path.iterdir())
    if gc_content > 0.5:
        assert sum(island.length for island in find(contigs, force=True)) > 0.1 * len(text)
    own = find(contigs, model=adapter.train(contigs))
    assert sum(island.length for island in own) < 0.01 * len(text)


@pytest.mark.parametrize("flank", [0, 300, 2_000])
def test_records_picked_for_their_islands_are_labelled(dna, flank, caplog):
    picked = [Seq(dna[start - flank : end + flank]) for start, end in find_intervals(dna)] * 3
    assert len({island.sequence for island in find(picked)}) > 0.9 * len(picked)
    assert not caplog.messages
