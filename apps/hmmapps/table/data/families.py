"""The emission families by the names that users give them, and the values that each takes."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import hmmcore
from hmmapps import BadInputError
from hmmcore.arrays import Bools, Floats

ZERO_INFLATED = "zero-inflated-"
MAX_NUMBER = 1e100
_FULL_TURN = math.ceil(math.tau * 100) / 100


class Support(NamedTuple):
    """The values that a family takes, and what to say of another."""

    contains: Callable[[Floats], Bools]
    objection: str


REALS = Support(lambda x: np.abs(x) <= MAX_NUMBER, "is too large")
COUNTS = Support(lambda x: (x >= 0) & (x < 2**53) & (x % 1 == 0), "is not a count")
MARKS = Support(lambda x: (x == 0) | (x == 1), "is neither 0 nor 1")
POSITIVES = Support(lambda x: (x > 0) & (x <= MAX_NUMBER), "is not above zero, or is too large")
FRACTIONS = Support(lambda x: (x > 0) & (x < 1), "is not between 0 and 1")
ANGLES = Support(lambda x: np.abs(x) <= _FULL_TURN, "is not an angle in radians")


def limit_counts(trials: int) -> Support:
    return Support(lambda x: COUNTS.contains(x) & (x <= trials), f"is not a count up to {trials}")


class Family(NamedTuple):
    """A family's class in the engine, and the class whose means follow covariates, if any."""

    plain: type[hmmcore.Emissions]
    support: Support
    regression: type[hmmcore.Emissions] | None = None

    def get_class(self, has_inputs: bool) -> type[hmmcore.Emissions]:
        return (has_inputs and self.regression) or self.plain

    def is_kind_of(self, emissions: hmmcore.Emissions) -> bool:
        return isinstance(emissions, (self.plain, self.regression or self.plain))

    def inflate(self) -> "Family":
        contains, objection = self.support
        inflated: Any = hmmcore.ZeroInflated.of
        support = Support(lambda x: contains(x) | (x == 0), objection)
        return Family(inflated(self.plain), support, self.regression and inflated(self.regression))


FAMILIES = {
    "gaussian": Family(hmmcore.Gaussian, REALS, hmmcore.Regression),
    "student-t": Family(hmmcore.StudentT, REALS),
    "skewed-student-t": Family(hmmcore.SkewedStudentT, REALS),
    "gamma": Family(hmmcore.Gamma, POSITIVES),
    "log-normal": Family(hmmcore.LogNormal, POSITIVES),
    "beta": Family(hmmcore.Beta, FRACTIONS),
    "von-mises": Family(hmmcore.VonMises, ANGLES),
    "poisson": Family(hmmcore.Poisson, COUNTS, hmmcore.PoissonRegression),
    "negative-binomial": Family(
        hmmcore.NegativeBinomial, COUNTS, hmmcore.NegativeBinomialRegression
    ),
    "binomial": Family(hmmcore.Binomial, COUNTS),
    "multinomial": Family(hmmcore.Multinomial, COUNTS),
    "bernoulli": Family(hmmcore.Bernoulli, MARKS),
    "categorical": Family(hmmcore.Categorical, COUNTS),
}
_INFLATABLE = ("gamma", "log-normal", "beta", "poisson", "negative-binomial", "binomial")
FAMILIES |= {ZERO_INFLATED + name: FAMILIES[name].inflate() for name in _INFLATABLE}

_ALIASES = {
    "gaussian": ("normal", "numeric"),
    "student-t": ("t", "student"),
    "skewed-student-t": ("skewt", "skewedt"),
    "log-normal": ("lnorm",),
    "von-mises": ("vm",),
    "poisson": ("p", "pois", "counts"),
    "negative-binomial": ("nb", "negbin", "nbinom"),
}


def find_family(text: str) -> str:
    """Return the family's own name, whatever the case, hyphens and spaces of `text`."""
    spellings = {_fold(name): name for name in FAMILIES}
    spellings |= {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
    inner = re.sub("^(zeroinflated(of)?|zi)", "", folded := _fold(text))
    name = ZERO_INFLATED * (inner != folded) + spellings.get(inner, "?")
    if name not in FAMILIES:
        plain = ", ".join(name for name in FAMILIES if not name.startswith(ZERO_INFLATED))
        inflated = f"{ZERO_INFLATED} may come before {', '.join(_INFLATABLE)}"
        raise BadInputError(f"there is no family {text!r}; there are {plain}; and {inflated}")
    return name


def _fold(text: str) -> str:
    return re.sub("[^a-z]", "", text.casefold())
