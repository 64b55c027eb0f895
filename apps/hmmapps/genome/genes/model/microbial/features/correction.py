"""The features from which a network corrects each candidate's score."""

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import START_CODONS
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import GAP_CODON
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.posteriors import Scored

_MAX_INFORMATIVE_GENES = 500  # Past this, a pool's size would only tell genomes apart.


def compress(values: Array) -> Array:
    """Keep the sign, and take the logarithm of a large size."""
    return np.asarray(np.copysign(np.log1p(np.abs(values)), values))


def describe_candidates(scored: Scored, model: MicrobialModel) -> Array:
    """Return the features of each candidate: shape (features, candidates), as float32."""
    candidates, scores, site_terms = scored
    dna, n_codons = candidates.dna, candidates.n_codons.astype(np.float32)
    sums = candidates.pool_coding, candidates.prior_coding, candidates.peptide_scores
    bodies = scores - site_terms.sum(axis=0)

    def trail(values: Array) -> Array:
        """Return how far each lies behind the best of its ORF."""
        return np.asarray(np.log1p(candidates.reduce_by_orf(np.maximum, values) - values))

    return np.array(
        [
            compress(scores / 4),
            *(values / n_codons for values in sums),
            *(compress(values / 8) for values in sums),
            np.log1p(candidates.n_words),
            candidates.n_words / n_codons,
            np.log1p(candidates.n_short_words * 50 / n_codons),
            np.log(n_codons),
            np.log(n_codons.clip(max=90)),
            np.log1p(candidates.skipped.astype(np.float32) / 10),
            *map(trail, (scores, bodies, candidates.n_words, candidates.peptide_scores)),
            *site_terms,
            (dna.codons[candidates.begins] == START_CODONS[0]) & ~candidates.lacks_start,
            candidates.lacks_start,
            candidates.lacks_stop,
            dna.codons[candidates.begins - 18] == GAP_CODON,
            candidates.gc - dna.gc_content,
            np.full_like(scores, np.log1p(min(model.n_genes, _MAX_INFORMATIVE_GENES))),
        ],
        np.float32,
    )
