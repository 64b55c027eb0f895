"""The kernels that fused ones call, each through a table of addresses, its first argument.

Calling a kernel by name would compile a copy of it into each caller, and for each number of states.
The types are those in which the general code calls it, so that the two share its machine code.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types

from hmmcore.arrays import Ints
from hmmcore.kernels import densities, numba_hooks
from hmmcore.kernels.decoding import likelihood, paths, posterior
from hmmcore.kernels.simd import element_address, intrinsic
from hmmcore.kernels.sweep import layout, recursion
from hmmcore.kernels.sweep.step import SweepTask

Callee = Callable[..., Any]

_INT, _FLOAT, _BOOL, _NONE = types.int64, types.float64, types.boolean, types.none
_INTS, _BYTES, _POINTERS = _INT[::1], types.uint8[::1], types.int32[::1]
_VECTOR, _TABLE, _CUBE = (types.Array(_FLOAT, ndim, "C") for ndim in (1, 2, 3))
_READ_VECTOR, _READ_TABLE = (kind.copy(readonly=True) for kind in (_VECTOR, _TABLE))
_EDGES = types.Tuple([_INTS, _INTS, _VECTOR])
_SOURCE = types.Tuple([_TABLE, _READ_TABLE, _READ_TABLE, _READ_VECTOR])
_TASK = types.NamedTuple(
    [
        *(_BOOL, _EDGES, _FLOAT, _VECTOR, _VECTOR, _VECTOR, _BYTES, _SOURCE, _INT),
        *(types.UniTuple(_INT, 2), *[_VECTOR] * 5, _POINTERS),
    ],
    SweepTask,
)

_declared: dict[Callee, tuple[Any, Any]] = {}


def _declare(kernel: Any, result: Any, *arguments: Any) -> Callee:
    index, signature = len(_declared), result(*arguments)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        entry = element_address(
            context, builder, _INTS, values[0], context.get_constant(_INT, index)
        )
        given = [builder.extract_value(values[1], k) for k in range(len(arguments))]
        return numba_hooks.call_address(context, builder, signature, builder.load(entry), given)

    @intrinsic
    def call(typing: Any, addresses: Any, *given: Any) -> Any:
        pairs = zip(given, arguments, strict=True)
        if all(typing.can_convert(*pair) is not None for pair in pairs):
            return result(_INTS, types.StarArgTuple.from_types(arguments)), generate
        return None

    _declared[call] = (kernel, signature)
    return call


fold = _declare(layout.fold, _NONE, _READ_TABLE, _TABLE)
mark_cuts = _declare(layout.mark_cuts, _NONE, _INTS, _INT, _INT, _BOOL, _BYTES)
weigh_steps = _declare(layout.weigh_steps, _NONE, _INTS, _READ_VECTOR, *[_INT] * 4, _VECTOR)
look_up = _declare(densities.look_up, _NONE, _READ_TABLE, _READ_VECTOR, _TABLE)
sweep = _declare(recursion.sweep, _BOOL, _INT, _TASK, _VECTOR, _NONE)
sweep_small = _declare(recursion.sweep_small, _BOOL, _INT, _TASK)
score_steps = _declare(
    likelihood.score_steps, _FLOAT, _INT, *[_VECTOR] * 2, *[_INT] * 3, *[_VECTOR] * 2
)
trace_back = _declare(paths.trace_back, _NONE, _POINTERS, _NONE, *[_INT] * 3, _POINTERS)
smooth_states = _declare(
    posterior.smooth_states, _BOOL, _INT, _INT, *[_VECTOR] * 4, _BYTES, _VECTOR, _TABLE, _VECTOR
)
count_transitions = _declare(
    posterior.count_transitions, _NONE, _INT, _EDGES, *[_VECTOR] * 3, _INT, _VECTOR
)
count_starts = _declare(posterior.count_starts, _NONE, _TABLE, _BYTES, _VECTOR)
add_moments = _declare(densities.add_moments, _NONE, *[_READ_TABLE] * 3, _VECTOR, _TABLE, _CUBE)
add_symbol_counts = _declare(densities.add_symbol_counts, _NONE, _READ_VECTOR, _READ_TABLE, _TABLE)


@cache
def locate(n: int, *needed: Callee) -> Ints | None:
    """Compile or load these kernels, for `n` states, and return this process's table for them.

    A caller must list every one that it will reach. Returns None if numba gives no addresses.
    """
    addresses = np.zeros(len(_declared), np.int64)
    for index, (callee, (kernel, signature)) in enumerate(_declared.items()):
        if callee in needed:
            # The sweep's `Constant`s select its code, and take no room in a call.
            sizes = (n, 0) if callee is sweep_small else ()
            constants = (types.Tuple([types.Tuple([])] * size) for size in sizes)
            whole = signature.return_type(*signature.args, *constants)
            addresses[index] = numba_hooks.find_address(kernel, whole)
    return addresses if np.count_nonzero(addresses) == len(set(needed)) else None
