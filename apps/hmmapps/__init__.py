"""Applications of the engine: the adapter contract, the command line and the built-in apps."""

from hmmapps.adapter import Adapter
from hmmapps.errors import BadInputError
from hmmapps.messages import say, track, warn
from hmmapps.metrics import Metrics, format_metrics, precision_recall_f1, ratio
from hmmapps.outputs import Writer
from hmmapps.sources import Source

__all__ = [
    "Adapter",
    "BadInputError",
    "Metrics",
    "Source",
    "Writer",
    "format_metrics",
    "precision_recall_f1",
    "ratio",
    "say",
    "track",
    "warn",
]
