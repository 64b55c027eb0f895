"""The gene finder, on genomes with planted genes."""

import itertools

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from genomes import plant_genes, random_dna
from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.microbial.candidates import find_candidates, lay_out_records
from hmmapps.genome.genes.model.microbial.finder import (
    find_genes,
    load_shipped_prior,
    train_microbial,
)
from hmmapps.genome.genes.model.microbial.storage import (
    pack_microbial,
    unpack_microbial,
)
from hmmcore import read_archive, write_archive

DNA, GENES = plant_genes(150)


def records(*letters, circular=False):
    return [Record(f"r{k}", text.encode(), is_circular=circular) for k, text in enumerate(letters)]


def rows(found):
    return list(
        zip(found.starts.tolist(), found.ends.tolist(), found.strands.tolist(), strict=True)
    )


def stops(genes):
    return {(end if strand > 0 else start, strand) for start, end, strand in genes}


@pytest.fixture(scope="module")
def model():
    return train_microbial(records(DNA))


@pytest.mark.parametrize(("code", "site"), [(11, "AGGAGG"), (4, "AGGAGG"), (11, "GGTGAT")])
def test_it_finds_the_code_the_genes_and_their_starts(code, site):
    dna, genes = plant_genes(300, code, seed=1, binding_site=site)
    model, found = train_microbial(records(dna)), find_genes(records(dna)).calls
    assert model.code == code
    assert len(stops(genes) ^ stops(rows(found))) <= 6
    assert len(set(genes) & set(rows(found))) >= 0.93 * len(genes)
    assert "".join("ACGT"[base] for base in model.start_sites.rbs_motif.argmax(axis=1))[1:5] in site


def test_input_too_short_to_train_on():
    found = find_genes(records(DNA[: GENES[3][1] + 20])).calls
    assert stops(rows(found)) == stops(GENES[:4])


def plain_candidates(letters):
    for frame in range(3):
        codons = [letters[k : k + 3] for k in range(frame, len(letters) - 2, 3)]
        for first, codon in enumerate(codons):
            if first == 0 or codon in ("ATG", "GTG", "TTG"):
                is_stop = [other in ("TAA", "TAG", "TGA") for other in codons[first:]]
                count = is_stop.index(True) + 1 if any(is_stop) else len(is_stop)
                if count >= (30 if first > 0 and any(is_stop) else 20):
                    yield frame + 3 * first, frame + 3 * (first + count)


@pytest.mark.parametrize("seed", range(10))
def test_candidates_equal_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    letters = "".join(rng.choice(list("ACGT"), 600 + seed, p=[0.15, 0.35, 0.35, 0.15]))
    dna, size = lay_out_records(records(letters)), len(letters)
    found = find_candidates(dna, 11, load_shipped_prior().coding)
    lefts, rights, is_reverse = dna.to_forward(found.begins, found.ends)
    expected = [(a, b, False) for a, b in plain_candidates(letters)]
    expected += [
        (size - b, size - a, True) for a, b in plain_candidates(reverse_complement(letters))
    ]
    listed = zip(lefts - dna.offsets[0], rights - dna.offsets[0], is_reverse, strict=True)
    assert sorted(listed) == sorted(expected)


def test_the_reverse_complement_gives_the_mirrored_genes():
    found, other = (find_genes(records(d)).calls for d in (DNA, reverse_complement(DNA)))
    assert rows(found) == [(len(DNA) - b, len(DNA) - a, -s) for a, b, s in rows(other)][::-1]
    assert_allclose(found.confidences, other.confidences[::-1], atol=1e-4)


def test_a_saved_model_gives_what_self_training_does(model, tmp_path):
    write_archive(tmp_path / "m.hmmz", "genes", pack_microbial(model))
    loaded = unpack_microbial(read_archive(tmp_path / "m.hmmz", "genes"))
    assert_allclose(find_genes(records(DNA), loaded).calls, find_genes(records(DNA)).calls)


@pytest.mark.parametrize("part", ["coding", "gaps"])
def test_a_damaged_model_is_refused(model, part):
    content = pack_microbial(model)
    for damaged in content[part][:1], content[part] * np.nan:
        with pytest.raises(ValueError, match=part):
            unpack_microbial(content | {part: damaged})


