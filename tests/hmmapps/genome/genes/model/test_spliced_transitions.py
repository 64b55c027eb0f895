"""Which introns are allowed, and the distribution of their lengths."""

from itertools import product

import numpy as np
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id

from hmmapps.genome.genes.model.spliced.scores import lengths, transitions


@pytest.mark.parametrize("code", unambiguous_dna_by_id)
def test_an_intron_is_allowed_unless_it_splits_a_stop(code):
    usual, stops = (
        lengths.fit_intron_lengths(np.arange(50, 90)),
        unambiguous_dna_by_id[code].stop_codons,
    )
    rows, _, kinds = transitions.build_transitions(usual, usual, code)
    reverse = 1 + len(kinds.can_join)
    for codon, phase, other in product(product(range(4), repeat=3), range(3), range(3)):
        bases, at = np.array([3, 3, *codon, 0, 0]), np.array([2 + phase])
        [donor] = kinds.classify_donors(bases, at, np.array([phase]))
        [acceptor] = kinds.classify_acceptors(bases, at, np.array([other]))
        is_stop = phase > 0 and "".join("ACGT"[base] for base in codon) in stops
        both = rows[[1 + donor, reverse + acceptor], [1 + acceptor, reverse + donor], 70]
        assert np.isfinite(both).tolist() == [phase == other and not is_stop] * 2


@pytest.mark.parametrize("lengths_seen", [[60] * 5, [5000, 90_000], range(20, 2000, 7)])
def test_length_probabilities_sum_to_one(lengths_seen):
    fitted = lengths.fit_intergenic_lengths(np.array(lengths_seen))
    far = np.exp(-np.outer(np.arange(10**6), lengths.TAIL_RATES)) @ fitted.tails
    assert fitted.near.sum() + far.sum() == pytest.approx(1)
    assert fitted.survival().near[100] == pytest.approx(fitted.near[100:].sum() + far.sum())
