import numba
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore.kernels.elementary import exp, log
from hmmcore.kernels.simd import LANES, load, store


def apply(function, x):
    @numba.njit
    def loop(x, out):
        for slot in range(len(x) // LANES):
            store(out, slot, function(load(x, slot)))

    out = np.empty_like(x)
    loop(x, out)
    return out


def test_exp_is_accurate_and_drops_only_what_is_negligible():
    x = np.concatenate([[-np.inf, -1e300, -645, 0], np.linspace(-644, 699, 99_996)])
    found = apply(exp, x)
    assert_array_equal(found[:4], [0, 0, 0, 1])
    # No worse than a few units in the last place, and one rounding of the argument.
    assert (np.abs(found[4:] / np.exp(x[4:]) - 1) <= 9e-16 + 1.3e-16 * np.abs(x[4:])).all()


def test_log_is_accurate():
    x = np.concatenate([[0, 1], np.geomspace(1e-300, 1e300, 49_998), np.linspace(0.5, 2, 50_000)])
    found = apply(log, x)
    assert_array_equal(found[:2], [-np.inf, 0])
    assert_allclose(found[2:], np.log(x[2:]), rtol=7e-16)
