"""Calling islands, and refusing DNA that the model does not suit."""

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter, find
from hmmapps.genome.cpg.model import observations, repeats, textbook
from islands import BACKGROUND, ISLAND, SECOND_HALF, draw_dna, find_intervals, posterior_by_base


@pytest.mark.parametrize("run", [2, 10, 5000])
@pytest.mark.parametrize("model", ["human", "textbook"])
def test_no_island_crosses_a_run_of_ns(run, model):
    assert find_intervals(ISLAND + "N" * run + ISLAND, model=model) == [
        (0, 502),
        (502 + run, 1004 + run),
    ]


@pytest.mark.parametrize("letter", "NR")
def test_one_ambiguous_base_does_not_split_an_island(letter):
    assert find_intervals(ISLAND + letter + ISLAND) == [(0, 1005)]


@pytest.mark.parametrize("text", ["", "C", "CG", "N" * 1000, BACKGROUND])
def test_dna_without_islands(text, tmp_path):
    assert find_intervals(text, plot=tmp_path / "plot.png") == []


def test_min_length():
    assert find_intervals(ISLAND, min_length=502) == [(0, 502)]
    assert find_intervals(ISLAND, min_length=503) == []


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
def test_chunk_boundaries_change_nothing(dna, monkeypatch, model):
    whole = find(Seq(dna), model=model)
    monkeypatch.setattr(textbook, "WINDOW", (whole[8].start + whole[8].end) // 2)
    monkeypatch.setattr(observations, "CHUNK_BASES", whole[3].start + 1)
    monkeypatch.setattr(repeats, "CHUNK_CPGS", 1000)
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
        st.integers(0, 99).map(lambda seed: draw_dna(np.random.default_rng(seed), 8 * seed, 0.65)),
    )
    assert_mirrored("".join(data.draw(st.lists(piece, max_size=8))), min_length=0, force=True)


def test_a_region_keeps_the_positions_of_the_whole_record():
    whole = [island for island in find("sample-dna") if island.start >= 500_000]
    assert find("sample-dna", region=SECOND_HALF) == whole != []


@pytest.mark.parametrize("gc_content", [0.5, 0.65])
@pytest.mark.parametrize("contig", [200_000, 2_000])
def test_dna_with_cpgs_throughout_is_refused_until_trained_for(tmp_path, gc_content, contig):
    text = draw_dna(np.random.default_rng(0), 200_000, gc_content)
    contigs = [Seq(text[at : at + contig]) for at in range(0, len(text), contig)]
    with pytest.raises(BadInputError, match=r"does not suit this DNA.*hmm cpg train"):
        adapter.label(contigs, output=tmp_path / "out.bed")
    assert not list(tmp_path.iterdir())
    assert sum(island.length for island in find(contigs, force=True)) > 0.1 * len(text)
    own = find(contigs, model=adapter.train(contigs))
    assert sum(island.length for island in own) < 0.01 * len(text)


def test_records_picked_for_their_islands_are_not_refused(dna):
    picked = [Seq(dna[start:end]) for start, end in find_intervals(dna)] * 2
    assert sum(map(len, picked)) > 20_000
    assert len(find(picked)) > 0.9 * len(picked)
