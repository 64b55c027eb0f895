"""`exp` and `log` of vectors, to within a few units in the last place. Numba's own are scalar."""

import math

from .jit import inlined
from .simd import Vector, biased_exponent, fma, if_greater, maximum, shift_exponent, splat

LOG_NEGLIGIBLE = math.log(1e-280)
"""`exp` gives zero below this, which keeps slow denormal numbers out of later products."""

_ROUNDER = 1.5 * 2.0**52  # Adding this leaves a number's integer part in the lowest bits.
_LN2 = math.log(2)
_LN2_HIGH = round(_LN2 * 2**32) / 2**32  # Short enough for its integer multiples to be exact.
_LN2_LOW = -4.2009150726810846e-11
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))


@inlined
def exp(x: Vector) -> Vector:
    """`e**x` for `x` below 700."""
    bounded = maximum(x, LOG_NEGLIGIBLE)
    rounded = fma(bounded, 1 / _LN2, _ROUNDER)
    doublings = rounded - _ROUNDER
    rest = fma(doublings, -_LN2_LOW, fma(doublings, -_LN2_HIGH, bounded))
    square = rest * rest
    even = fma(square, _EXP_SERIES[0], _EXP_SERIES[2])
    odd = fma(square, _EXP_SERIES[1], _EXP_SERIES[3])
    for term in range(4, len(_EXP_SERIES) - 1, 2):  # Two chains, so that neither waits as long.
        even, odd = fma(even, square, _EXP_SERIES[term]), fma(odd, square, _EXP_SERIES[term + 1])
    series = fma(fma(even, rest, odd), rest, 1.0)
    return if_greater(x, LOG_NEGLIGIBLE, shift_exponent(series, rounded), 0.0)


@inlined
def log(x: Vector) -> Vector:
    """The logarithm of zero, or of a finite normal number above it."""
    doublings = biased_exponent(x * math.sqrt(2)) - 1023.0
    near_one = shift_exponent(x, _ROUNDER - doublings)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square = ratio * ratio
    series = splat(_ATANH_SERIES[0])
    for term in range(1, len(_ATANH_SERIES)):
        series = fma(series, square, _ATANH_SERIES[term])
    return if_greater(x, 0.0, fma(doublings, _LN2, series * ratio), -math.inf)
