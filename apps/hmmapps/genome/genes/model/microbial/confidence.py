"""The features that calibrate an ORF's posterior against real annotations."""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import GENE_INDEX_BITS, sample_kmers
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.posteriors import Posteriors

N_CONFIDENCE_FEATURES = 11

_MIN_POSTERIOR = 0.003
# A fragment shares this fraction of its k-mers with a gene that is this many times as long.
_FRAGMENT_IDENTITY, _FRAGMENT_RATIO = 0.3, 1.3


def select_orfs(posteriors: Posteriors) -> Array:
    """Return the index of each ORF's best candidate, unless the ORF's posterior is negligible."""
    return np.flatnonzero(posteriors.is_best & (posteriors.orfs > _MIN_POSTERIOR))


def compute_confidence_features(posteriors: Posteriors, chosen: Array) -> Array:
    """Return the inputs of the logistic regression, shape (chosen, N_CONFIDENCE_FEATURES)."""
    genes, probabilities = posteriors.candidates[chosen], posteriors.orfs[chosen].clip(max=1 - 1e-9)
    n_codons = genes.n_codons
    return np.column_stack(
        [
            np.ones(len(chosen)),
            np.arcsinh(np.log(probabilities / (1 - probabilities)) / 5),
            genes.genome_coding / n_codons,
            genes.prior_coding / n_codons,
            np.log(n_codons),
            np.log(n_codons.clip(max=90)),
            posteriors.site_scores[chosen],
            _score_fragments(genes, probabilities > 0.5) * genes.is_complete,
            genes.lacks_start,
            genes.lacks_stop,
            ~genes.is_complete * np.log(n_codons),
        ]
    )


def _score_fragments(genes: Candidates, is_likely: Array) -> Array:
    """Score from 0 to 1 whether each is a fragment of a longer gene, as transposon relics are."""
    n_codons = genes.n_codons
    kmers = np.empty(int(n_codons.sum()) + 1, np.int64)
    kmers = np.sort(kmers[: sample_kmers(genes.dna.codons, genes.begins, genes.ends, kmers)])
    owners = kmers & (1 << GENE_INDEX_BITS) - 1
    firsts = np.diff(kmers >> GENE_INDEX_BITS, prepend=-1) != 0
    longest = np.maximum.reduceat((n_codons * is_likely)[owners], np.flatnonzero(firsts))
    is_copied = longest[firsts.cumsum() - 1] > _FRAGMENT_RATIO * n_codons[owners]
    copied, sampled = (np.bincount(owners, w, len(n_codons)) for w in (is_copied, None))
    return np.asarray((copied / (sampled + 2) / _FRAGMENT_IDENTITY).clip(max=1))
