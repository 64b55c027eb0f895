"""Plots a labelled table's features over its labels, and the scores of `evaluate`."""

import pandas as pd
from matplotlib.figure import Figure

from hmmapps.sequence.plot import draw_label_scores, draw_labelled
from hmmapps.table.data.labelled_table import LabelledTable

__all__ = ["draw_label_scores", "draw_table"]


def draw_table(figure: Figure, table: LabelledTable) -> None:
    """Draw the sequences end to end, with the names of the features and of their categories."""
    rows, columns = table.order.rows, table.columns
    frame = pd.DataFrame(table.observations[rows], columns=columns.features)
    for name, values in zip(columns.categorical, table.categories, strict=True):
        frame[name] = frame[name].map(dict(enumerate(values)))
    draw_labelled(figure, table.to_labelled(rows, frame))
