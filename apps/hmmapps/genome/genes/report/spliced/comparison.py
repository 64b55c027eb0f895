"""A finder's scores on the test genes, and by cross-validation on the training genes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hmmapps import Metrics, bootstrap_interval
from hmmapps.console.messages import hushed
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.evaluation.spliced import LEVELS, by_record, counts, score_structures
from hmmapps.genome.genes.formats.gene import Annotation
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.model.spliced.training import trained
from hmmapps.genome.genes.report.spliced.cases import CONTIG, Case, folds

Finder = Callable[[Genome], Annotation]
Pairs = list[tuple[Annotation, Case]]

TEST, FOLDED = "test genes", "cross-validation"
FORMS: dict[str, Callable[[Case], Case]] = {
    FOLDED: lambda case: case,
    "cross-validation, joined": lambda case: case.cut(),
    f"cross-validation, {CONTIG // 1000} kb contigs": lambda case: case.cut(CONTIG),
}


def ours(case: Case) -> Finder:
    with hushed():
        return partial(adapter.predict, trained(case.genome.records, case.known))


def compared(learn: Callable[[Case], Finder], train: Case, test: Case) -> Metrics:
    pairs: dict[str, Pairs] = {name: [] for name in (TEST, *FORMS)}
    with hushed():
        pairs[TEST].append((learn(train)(test.genome), test))
        for rest, held in folds(train):
            find = learn(rest)
            for name, form in FORMS.items():
                case = form(held)
                pairs[name].append((find(case.genome), case))
    return {name: _scores(own, name in (TEST, FOLDED)) for name, own in pairs.items()}


def _scores(pairs: Pairs, has_intervals: bool) -> Metrics:
    """The bootstrap draws records, so it needs many that are independent."""
    each = np.array(
        [counts(*record) for found, case in pairs for record in by_record(found, case.known)]
    )
    scores = {}
    for level, (matched, called, known) in zip(LEVELS, each.transpose(1, 2, 0), strict=True):
        scores[level] = {
            "recall": matched.sum() / known.sum(),
            "precision": matched.sum() / called.sum(),
            "f1": 2 * matched.sum() / (called + known).sum(),
            "interval": bootstrap_interval(2 * matched, called + known) if has_intervals else None,
        }
    if has_intervals and any(gene.exon_confidences for gene in pairs[0][0].genes):
        whole = score_structures((found, case.known) for found, case in pairs)
        scores["calibration"] = whole["exon_calibration"]
    return scores
