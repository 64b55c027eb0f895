"""A finder's scores on the test genes, and by cross-validation on the training genes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hmmapps import Metrics, bootstrap_interval
from hmmapps.console.messages import suppress_messages
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.evaluation.spliced import (
    LEVELS,
    count_matches,
    pair_by_record,
    score_structures,
)
from hmmapps.genome.genes.model.spliced.training.fitting import train_spliced
from hmmapps.genome.genes.report.spliced.datasets import CONTIG, Dataset, split_folds

Finder = Callable[[Genome], Annotation]
Pairs = list[tuple[Annotation, Dataset]]

TEST, CROSS_VALIDATION = "test genes", "cross-validation"
FORMS: dict[str, Callable[[Dataset], Dataset]] = {
    CROSS_VALIDATION: lambda dataset: dataset,
    "cross-validation, joined": lambda dataset: dataset.cut(),
    f"cross-validation, {CONTIG // 1000} kb contigs": lambda dataset: dataset.cut(CONTIG),
}


def train_ours(dataset: Dataset) -> Finder:
    """Train our finder, and return the function that runs it."""
    with suppress_messages():
        return partial(adapter.predict, train_spliced(dataset.genome.records, dataset.reference))


def evaluate_finder(learn: Callable[[Dataset], Finder], train: Dataset, test: Dataset) -> Metrics:
    """Score the finder that `learn` trains, on the test set and on each form of the folds."""
    pairs: dict[str, Pairs] = {name: [] for name in (TEST, *FORMS)}
    with suppress_messages():
        pairs[TEST].append((learn(train)(test.genome), test))
        for rest, held in split_folds(train):
            find = learn(rest)
            for name, form in FORMS.items():
                dataset = form(held)
                pairs[name].append((find(dataset.genome), dataset))
    return {
        name: _summarise(scored_pairs, name in (TEST, CROSS_VALIDATION))
        for name, scored_pairs in pairs.items()
    }


def _summarise(pairs: Pairs, has_intervals: bool) -> Metrics:
    """Pool the counts. The bootstrap resamples records, so it needs many independent ones."""
    by_record = np.array(
        [
            count_matches(*record)
            for found, dataset in pairs
            for record in pair_by_record(found, dataset.reference)
        ]
    )
    scores = {}
    for level, (matched, called, known) in zip(LEVELS, by_record.transpose(1, 2, 0), strict=True):
        scores[level] = {
            "recall": matched.sum() / known.sum(),
            "precision": matched.sum() / called.sum(),
            "f1": 2 * matched.sum() / (called + known).sum(),
            "interval": bootstrap_interval(2 * matched, called + known) if has_intervals else None,
        }
    if has_intervals and any(gene.exon_confidences for gene in pairs[0][0].genes):
        whole = score_structures((found, dataset.reference) for found, dataset in pairs)
        scores["calibration"] = whole["exon_calibration"]
    return scores
