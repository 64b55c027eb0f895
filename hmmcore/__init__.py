"""A fast, exact engine for hidden Markov models."""

from .atomic import atomic_write
from .constraints import Rules
from .emissions.base import Emissions
from .emissions.categorical import Categorical
from .emissions.gaussian import Gaussian
from .emissions.mixture import GaussianMixture
from .emissions.poisson import Poisson
from .emissions.student_t import StudentT
from .errors import ImpossibleSequenceError, InputError, ModelFileError, ObservationError
from .kernels.jit import inlined, kernel, on_compile
from .lattice import Lattice, Posterior, SecondOrder
from .learning.fitting import fit, fit_supervised
from .learning.prior import Prior
from .logistic import Logistic
from .model import HMM
from .online import OnlineFilter
from .results import Decoded, Fit, Forecast, Sample
from .segments import SegmentPosterior, Segments
from .sequences import Sequences
from .storage import archive_kind, load, read_archive, write_archive
from .threads import get_threads, set_threads

__all__ = [
    "HMM",
    "Categorical",
    "Decoded",
    "Emissions",
    "Fit",
    "Forecast",
    "Gaussian",
    "GaussianMixture",
    "ImpossibleSequenceError",
    "InputError",
    "Lattice",
    "Logistic",
    "ModelFileError",
    "ObservationError",
    "OnlineFilter",
    "Poisson",
    "Posterior",
    "Prior",
    "Rules",
    "Sample",
    "SecondOrder",
    "SegmentPosterior",
    "Segments",
    "Sequences",
    "StudentT",
    "archive_kind",
    "atomic_write",
    "fit",
    "fit_supervised",
    "get_threads",
    "inlined",
    "kernel",
    "load",
    "on_compile",
    "read_archive",
    "set_threads",
    "write_archive",
]
