"""Applications of the engine: the adapter contract, the command line and the built-in apps."""

from hmmapps.adapter import Adapter
from hmmapps.errors import BadInputError
from hmmapps.labelling.adapter import SequenceAdapter
from hmmapps.labelling.labeller import Labeller
from hmmapps.labelling.recording import Labelled, Recording, Segment
from hmmapps.labelling.scoring import score_labels
from hmmapps.messages import say, warn
from hmmapps.metrics import (
    Metrics,
    Table,
    bootstrap_interval,
    calibration,
    precision_recall_f1,
    ratio,
    scores_by_label,
)
from hmmapps.outputs import Writer
from hmmapps.printing import format_metrics
from hmmapps.progress import track
from hmmapps.sheets import read_table
from hmmapps.sources import Source
from hmmapps.user_text import printable

__all__ = [
    "Adapter",
    "BadInputError",
    "Labelled",
    "Labeller",
    "Metrics",
    "Recording",
    "Segment",
    "SequenceAdapter",
    "Source",
    "Table",
    "Writer",
    "bootstrap_interval",
    "calibration",
    "format_metrics",
    "precision_recall_f1",
    "printable",
    "ratio",
    "read_table",
    "say",
    "score_labels",
    "scores_by_label",
    "track",
    "warn",
]
