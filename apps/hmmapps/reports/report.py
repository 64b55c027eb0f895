"""The contract of a report: its data, its figures, and the paper that presents them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hmmapps.metrics import Metrics

if TYPE_CHECKING:
    from hmmapps.io.sources import PathLike
    from hmmapps.reports.paper import Paper
    from hmmdata import Dataset


class Tolerance(NamedTuple):
    """A figure may differ from its record by the larger of the two."""

    absolute: float = 0.0
    relative: float = 0.0


class Peer(NamedTuple):
    """Someone else's method. It is run where it is installed, and never by `--check`."""

    name: str
    measure: Callable[[], Metrics]
    package: str | None = None
    """What it needs, as pip names it."""
    program: str | None = None
    """Or else a program on the PATH that answers `--version`."""


class Report(ABC):
    """A paper whose figures are computed.

    Return one from `Adapter.report`, or register one in the group `hmmsuite.reports`.
    """

    title: str
    data: Sequence["PathLike | Dataset"] = ()
    """All that is read: catalogue names, files, folders or `hmmdata.Dataset`s."""
    peers: Sequence[Peer] = ()
    seeds: Mapping[str, int] = {}
    libraries: Sequence[str] = ()
    """Packages whose versions are recorded, beside the engine's."""
    tolerances: Mapping[str, Tolerance] = {}
    """By patterns such as `*/errors`, over the figures' names. The first that matches counts."""

    @abstractmethod
    def measure(self) -> Metrics:
        """Compute our figures. Those under a name `timings` are recorded and never compared."""

    @abstractmethod
    def headline(self, ours: Metrics) -> str:
        """The result in a sentence of Markdown, for the index and the top of the paper."""

    @abstractmethod
    def write(self, paper: "Paper", ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        """Write the paper from these figures alone. Only a picture's `draw` may read the data.

        A peer that is neither installed nor recorded is not among `peers`.
        """
