"""Scores labelled tables against their column of true labels."""

from collections.abc import Iterable

from hmmapps import Labelled, Metrics, warn
from hmmapps.sequence.evaluation import score_model
from hmmapps.table.data.labelled_table import LabelledTable
from hmmapps.table.model.table_model import TableModel


def score_tables(model: TableModel, tables: Iterable[LabelledTable]) -> Metrics:
    results: list[Labelled] = []
    log_likelihood = 0.0
    for table in tables:
        if table.truth is None:
            name = table.sheet.name
            warn(f"{name}: to score the labels, name the true ones' column with --labels")
        results += table.split_sequences()
        log_likelihood += model.smoothed.hmm.log_likelihood(**table.steps.arguments)
    return score_model(model.labeller, results, log_likelihood)
