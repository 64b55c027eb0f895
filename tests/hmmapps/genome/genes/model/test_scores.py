"""The terms of a candidate's score, against plain loops over its letters."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate

from genomes import plant_genes
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.finder.corpus import Specimen
from hmmapps.genome.genes.finder.tables import count_specimen, fit_tables
from hmmapps.genome.genes.model.microbial.candidates import find_candidates, lay_out_records
from hmmapps.genome.genes.model.microbial.finder import load_shipped_prior
from hmmapps.genome.genes.model.microbial.scores.proteins import AMINO_ACIDS, SIMILAR_AMINO_ACIDS

DNA, GENES = plant_genes(4)


def list_candidates(letters, code=11):
    """Return the candidates, and each one's DNA with 45 bases of either flank."""
    dna = lay_out_records([Record("", letters.encode())])
    found, forward = (
        find_candidates(dna, code, load_shipped_prior().coding),
        "-" * 61 + letters + "-" * 61,
    )
    both = forward + reverse_complement(forward)
    return found, [both[a - 45 : b + 45] for a, b in zip(found.begins, found.ends, strict=True)]


def test_local_gc_is_that_of_the_orf_and_its_flanks_within_the_record():
    found, texts = list_candidates(DNA[:700])
    for gc, skipped, text in zip(found.gc, found.skipped, texts, strict=True):
        bases = text.strip("-")
        if skipped == 0:  # A record's two end bases are not counted.
            assert gc == pytest.approx(sum(map(bases.count, "GC")) / len(bases), abs=0.015)


@pytest.mark.parametrize("code", [11, 25])
def test_peptide_scores_are_sums_over_the_translation(code):
    proteins, (found, texts) = load_shipped_prior().proteins, list_candidates(DNA, code)
    table = proteins.peptide_scores.reshape(32, 32, 32, 32).T / 32
    expected = []
    for text in texts:
        numbers = [AMINO_ACIDS.index(a) + 1 for a in translate(text[45:-45], code).rstrip("*")]
        expected.append(sum(table[*numbers[k : k + 4]] for k in range(len(numbers) - 3)))
    np.testing.assert_allclose(found.rescore_proteins(proteins, code).peptide_scores, expected)


def test_words_are_those_that_two_genera_share():
    def make_specimen(genus, dna, genes):
        rows = np.array([(0, *gene) for gene in genes])
        return count_specimen(Specimen(genus, [Record("", dna.encode())], rows, genus=genus))

    counts = [make_specimen("a", DNA, GENES), make_specimen("a", DNA, GENES)]
    proteins = fit_tables([*counts, make_specimen("b", DNA, GENES[:2])]).proteins
    dna = lay_out_records([Record("", DNA.encode())])
    _, n_words, _ = proteins.score(dna, *dna.locate_genes(counts[0].specimen.genes), 11)
    assert n_words.tolist() == [(end - start) // 3 - 10 for start, end, _ in GENES[:2]] + [0, 0]
    assert sorted("".join(SIMILAR_AMINO_ACIDS)) == list(AMINO_ACIDS)
