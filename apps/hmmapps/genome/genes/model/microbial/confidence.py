"""From a frame's posterior to how often annotations hold such a frame to be a gene."""

import numpy as np

from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.kernels.orfs import NUMBER_BITS, Array, sample_words
from hmmapps.genome.genes.model.microbial.parsing import Parse

N_EVIDENCE = 11

_WORTH_JUDGING = 0.003
_LONGER, _MUCH_SHARED = 1.3, 0.3


def worth_judging(parse: Parse) -> Array:
    return np.flatnonzero(parse.is_best & (parse.frames > _WORTH_JUDGING))


def evidence(parse: Parse, chosen: Array) -> Array:
    """A row for each of the `chosen` candidates, for a logistic regression."""
    genes, posteriors = parse.candidates[chosen], parse.frames[chosen].clip(max=1 - 1e-9)
    n_codons = genes.n_codons
    return np.column_stack(
        [
            np.ones(len(chosen)),
            np.arcsinh(np.log(posteriors / (1 - posteriors)) / 5),
            genes.own / n_codons,
            genes.typical / n_codons,
            np.log(n_codons),
            np.log(n_codons.clip(max=90)),
            parse.site_scores[chosen],
            _copied_share(genes, posteriors > 0.5) * genes.is_whole,
            genes.lacks_start,
            genes.lacks_stop,
            ~genes.is_whole * np.log(n_codons),
        ]
    )


def _copied_share(genes: Candidates, is_likely: Array) -> Array:
    """How far each is a piece of a longer gene, as the remains of transposons and repeats are."""
    n_codons = genes.n_codons
    words = np.empty(int(n_codons.sum()) + 1, np.int64)
    words = np.sort(words[: sample_words(genes.dna.codons, genes.begins, genes.ends, words)])
    owners, firsts = words & (1 << NUMBER_BITS) - 1, np.diff(words >> NUMBER_BITS, prepend=-1) != 0
    longest = np.maximum.reduceat((n_codons * is_likely)[owners], np.flatnonzero(firsts))
    is_copied = longest[firsts.cumsum() - 1] > _LONGER * n_codons[owners]
    copied, sampled = (np.bincount(owners, w, len(n_codons)) for w in (is_copied, None))
    return np.asarray((copied / (sampled + 2) / _MUCH_SHARED).clip(max=1))
