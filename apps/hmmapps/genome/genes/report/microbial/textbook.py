"""The baseline: the textbook's HMM for genes without introns, estimated by counting.

One state is for the DNA between genes. Each strand has nine: the three bases of a gene's leftmost
codon, of its inner codons, and of its rightmost. A state emits a base given the two before it.
"""

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.formats.intervals import runs
from hmmapps.genome.genes.formats.gene import Annotation, Gene
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.formats.known import Known, as_rows
from hmmcore import HMM, Categorical

SHORTEST_GENE = 90
BETWEEN, N_STATES = 0, 19
FIRST_STATES = {1: 1, -1: 10}  # by strand

Ints = NDArray[np.int64]


def textbook(genome: Genome, known: list[Known], code: int) -> Annotation:
    """Each half of the genome is labelled by a model that is counted on the other half's genes."""
    [record] = genome.records
    codes = np.array([max("ACGT".find(chr(letter)), 0) for letter in range(256)])
    bases = codes[np.frombuffer(record.letters, np.uint8)]
    triplets = 16 * np.roll(bases, 2) + 4 * np.roll(bases, 1) + bases
    rows, genes = as_rows(known)[:, 1:], []
    halves = [(0, len(bases) // 2), (len(bases) // 2, len(bases))]
    for (left, right), (begin, stop) in zip(halves[::-1], halves, strict=True):
        inside = rows[(left <= rows[:, 0]) & (rows[:, 1] <= right)]
        model = _counted(triplets[left:right], inside - np.array([left, left, 0]))
        path = np.asarray(model.viterbi(triplets[begin:stop]).states)
        for start, end in runs(path != BETWEEN).tolist():
            if end - start >= SHORTEST_GENE and end < len(path):
                parts, strand = ((begin + start, begin + end),), 1 if path[start] == 1 else -1
                genes.append(Gene("", record, parts, strand, False, False, 1.0, 1.0, code))
    return Annotation(genome, code, genes)


def _counted(triplets: Ints, genes: Ints) -> HMM:
    emitted, moves = np.zeros((N_STATES, 64)), np.zeros((N_STATES, N_STATES))
    is_between = np.ones(len(triplets), bool)
    for start, end, strand in genes.tolist():
        is_between[start:end] = False
        if (end - start) % 3 == 0 and end - start >= SHORTEST_GENE:
            places = np.r_[0:3, np.tile([3, 4, 5], (end - start) // 3 - 2), 6:9]
            states = FIRST_STATES[strand] + places
            np.add.at(emitted, (states, triplets[start:end]), 1)
            np.add.at(moves, (np.r_[BETWEEN, states], np.r_[states, BETWEEN]), 1)
    emitted[BETWEEN] = np.bincount(triplets[is_between], minlength=64) + 1
    moves[BETWEEN, BETWEEN] = is_between.sum()
    moves[~moves.any(axis=1), BETWEEN] = 1  # a strand without genes

    # A triplet's chance is its last base's, over the 16 contexts. A spare symbol takes the share
    # of the contexts that a state never has.
    by_context = emitted.reshape(N_STATES, 16, 4)
    chances = (by_context / by_context.sum(axis=2, keepdims=True).clip(min=1)).reshape(-1, 64) / 16
    table = np.column_stack([chances, (1 - chances.sum(axis=1)).clip(min=0)])
    start = np.eye(N_STATES)[BETWEEN]
    return HMM(start, moves / moves.sum(axis=1, keepdims=True), Categorical(table))
