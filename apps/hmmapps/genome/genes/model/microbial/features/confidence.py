"""The features from which a network tells whether an ORF is a gene: its own and its neighbours'."""

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.codons import GENE_INDEX_BITS, sample_kmers
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.features.correction import compress, describe_candidates
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.posteriors import Posteriors, Scored
from hmmapps.genome.genes.model.microbial.scores.coding import count_codons
from hmmapps.genome.genes.model.microbial.scores.proteins import tabulate_letters

_MIN_POSTERIOR = 0.005
# A fragment shares this fraction of its k-mers with a gene that is this many times as long.
_FRAGMENT_IDENTITY, _FRAGMENT_RATIO = 0.3, 1.3
_FAR = 2000  # bases


def select_orfs(posteriors: Posteriors) -> Array:
    """Return the index of each ORF's best candidate, unless the ORF's posterior is negligible."""
    return np.flatnonzero(posteriors.is_best & (posteriors.orfs > _MIN_POSTERIOR))


def describe_orfs(
    scored: Scored, posteriors: Posteriors, chosen: Array, model: MicrobialModel
) -> Array:
    """Return the features of the chosen candidates: shape (features, chosen), as float32."""
    genes, probabilities = scored.candidates[chosen], posteriors.orfs[chosen].clip(max=1 - 1e-7)
    best = Scored(genes, scored.scores[chosen], scored.site_terms[:, chosen])
    is_likely = probabilities > 0.5
    return np.array(
        [
            compress(np.log(probabilities / (1 - probabilities))),
            probabilities,
            posteriors.starts[chosen] / probabilities,
            *describe_candidates(best, model),
            *_measure_composition(genes, model.code),
            *_score_copies(genes, is_likely) * genes.is_complete,
            *_describe_neighbours(best, is_likely),
        ],
        np.float32,
    )


def _measure_composition(genes: Candidates, code: int) -> list[Array]:
    """Return the fractions of basic and of acidic residues. Ribosomal proteins are very basic."""
    charges = tabulate_letters(code, ("KR", "DE"))
    return [
        count_codons(genes.dna, genes.begins, genes.ends, charges == charge) / genes.n_codons
        for charge in (1, 2)
    ]


def _describe_neighbours(orfs: Scored, is_likely: Array) -> list[Array]:
    """Describe the likely genes upstream and downstream of each ORF.

    Genes lie close together and in operons, and the parts of a broken gene lie side by side.
    """
    genes, sites = orfs.candidates, orfs.site_terms.sum(axis=0)
    lefts, rights, is_reverse = genes.dna.to_forward(genes.begins, genes.ends)
    records, middles = genes.dna.find_sequence(lefts), lefts + rights
    likely = np.flatnonzero(is_likely)
    likely = likely[np.argsort(middles[likely], kind="stable")]
    padded = np.concatenate([[-1], likely, [-1]])
    on_left = padded[middles[likely].searchsorted(middles, "left")]
    on_right = padded[middles[likely].searchsorted(middles, "right") + 1]

    features = []
    for is_on_left in ~is_reverse, is_reverse:
        others = np.where(is_on_left, on_left, on_right)
        exists = (others >= 0) & (records[others] == records)
        distances = np.where(is_on_left, lefts - rights[others], lefts[others] - rights)
        is_in_tandem = is_reverse[others] == is_reverse
        features += [
            exists * values
            for values in (
                1,
                compress(distances.clip(max=_FAR) / 10),
                is_in_tandem,
                is_in_tandem & np.isin(distances, (-1, -4)),
                is_in_tandem & (distances % 3 == 0),
                np.log(genes.n_codons[others] / 200),
                sites[others],
                (genes.pool_coding / genes.n_codons)[others],
                np.sqrt(genes.n_words / genes.n_codons)[others],
            )
        ]
    return features


def _score_copies(genes: Candidates, is_likely: Array) -> Array:
    """Score from 0 to 1 whether each is a fragment of a longer gene, and whether it is repeated.

    Transposons leave both kinds behind. The shape is (2, genes).
    """
    n_codons = genes.n_codons
    kmers = np.empty(int(n_codons.sum()) + 1, np.int64)
    kmers = np.sort(kmers[: sample_kmers(genes.dna.codons, genes.begins, genes.ends, kmers)])
    owners = kmers & (1 << GENE_INDEX_BITS) - 1
    firsts = np.flatnonzero(np.diff(kmers >> GENE_INDEX_BITS, prepend=-1))
    sizes = np.diff(firsts, append=len(kmers))
    longest = np.maximum.reduceat((n_codons * is_likely)[owners], firsts).repeat(sizes)
    is_part, is_repeated = longest > _FRAGMENT_RATIO * n_codons[owners], sizes.repeat(sizes) > 2
    *copied, sampled = (np.bincount(owners, w, len(n_codons)) for w in (is_part, is_repeated, None))
    return np.asarray((copied / (sampled + 2) / _FRAGMENT_IDENTITY).clip(max=1))
