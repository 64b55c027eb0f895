"""The second pass's sums and counts, against plain loops."""

from collections import Counter

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from scipy.stats import dirichlet_multinomial

from hmmapps.genome.formats.intervals import NO_INTERVALS
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.spliced import judge_genes
from hmmapps.genome.genes.model.spliced.contigs import cut_at_gaps, lay_out
from hmmapps.genome.genes.model.spliced.exons.trellis import ScoredExons
from hmmapps.genome.genes.model.spliced.rescoring.confidence import calibrate
from hmmapps.genome.genes.model.spliced.rescoring.islands import count_islands_in_introns
from hmmapps.genome.genes.model.spliced.scores import composition, context, repeats
from hmmapps.genome.genes.model.strands import BothStrands
from hmmapps.genome.genes.report.spliced.scores import count_fusions
from hmmapps.genome.genes.species.calibration import fit_calibration


def random_dna(seed, size):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), size))


def gene(parts, strand=1, posterior=0.5):
    posteriors = (posterior,) * len(parts)
    return Gene("", None, parts, strand, False, False, posterior, posterior, 1, 0, posteriors)


@pytest.mark.parametrize("seed", range(3))
def test_context_means_equal_a_plain_sum(seed):
    rng, dna = np.random.default_rng(seed), BothStrands([random_dna(seed, 500).encode()], 20)
    table = rng.integers(-3000, 3000, context.CONTEXT_SHAPE).astype(np.int16)
    table[:, 6] = 2048
    begins, ends = np.sort(rng.integers(0, 2 * dna.size, (2, 30)), axis=0)
    expected = [
        table[dna.hexamers[a:b]].sum(axis=0) / 2048 / (b - a + 20)
        for a, b in zip(begins, ends, strict=True)
    ]
    assert (
        pytest.approx(np.array(expected)) == context.ContextSums(table, dna).average(begins, ends).T
    )


def test_composition_is_a_dirichlet_multinomial_of_both_strands():
    dna = random_dna(0, 3000)
    kmers = Counter(s[k : k + 4] for s in (dna, reverse_complement(dna)) for k in range(2997))
    counts = composition.count_composition([dna.encode()])
    assert (2 * counts).ravel().tolist() == [kmers[key] for key in sorted(kmers)]

    def reference(species):
        alphas = 300 * (species + 1) / (species + 1).sum(axis=1, keepdims=True)
        return dirichlet_multinomial.logpmf(2 * counts, alphas, 2 * counts.sum(axis=1)).sum() / 2

    one, other = np.random.default_rng(0).random((2, 64, 4)) * 50
    ours = [composition.score_composition(counts, each, 300) for each in (one, other)]
    assert ours[0] - ours[1] == pytest.approx(reference(one) - reference(other))


def test_an_element_at_many_loci_is_a_repeat_on_either_strand_unless_it_codes():
    element = random_dna(99, 400)
    loci = [(random_dna(k, 1000) + element).encode() for k in range(4)]
    learnt = repeats.learn_repeats((locus, NO_INTERVALS) for locus in loci)
    assert not len(repeats.learn_repeats((locus, np.array([[990, 1400]])) for locus in loci))
    assert not len(repeats.learn_repeats([(element.encode() * 9, NO_INTERVALS)]))
    dna = BothStrands([(random_dna(7, 600) + reverse_complement(element)).encode()], 0)
    centres = repeats.locate_repeats(learnt, dna)
    assert 150 < len(centres) < 240
    assert (abs(centres - 1000) < 400).all()


def test_a_paths_sum_counts_the_islands_in_its_introns():
    islands = np.array([[50, 80], [300, 350], [420, 440], [700, 750]])
    contigs = cut_at_gaps([Record("c", b"A" * 1000)], [islands])
    rows = [(100, 200, 0, 1), (500, 600, 1, 2), (650, 680, 2, 0), (800, 900, 0, 0)]
    for is_reverse in False, True:
        zeros = np.zeros(4, int)
        exons = ScoredExons(zeros, *np.transpose(rows), np.full(4, is_reverse), zeros, zeros)
        expected = 2 - len(islands) * (300 + 50) / 1000
        assert count_islands_in_introns(contigs, exons).sum() == pytest.approx(expected)


def test_a_hint_lies_on_the_strand_of_its_splice_sites():
    letters = (
        b"A" * 30 + b"GT" + b"C" * 40 + b"AG" + b"A" * 30 + b"CT" + b"C" * 50 + b"AC" + b"A" * 9
    )
    hints = np.array([[10, 60, 1, 9], [30, 74, 0, 3], [104, 158, 0, 5]])
    layout = lay_out(cut_at_gaps([Record("c", letters, introns=hints)]))
    ends = [layout.dna.bases[[a, a + 1, b - 2, b - 1]].tolist() for a, b, _ in layout.introns]
    assert (ends, layout.introns[:, 2].tolist()) == ([[2, 3, 0, 2]] * 2, [3, 5])


def test_genes_are_judged_against_any_transcript():
    reference = [
        ReferenceGene(0, ((0, 90), (200, 290)), 1),
        ReferenceGene(0, ((30, 90), (200, 290)), 1),
        ReferenceGene(0, ((500, 590),), 1),
    ]
    genes = [gene(((30, 90), (200, 260))), gene(((0, 90),), -1), gene(((200, 290), (500, 590)))]
    assert judge_genes(genes, reference) == (
        [True, False, True],
        [True, False, False],
        [True, False, False, True, True],
    )
    assert count_fusions(genes, reference) == 1


def test_calibration_mends_posteriors_that_are_too_sure():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, 4000).clip(-8, 8)
    truth = 1 / (1 + np.exp(1 - log_odds / 2))
    posteriors = 1 / (1 + np.exp(-log_odds))
    genes = [gene(((k * 999, k * 999 + 600),), 1, p) for k, p in enumerate(posteriors)]
    real = [
        ReferenceGene(0, g.parts, 1) for g, p in zip(genes, truth, strict=True) if rng.random() < p
    ]
    mended = calibrate(genes, fit_calibration([(genes, real)]))
    for confidences in zip(
        *((g.confidence, g.start_confidence, *g.exon_confidences) for g in mended), strict=True
    ):
        assert confidences == pytest.approx(truth, abs=0.04)
