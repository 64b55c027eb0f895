"""A fast, exact engine for hidden Markov models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .atomic import atomic_write
from .cluster import on_cluster
from .constraints import Rules
from .emissions.additive import Additive
from .emissions.base import Emissions
from .emissions.categorical import Categorical
from .emissions.gaussian import Gaussian
from .emissions.mixture import GaussianMixture
from .emissions.poisson import Poisson
from .emissions.regression import Autoregressive, Regression
from .emissions.student_t import StudentT
from .emissions.switching_mean import SwitchingMean
from .errors import (
    ClusterError,
    ImpossibleSequenceError,
    InputError,
    ModelFileError,
    ObservationError,
)
from .kernels.jit import inlined, kernel, on_compile, unsigned
from .lattice import Lattice, Posterior, SecondOrder
from .learning.climb import on_update
from .learning.fitting import fit, fit_supervised
from .learning.prior import Prior
from .model import HMM
from .online import OnlineFilter
from .results import Decoded, Fit, Forecast, Sample
from .segments import SegmentPosterior, Segments
from .sequences import Sequences
from .spans import Spans
from .storage import archive_kind, load, read_archive, write_archive
from .threads import get_threads, set_threads
from .transitions.durations import Durations, SmoothDurations
from .transitions.factorial import Factorial
from .transitions.higher_order import HigherOrder
from .transitions.logistic import Logistic

# These load on first use, so that no command pays for them at start-up.
_LATER = {
    ".alignment": ("align",),
    ".bayes": ("Belief", "fit_gibbs", "fit_infinite", "fit_variational"),
    ".diagnostics": ("diagnose", "residuals"),
    ".factorial.fitting": ("fit_factorial",),
    ".factorial.model": ("FactorialHMM",),
    ".learning.stepwise": ("OnlineLearner", "fit_online"),
    ".profile": ("Profile",),
    ".selection": ("select",),
}

if TYPE_CHECKING:
    from .alignment import align
    from .bayes import Belief, fit_gibbs, fit_infinite, fit_variational
    from .diagnostics import diagnose, residuals
    from .factorial.fitting import fit_factorial
    from .factorial.model import FactorialHMM
    from .learning.stepwise import OnlineLearner, fit_online
    from .profile import Profile
    from .selection import select
else:

    def __getattr__(name: str) -> Any:
        for module, names in _LATER.items():
            if name in names:
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "HMM",
    "Additive",
    "Autoregressive",
    "Belief",
    "Categorical",
    "ClusterError",
    "Decoded",
    "Durations",
    "Emissions",
    "Factorial",
    "FactorialHMM",
    "Fit",
    "Forecast",
    "Gaussian",
    "GaussianMixture",
    "HigherOrder",
    "ImpossibleSequenceError",
    "InputError",
    "Lattice",
    "Logistic",
    "ModelFileError",
    "ObservationError",
    "OnlineFilter",
    "OnlineLearner",
    "Poisson",
    "Posterior",
    "Prior",
    "Profile",
    "Regression",
    "Rules",
    "Sample",
    "SecondOrder",
    "SegmentPosterior",
    "Segments",
    "Sequences",
    "SmoothDurations",
    "Spans",
    "StudentT",
    "SwitchingMean",
    "align",
    "archive_kind",
    "atomic_write",
    "diagnose",
    "fit",
    "fit_factorial",
    "fit_gibbs",
    "fit_infinite",
    "fit_online",
    "fit_supervised",
    "fit_variational",
    "get_threads",
    "inlined",
    "kernel",
    "load",
    "on_cluster",
    "on_compile",
    "on_update",
    "read_archive",
    "residuals",
    "select",
    "set_threads",
    "unsigned",
    "write_archive",
]
