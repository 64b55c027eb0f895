"""`exp` and `log` of vectors, accurate to rounding. Numba's own are scalar."""

import math

from hmmcore.kernels.jit import inlined
from hmmcore.kernels.simd import Vector, biased_exponent, fma, if_greater, shift_exponent, splat

LOG_NEGLIGIBLE = math.log(1e-280)
"""`exp` gives zero below this, which keeps slow denormal numbers out of later products."""

_ROUNDER = 1.5 * 2.0**52  # Adding this leaves a number's integer part in the lowest bits.
_LN2 = math.log(2)
# Taylor's series for 2**r, economised by Chebyshev's polynomials for r within a half of zero.
_POWER_SERIES = (
    7.072586214560618e-09,
    1.0205905949661043e-07,
    1.3215442586429446e-06,
    1.5252672922171308e-05,
    0.00015403530441738847,
    0.001333355820079878,
    0.009618129107606887,
    0.05550410866465165,
    0.24022650695910097,
    0.6931471805599462,
    1.0,
)
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))


@inlined
def exp(x: Vector) -> Vector:
    """`e**x` for `x` below 700, as 2**k * 2**r, where x / ln 2 = k + r and k is an integer.

    As for any `e**x`, a rounding error in `x` is magnified `|x|` times.
    """
    exponent = x * (1 / _LN2)
    rounded = exponent + _ROUNDER
    fraction = exponent - (rounded - _ROUNDER)
    series = fma(fraction, _POWER_SERIES[0], _POWER_SERIES[1])
    for term in range(2, len(_POWER_SERIES)):
        series = fma(series, fraction, _POWER_SERIES[term])
    return if_greater(x, LOG_NEGLIGIBLE, shift_exponent(series, rounded), 0.0)


@inlined
def log(x: Vector) -> Vector:
    """`ln x` for zero or a finite normal `x`, as k ln 2 + 2 atanh((m - 1) / (m + 1)).

    Here x = m * 2**k, with m between sqrt(1/2) and sqrt(2).
    """
    exponent = biased_exponent(x * math.sqrt(2)) - 1023.0
    mantissa = shift_exponent(x, _ROUNDER - exponent)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = splat(_ATANH_SERIES[0])
    for term in range(1, len(_ATANH_SERIES)):
        series = fma(series, square, _ATANH_SERIES[term])
    return if_greater(x, 0.0, fma(exponent, _LN2, series * ratio), -math.inf)