def test_it_trains_on_an_annotation_and_refuses_a_foreign_one():
    reference = np.array([(0, *gene) for gene in GENES])
    found = find_genes(records(DNA), train_microbial(records(DNA), reference=reference)).calls
    assert len(set(GENES) & set(rows(found))) >= 0.95 * len(GENES)
    with pytest.raises(BadInputError, match="labels"):
        train_microbial(records(DNA), reference=reference + np.array([0, 1, 1, 0]))


@pytest.mark.parametrize("number", range(5, 9))
def test_a_gene_across_the_origin(model, number):
    start, end, strand = GENES[number]
    cut = start + 200
    found = find_genes(records(DNA[cut:] + DNA[:cut], circular=True), model).calls
    turned = [((a + cut) % len(DNA), (a + cut) % len(DNA) + b - a, s) for a, b, s in rows(found)]
    assert sorted(turned) == rows(find_genes(records(DNA, circular=True), model).calls)
    assert found.ends[-1] > len(DNA)
    assert stops(turned[-1:]) == stops([(start, end, strand)])


@pytest.mark.parametrize("number", range(5, 9))
def test_a_run_of_ns_ends_a_gene_as_a_contigs_end_does(model, number):
    start, end, _ = GENES[number]
    middle = (start + end) // 2
    apart = find_genes(records(DNA[:middle], DNA[middle + 12 :]), model).calls
    joined = find_genes(records(DNA[:middle] + "N" * 12 + DNA[middle + 12 :]), model).calls
    assert list(joined.ends) == list(apart.ends + apart.records * (middle + 12))
    is_cut = (joined.starts < end) & (joined.ends > start)
    assert joined.lacks_start[is_cut].sum() == joined.lacks_stop[is_cut].sum() == 1


@pytest.mark.parametrize("strand", [1, -1])
def test_ambiguous_bases_neither_break_a_gene_nor_hide_its_stop(model, strand):
    start, end, _ = next(gene for gene in GENES[3:] if gene[2] > 0)
    dna = DNA[: start + 300] + "GCNRAY" + DNA[start + 306 : end - 3] + "TAR" + DNA[end:]
    found = find_genes(records(dna if strand > 0 else reverse_complement(dna)), model).calls
    assert ((end, 1) if strand > 0 else (len(dna) - end, -1)) in stops(rows(found))


def test_a_fragment_of_a_longer_gene_has_less_confidence(model):
    start, end, _ = max((g for g in GENES if g[2] > 0), key=lambda g: g[1] - g[0])
    piece = DNA[start - 40 : start + 450] + "TAA" + random_dna(np.random.default_rng(0), 60)
    confidences = [
        find_genes(records(rest, piece), model, min_confidence=0.0).calls
        for rest in (DNA[end:], DNA)
    ]
    alone, copied = (found.confidences[found.records == 1].max() for found in confidences)
    assert alone > 0.95
    assert copied < alone - 0.1


PIECES = st.sampled_from([DNA[:700], DNA[900:1100], "A", "N" * 7, "GCC" * 60, "ATG", "RY", ""])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=5).map("".join), min_size=1, max_size=3), st.booleans())
def test_any_dna_gives_valid_genes(letters, circular):
    found, codes, *_ = find_genes(records(*letters, circular=circular))
    for record, start, end, strand, lacks_start, lacks_stop, *odds in zip(*found[:8], strict=True):
        assert 0 <= start < len(letters[record]) >= end - start
        gene = (letters[record] * (1 + circular))[start:end]
        gene = gene if strand > 0 else reverse_complement(gene)
        protein = translate(gene, int(codes[record]))
        assert len(gene) == end - start
        assert "NNNNN" not in gene
        assert lacks_start or gene[:3] in ("ATG", "GTG", "TTG")
        assert protein.find("*") == (-1 if lacks_stop else len(protein) - 1)
        assert all(0 <= value <= 1 for value in odds)
    places = list(zip(found.records, found.starts, strict=True))
    assert all(a < b for a, b in itertools.pairwise(places))
