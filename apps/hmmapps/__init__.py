"""Applications of the engine: the adapter contract, the command line and the built-in apps."""

from hmmapps.adapter.verbs import Adapter
from hmmapps.console.messages import say, warn
from hmmapps.console.printing import format_metrics
from hmmapps.console.progress import track
from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer
from hmmapps.io.sources import Source
from hmmapps.io.tables import read_table
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import (
    Metrics,
    Table,
    bootstrap_interval,
    calibration,
    precision_recall_f1,
    ratio,
    scores_by_label,
)
from hmmapps.sequence.app import SequenceAdapter
from hmmapps.sequence.evaluation import score_labels
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Labelled, Recording, Segment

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
    "lazy_imports",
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
