"""Calling islands."""

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps.genome.cpg.app import adapter, find
from hmmapps.genome.cpg.model import textbook
from hmmapps.genome.cpg.model.steps import observations, repeats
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


def soft_mask(text, *spans):
    letters = bytearray(text, "ascii")
    for start, end in spans:
        letters[start:end] = letters[start:end].lower()
    return letters.decode()


def test_an_island_in_lower_case_is_a_repeat_unless_told_otherwise():
    text = BACKGROUND + ISLAND.lower() + BACKGROUND + ISLAND
    assert find_intervals(text) == [(4502, 5004)]
    assert find_intervals(text, mask=False) == [(2000, 2502), (4502, 5004)]


def test_an_island_spans_a_short_repeat_unless_that_is_read_as_n():
    text = soft_mask(BACKGROUND + ISLAND * 2, (2490, 2520))
    [island] = find(Seq(text))
    assert island._replace(posterior=0) == find(Seq(text.upper()))[0]._replace(posterior=0)
    assert (island.start, island.end) == (2000, 3004)
    assert find_intervals(text, mask=True) == [(2000, 2482), (2522, 3004)]


@pytest.mark.parametrize("upper", ["", "N" * 5000, "ATGGCC" * 20])
def test_case_says_nothing_where_nearly_all_is_lower(upper):
    text = (BACKGROUND + ISLAND + BACKGROUND).lower() + upper
    assert find_intervals(text) == [(2000, 2502)]


def test_the_cpgs_left_out_are_those_with_a_base_in_lower_case():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("CGCGcgA"), size)) for size in rng.integers(20, 90, 50)]
    texts += ["acgcg", "", "CGcg", "cgCG"]
    [batch] = adapter.convert(map(Seq, texts))
    expected = [
        bound + at
        for text, bound in zip(texts, batch.bounds, strict=False)
        for at in range(len(text))
        if (text.upper() if text.islower() else text).startswith("CG", at)
    ]
    assert observations.drop_masked_cpgs(batch, observations.find_cpgs(batch)).tolist() == expected


def test_masked_dna_gets_the_mirrored_islands(dna):
    starts = np.random.default_rng(0).integers(0, len(dna), 3000)
    text = soft_mask(dna, *((start, start + start % 200) for start in starts))
    assert len(assert_mirrored(text)) > 10
    assert find(Seq(text)) != find(Seq(dna))


def test_the_shipped_model_finds_the_islands_of_dna_that_it_has_not_seen():
    scores = adapter.evaluate("sample-dna", labels="sample-dna-islands")
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.96
