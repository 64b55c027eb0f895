"""Calling `sweep_small` by its address, so that the caller is compiled once for every size."""

from functools import cache
from typing import Any

from numba import types

from hmmcore.kernels import numba_hooks
from hmmcore.kernels.simd import intrinsic
from hmmcore.kernels.sweep.recursion import constant, sweep_small
from hmmcore.kernels.sweep.step import SweepTask

_FLOATS, _INTS = types.float64[::1], types.int64[::1]
_GAUSSIANS = [types.Array(types.float64, ndim, "C", readonly=True) for ndim in (2, 2, 1)]
_TASK = types.NamedTuple(
    [
        *(types.boolean, types.Tuple([_INTS, _INTS, _FLOATS]), types.float64, *[_FLOATS] * 3),
        *(types.uint8[::1], types.Tuple([types.float64[:, ::1], *_GAUSSIANS]), types.int64),
        *(types.UniTuple(types.int64, 2), *[_FLOATS] * 5, types.int32[::1]),
    ],
    SweepTask,
)


@cache
def locate_sweep(n: int) -> int:
    """Return this process's address of the sweep for `n` states, or 0 if numba cannot give it."""
    sizes = (types.Tuple([types.Tuple([])] * len(constant(count))) for count in (n, 0))
    return numba_hooks.find_address(sweep_small, (types.int64, _TASK, *sizes))


@intrinsic
def call_sweep(typing: Any, address: Any, arithmetic: Any, task: Any) -> Any:
    """Run the sweep at `address`. Its other arguments are `constant`s, which take no space."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = types.boolean(types.int64, _TASK)
        return numba_hooks.call_address(context, builder, callee, values[0], values[1:])

    return types.boolean(types.int64, types.int64, _TASK), generate
