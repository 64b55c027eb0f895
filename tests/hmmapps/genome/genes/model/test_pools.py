"""Each record's genetic code and pool, on real DNA that is recoded and mixed."""

from functools import cache

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate
from scipy.special import betaln

import hmmcore
from genomes import plant_genes
from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.finder.corpus import (
    Specimen,
    cut_pieces,
    draw_spans,
    mix,
    read_annotated,
    recode,
)
from hmmapps.genome.genes.model.microbial.candidates import lay_out_records
from hmmapps.genome.genes.model.microbial.finder import find_genes, train_microbial
from hmmapps.genome.genes.model.microbial.pooling.composition import (
    cluster_records,
    count_composition,
)
from hmmapps.genome.genes.model.microbial.pooling.evidence import _score_draws

FRACTIONS = {4: 0.7, 15: 0.3, 25: 0.3}


@cache
def leptospira(code=11):
    """A genus that the shipped prior has not seen."""
    usual = Specimen(str(code), *read_annotated("sample-genome", "sample-genome-genes"))
    return usual if code == 11 else recode(usual, code, FRACTIONS[code], np.random.default_rng(0))


def pieces(code, length, n_bases):
    whole, rng = leptospira(code), np.random.default_rng(code)
    return cut_pieces(whole, draw_spans(whole, length, length, n_bases, rng))


def f1(specimen, calls):
    known, called = (
        {(record, end if strand > 0 else start, strand) for record, start, end, strand in rows}
        for rows in (specimen.genes.tolist(), np.column_stack(calls[:4]).tolist())
    )
    return 2 * len(known & called) / (len(known) + len(called))


@pytest.mark.parametrize("code", [11, 4, 15, 25])
def test_a_genomes_code_is_found(code):
    found = find_genes(leptospira(code).records)
    assert (found.codes.tolist(), found.is_detected.tolist()) == ([code], [True])
    assert f1(leptospira(code), found.calls) > 0.87


def test_contigs_of_four_codes_each_get_their_own():
    mixture = mix(
        [pieces(code, 30_000, 90_000) for code in (11, 4, 15, 25)], np.random.default_rng(0)
    )
    found = find_genes(mixture.records)
    assert found.codes.tolist() == [int(record.name.split(".")[0]) for record in mixture.records]
    assert f1(mixture, found.calls) > 0.87
    places = list(zip(found.calls.records, found.calls.starts, strict=True))
    assert places == sorted(places)


def test_reads_keep_the_usual_code_and_give_their_partial_genes():
    reads = pieces(11, 150, 250_000)
    found = find_genes(reads.records)
    assert np.mean(found.codes == 11) > 0.99
    assert f1(reads, found.calls) > 0.85
    assert (found.calls.ends - found.calls.starts).min() == 60


def test_reads_of_a_rare_code_tell_it_together_but_not_alone():
    reads = pieces(25, 300, 200_000).records
    assert np.mean(find_genes(reads).codes == 25) > 0.8
    alone = [find_genes([read._replace(letters=read.letters[:100])]) for read in reads[:30]]
    assert {(int(found.codes[0]), bool(found.is_detected[0])) for found in alone} == {(11, False)}


@pytest.mark.parametrize("code", [1, 2, 6, 14, 22, 33])
def test_any_table_can_be_given(code):
    dna, genes = plant_genes(60, code)
    calls = find_genes([Record("r", dna.encode())], code=code).calls
    assert f1(Specimen("", [], np.array([(0, *gene) for gene in genes])), calls) > 0.9
    for start, end, strand in np.column_stack(calls[1:4]).tolist():
        gene = dna[start:end] if strand > 0 else reverse_complement(dna[start:end])
        assert "*" not in translate(gene[:-3], code)


def test_a_model_of_another_code_is_refused():
    with pytest.raises(BadInputError, match="has genetic code 15, but the model is for code 11"):
        find_genes(leptospira(15).records, train_microbial(leptospira().records))


def random_records(rng, gc, n_records):
    odds = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    rows = rng.choice(np.frombuffer(b"ACGT", np.uint8), (n_records, 5000), p=odds)
    return [Record("", row.tobytes()) for row in rows]


@pytest.mark.parametrize("contents", [[0.5], [0.3, 0.7], [0.25, 0.5, 0.75]])
def test_there_is_a_cluster_for_each_composition(contents):
    rng = np.random.default_rng(0)
    dna = lay_out_records([record for gc in contents for record in random_records(rng, gc, 60)])
    clusters = sorted(members.tolist() for members in cluster_records(count_composition(dna)))
    assert clusters == np.arange(60 * len(contents)).reshape(-1, 60).tolist()


def test_the_genes_do_not_depend_on_the_threads():
    records, before = (
        [*pieces(11, 9000, 60_000).records, *pieces(4, 9000, 60_000).records],
        hmmcore.get_threads(),
    )
    try:
        results = [hmmcore.set_threads(count) or find_genes(records).calls for count in (1, 3)]
    finally:
        hmmcore.set_threads(before)
    np.testing.assert_equal(*results)


def test_draws_are_beta_binomial():
    firsts, seconds = np.array([0, 3, 40]), np.array([0, 9, 2])
    expected = betaln(1.5 + firsts, 4 + seconds) - betaln(1.5, 4)
    np.testing.assert_allclose(_score_draws(firsts, seconds, 1.5, 4), expected, atol=1e-12)
