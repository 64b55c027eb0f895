"""The baseline: the textbook's HMM for genes without introns, estimated by counting.

One state is for the DNA between genes. Each strand has nine: the three bases of a gene's leftmost
codon, of its inner codons, and of its rightmost. A state emits a base given the two before it.
"""

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.formats.intervals import find_runs
from hmmapps.genome.genes.finder.corpus import Specimen
from hmmcore import HMM, Categorical

_MIN_GENE_LENGTH = 90
INTERGENIC_STATE, N_STATES = 0, 19
FIRST_STATES = {1: 1, -1: 10}  # by strand

Ints = NDArray[np.int64]


def run_textbook_hmm(genome: Specimen) -> Ints:
    """Label each half of the genome with a model that is estimated on the other half's genes."""
    [record] = genome.records
    codes = np.array([max("ACGT".find(chr(letter)), 0) for letter in range(256)])
    bases = codes[np.frombuffer(record.letters, np.uint8)]
    triplets = 16 * np.roll(bases, 2) + 4 * np.roll(bases, 1) + bases
    rows, genes = genome.genes[:, 1:], []
    halves = [(0, len(bases) // 2), (len(bases) // 2, len(bases))]
    for (left, right), (begin, stop) in zip(halves[::-1], halves, strict=True):
        inside = rows[(left <= rows[:, 0]) & (rows[:, 1] <= right)]
        model = _estimate_hmm(triplets[left:right], inside - np.array([left, left, 0]))
        path = np.asarray(model.viterbi(triplets[begin:stop]).states)
        for start, end in find_runs(path != INTERGENIC_STATE).tolist():
            if end - start >= _MIN_GENE_LENGTH and end < len(path):
                genes.append((0, begin + start, begin + end, 1 if path[start] == 1 else -1))
    return np.array(genes, np.int64).reshape(-1, 4)


def _estimate_hmm(triplets: Ints, genes: Ints) -> HMM:
    emissions, transitions = np.zeros((N_STATES, 64)), np.zeros((N_STATES, N_STATES))
    is_intergenic = np.ones(len(triplets), bool)
    for start, end, strand in genes.tolist():
        is_intergenic[start:end] = False
        if (end - start) % 3 == 0 and end - start >= _MIN_GENE_LENGTH:
            offsets = np.r_[0:3, np.tile([3, 4, 5], (end - start) // 3 - 2), 6:9]
            states = FIRST_STATES[strand] + offsets
            np.add.at(emissions, (states, triplets[start:end]), 1)
            np.add.at(
                transitions, (np.r_[INTERGENIC_STATE, states], np.r_[states, INTERGENIC_STATE]), 1
            )
    emissions[INTERGENIC_STATE] = np.bincount(triplets[is_intergenic], minlength=64) + 1
    transitions[INTERGENIC_STATE, INTERGENIC_STATE] = is_intergenic.sum()
    transitions[~transitions.any(axis=1), INTERGENIC_STATE] = 1  # a strand without genes

    # A triplet's probability is that of its last base given the two before, divided among the 16
    # contexts. A spare symbol takes the probability of the contexts that a state never emits.
    by_context = emissions.reshape(N_STATES, 16, 4)
    probabilities = (by_context / by_context.sum(axis=2, keepdims=True).clip(min=1)).reshape(
        -1, 64
    ) / 16
    table = np.column_stack([probabilities, (1 - probabilities.sum(axis=1)).clip(min=0)])
    start = np.eye(N_STATES)[INTERGENIC_STATE]
    return HMM(start, transitions / transitions.sum(axis=1, keepdims=True), Categorical(table))
