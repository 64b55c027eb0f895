"""Telling eukaryotic from microbial records, on packaged DNA that the network was not fitted to."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from Bio.Seq import translate

from genomes import plant_genes, random_dna
from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.model.kernels import tallies
from hmmapps.genome.genes.model.microbial.candidates import MARGIN
from hmmapps.genome.genes.model.microbial.finder import (
    assign_by_shipped_prior,
    find_genes,
    load_shipped_prior,
)
from hmmapps.genome.genes.model.microbial.pooling import eukaryotes, sampling
from hmmapps.genome.genes.model.microbial.pooling.parsing import parse_dna
from hmmapps.genome.genes.model.microbial.scores.proteins import AMINO_ACIDS, tabulate_letters
from hmmapps.genome.genes.model.strands import BothStrands


@cache
def read(name):
    [record] = read_records(Source(name))
    return bytes(record.letters)


def cut(name, length, count):
    step = len(read(name)) // count
    return [read(name)[k * step : k * step + length] for k in range(count)]


def as_records(sequences):
    return [Record(str(k), letters) for k, letters in enumerate(sequences)]


def judge(*sequences):
    return assign_by_shipped_prior(as_records(sequences)).is_eukaryotic


@pytest.mark.parametrize(
    ("length", "count"), [(10**6, 1), (20_000, 10), (2000, 100), (300, 600), (150, 1500)]
)
def test_human_and_bacterial_dna_are_told_apart_in_pieces_of_any_length(length, count):
    assert judge(*cut("sample-dna", length, count)).mean() > 0.98
    assert judge(*cut("sample-genome", length, count)).mean() < 0.03


def test_a_bacterium_among_human_records_is_microbial():
    human = cut("sample-dna", 50_000, 12)
    assert judge(read("sample-genome")[:40_000], *human).tolist() == [False] + [True] * 12


def test_human_contigs_in_a_bacterial_assembly_are_eukaryotic():
    found = judge(*cut("sample-dna", 8000, 5), *cut("sample-genome", 7000, 40))
    assert found[:5].all()
    assert not found[5:].any()


def test_dna_that_does_not_tell_is_microbial_alone_and_otherwise_follows_its_like():
    dna, genes = plant_genes(20)
    lone = [dna[start:end].encode() for start, end, _ in genes]
    assert not any(judge(each)[0] for each in [*lone, b"", b"A", b"N" * 50_000, dna.encode()])
    short = cut("sample-dna", 100, 20)
    assert not any(judge(each)[0] for each in short)
    assert judge(*short, *cut("sample-dna", 30_000, 20)).all()


@pytest.mark.parametrize(
    ("name", "is_eukaryotic"), [("sample-dna", True), ("sample-genome", False)]
)
def test_runs_of_n_do_not_weaken_the_sample(name, is_eukaryotic):
    padded = b"N" * 20_000_000 + read(name)[:200_000]
    assert len(sampling.sample_dna(padded, 60).replace(b"N", b"")) == 60 * sampling.PIECE_LENGTH
    [posterior] = assign_by_shipped_prior(as_records([padded])).eukaryote_posteriors
    assert posterior == pytest.approx(float(is_eukaryotic), abs=0.05)


@pytest.mark.parametrize(("first_odds", "expected"), [(1.0, [False, True]), (9.0, [True, True])])
def test_only_a_doubt_calls_for_a_larger_sample(first_odds, expected):
    sequences, clusters = [read("sample-genome"), read("sample-dna")], np.array([[0], [1]])
    lengths, sizes, odds = (
        np.array([*map(len, sequences)]),
        np.full(2, 6000),
        np.full(2, first_odds),
    )
    prior = load_shipped_prior()
    posteriors = eukaryotes.judge_records(sequences, lengths, sizes, odds, list(clusters), prior)
    assert (posteriors > 0.5).tolist() == expected


def test_the_microbial_records_of_an_assignment_get_the_genes_that_they_get_alone():
    microbial, human = cut("sample-genome", 70_000, 3), cut("sample-dna", 70_000, 2)
    assignment = assign_by_shipped_prior(as_records([human[0], *microbial, human[1]]))
    selected = assignment.select(~assignment.is_eukaryotic)
    given, alone = (find_genes(as_records(microbial), assignment=each) for each in (selected, None))
    np.testing.assert_equal(given.calls, alone.calls)


def test_the_chunks_do_not_matter(monkeypatch):
    records = as_records([*cut("sample-dna", 3000, 20), b"", *cut("sample-genome", 3000, 20)])
    whole = assign_by_shipped_prior(records)
    monkeypatch.setattr(sampling, "_CHUNK_BASES", 5000)
    chunked = assign_by_shipped_prior(records)
    np.testing.assert_allclose(chunked.code_posteriors, whole.code_posteriors, atol=1e-6)
    np.testing.assert_allclose(chunked.eukaryote_posteriors, whole.eukaryote_posteriors, atol=1e-4)


def test_repeats_are_counted_as_regular_expressions_find_them():
    rng = np.random.default_rng(0)
    texts = [
        "".join(random_dna(rng, rng.integers(1, 5)) * rng.integers(1, 9) for _ in range(300)) + end
        for end in ("", "NNNNNNACGTAC")
    ]
    dna, counts = BothStrands([text.encode() for text in texts], MARGIN), np.empty((2, 9))
    tallies.count_repeats(dna.codons, dna.bounds, counts)
    for text, row in zip(texts, counts.tolist(), strict=True):
        thirds = re.findall("(?<=[ACGT]{2})[ACGT]", text)
        runs = ["[ACGT]+", "A{4,}|T{4,}", "A{6,}|T{6,}", "A{9,}|T{9,}", "C{6,}|G{6,}"]
        expected = [len(thirds), sum(map("GC".count, thirds))]
        expected += [len(re.findall(pattern, text)) for pattern in runs]
        for period, length in (2, 9), (3, 12):
            expected.append(
                sum(
                    text[k : k + length - period] == text[k + period : k + length]
                    and text[k - 1 : k] != text[k + period - 1]
                    and len(set(text[k : k + period])) > 1
                    for k in range(len(text) - length + 1)
                )
            )
        assert row == expected


@cache
def parse_planted():
    text = plant_genes(15)[0]
    text = text[:7000] + "N" * 5 + text[7000:]
    parse = parse_dna(BothStrands([text.encode()], MARGIN), 11, load_shipped_prior())
    return text, parse.select(parse.posteriors > 0.5)


def test_residues_are_counted_as_in_the_translations():
    _, parse = parse_planted()
    (dna, begins, ends), counts = parse.locate(), np.zeros((1, 24), np.int32)
    letters = tabulate_letters(11, AMINO_ACIDS)
    tallies.count_residues(dna.codons, begins, ends, parse.records, letters, counts)
    genes = [
        "".join("ACGT"[b] for b in dna.bases[i : j - 3]) for i, j in zip(begins, ends, strict=True)
    ]
    proteins = [translate(gene) for gene in genes]
    expected = Counter("".join(protein[1:] for protein in proteins))
    assert counts[0, 1:21].tolist() == [expected[letter] for letter in AMINO_ACIDS]
    assert counts[0, 21:].tolist() == [
        sum(gene[k - 3 : k] == gene[k : k + 3] for gene in genes for k in range(3, len(gene), 3)),
        *(
            sum(len(re.findall(p, each)) for each in proteins)
            for p in (r"(.)(?=\1)", r"(.)(?=\1\1)")
        ),
    ]


def test_neighbours_are_counted_unless_a_gap_parts_them():
    text, parse = parse_planted()
    dna, begins, ends = parse.locate()
    lefts, rights, is_reverse = (
        each[np.argsort(dna.to_forward(begins, ends)[0])] for each in dna.to_forward(begins, ends)
    )
    counts, expected, edges = np.zeros((1, 3, 3)), np.zeros((1, 3, 3)), np.array([80, 130])
    tallies.count_neighbours(dna.codons, lefts, rights, is_reverse, parse.records, edges, counts)
    for i, j in pairwise(range(len(lefts))):
        if "N" not in text[rights[i] - MARGIN : lefts[j] - MARGIN]:
            kind = {(False, True): 1, (True, False): 2}.get((is_reverse[i], is_reverse[j]), 0)
            expected[0, kind, np.digitize(lefts[j] - rights[i], edges)] += 1
    assert expected.sum() == len(lefts) - 2
    np.testing.assert_equal(counts, expected)


def test_starts_are_averaged_over_their_orfs():
    _, parse = parse_planted()
    every, scores, sites = parse.candidates, parse.scores, load_shipped_prior().start_sites[0]
    dna, sums, expected = every.dna, np.zeros((1, 4)), np.zeros(4)
    where = dna.codons, every.begins, every.ends, scores, parse.genes, parse.records
    tallies.weigh_starts(*where, sites.rbs_odds, sites.spacers, sums)
    for gene in parse.genes[~every.lacks_start[parse.genes]]:
        near = (every.ends == every.ends[gene]) & (scores > scores[gene] - 6) & ~every.lacks_start
        begins = every.begins[near]
        is_atg = dna.bases[begins] == 0
        odds = np.exp(sites.score(dna.codons, begins)[0] / 0.9)
        signals = [odds, is_atg, is_atg & (dna.bases[begins - 3] == 0)]
        weights = np.exp(scores[near] - scores[gene]) * (1 + 3 * is_atg)
        rbs, atg, kozak = np.average(signals, axis=1, weights=weights)
        expected += 1, np.log(rbs), atg, kozak
    np.testing.assert_allclose(sums[0], expected, rtol=1e-4)
