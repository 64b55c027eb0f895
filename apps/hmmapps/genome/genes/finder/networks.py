"""Fit the finder's two networks, on inputs like those that users bring."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.finder.corpus import Specimen, cut_pieces, draw_spans, mix
from hmmapps.genome.genes.finder.descent import Batch, differentiate_logistic, fit_network
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import apply_model, correct_scores
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.features.confidence import describe_orfs, select_orfs
from hmmapps.genome.genes.model.microbial.features.correction import describe_candidates
from hmmapps.genome.genes.model.microbial.finder import prepare_pool
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.pooling.pools import assign_records
from hmmapps.genome.genes.model.microbial.posteriors import Scored
from hmmapps.genome.genes.model.microbial.scores.lengths import score_distances
from hmmapps.genome.genes.model.microbial.training import self_train
from hmmapps.genome.genes.model.network import Network
from hmmcore import Segments

# The shortest piece, the longest, and the bases that each genome gives.
_MIXTURES = [(300, 50_000, 500_000), (90, 700, 300_000)]
_LONE_PIECES = [(300, 10_000, 40_000), (10_000, 100_000, 60_000)]
# Annotations err, so they are taken as evidence of this strength and not as the truth.
_ORF_LOG_ODDS, _START_TRUST = 4.0, 1.3
_CORRECTION_WIDTHS, _CORRECTION_EPOCHS, _CORRECTION_BATCH = (32, 16), 6, 2500
_CONFIDENCE_WIDTHS, _CONFIDENCE_EPOCHS, _CONFIDENCE_BATCH = (64, 32), 12, 512


class Example(NamedTuple):
    """One pool after self-training, with its annotated genes as rows."""

    model: MicrobialModel
    scored: Scored
    genes: Array


def collect_examples(specimens: list[Specimen], prior: PriorModel) -> list[Example]:
    """Self-train on the specimens: whole, as mixed contigs, as mixed reads, and piece by piece."""
    rng, examples = np.random.default_rng(0), []
    for specimen in _list_inputs(specimens, rng):
        assignment = assign_records(specimen.records, prior)
        codes, _ = assignment.choose_codes()
        for members in assignment.list_pools(codes):
            records, code = [specimen.records[k] for k in members], int(codes[members[0]])
            shortlist, domain = prepare_pool(records, code, assignment.domains[members], prior)
            model = self_train(shortlist, code, prior, domain)
            genes = specimen.genes[np.isin(specimen.genes[:, 0], members)]
            genes[:, 0] = members.searchsorted(genes[:, 0])
            examples.append(Example(model, apply_model(model, shortlist), genes))
    return examples


def fit_correction(examples: list[Example]) -> Network:
    """Maximise the conditional likelihood of the annotations, as in a conditional random field."""
    batches = [batch for example in examples for batch in _cut_trellis(example)]
    return fit_network(batches, _CORRECTION_WIDTHS, _CORRECTION_EPOCHS)


def fit_confidence(examples: list[Example], correction: Network) -> Network:
    """Maximise the likelihood of which ORFs are annotated."""
    columns, labels = [], []
    for model, uncorrected, genes in examples:
        scored, posteriors = correct_scores(uncorrected, model, correction)
        chosen = select_orfs(posteriors)
        orfs = scored.candidates[chosen]
        is_original = ~orfs.dna.is_duplicate(orfs.begins, orfs.ends)
        columns.append(describe_orfs(scored, posteriors, chosen, model)[:, is_original])
        labels.append(_is_annotated(orfs, genes)[is_original])
    features, truth = np.concatenate(columns, axis=1), np.concatenate(labels)
    order = np.random.default_rng(0).permutation(len(truth))
    batches = [
        Batch(features[:, rows], partial(differentiate_logistic, truth[rows]))
        for rows in np.array_split(order, len(order) // _CONFIDENCE_BATCH + 1)
    ]
    return fit_network(batches, _CONFIDENCE_WIDTHS, _CONFIDENCE_EPOCHS)


def _list_inputs(specimens: list[Specimen], rng: np.random.Generator) -> Iterator[Specimen]:
    yield from specimens
    for sizes in _MIXTURES:
        yield mix([cut_pieces(each, draw_spans(each, *sizes, rng)) for each in specimens], rng)
    for each in specimens:
        if each.kind == "genomes":
            for sizes in _LONE_PIECES:
                yield from (cut_pieces(each, row[None]) for row in draw_spans(each, *sizes, rng))


def _is_annotated(candidates: Candidates, genes: Array) -> Array:
    """Whether each candidate's ORF is a gene."""
    return np.isin(candidates.ends, candidates.dna.locate_genes(genes)[1])


def _cut_trellis(example: Example) -> Iterator[Batch]:
    """Yield runs of neighbouring ORFs."""
    model, scored, genes = example
    candidates, features = scored.candidates, describe_candidates(scored, model)
    is_gene, is_exact = _is_annotated(candidates, genes), candidates.is_among(genes)
    # Some annotations' starts are mere guesses. The less they agree with ours, the less they count.
    is_best = candidates.is_best(scored.scores) & is_gene & ~candidates.lacks_start
    agreed, disputed = np.sum(is_best & is_exact) + 9, np.sum(is_best & ~is_exact) + 1
    start_log_odds = _START_TRUST * max(np.log(agreed / disputed), 0)
    evidence = np.where(is_gene, _ORF_LOG_ODDS + start_log_odds * (is_exact - 0.5), -_ORF_LOG_ODDS)

    dna, gap_scores = candidates.dna, score_distances(model.distances)
    order = np.argsort(dna.to_forward(candidates.ends - 3, candidates.ends)[0], kind="stable")
    order = order[~dna.is_duplicate(candidates.begins, candidates.ends)[order]]
    for rows in np.array_split(order, len(order) // _CORRECTION_BATCH + 1):
        if len(rows):
            trellis = candidates[rows].build_trellis(gap_scores)
            differentiate = partial(
                _differentiate_paths, trellis, scored.scores[rows], evidence[rows]
            )
            yield Batch(features[:, rows], differentiate)


def _differentiate_paths(
    trellis: Segments, scores: Array, evidence: Array, corrections: Array
) -> Array:
    """The gradient is the posterior given the annotation, less the posterior without it."""
    given, free = (
        trellis.posterior(scores + corrections + each).segments for each in (evidence, 0)
    )
    return given - free
