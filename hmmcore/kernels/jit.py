"""How kernels are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can go without reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba drops a cached kernel when its own file changes, but not when a file it inlines does.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:10]


def _cached(function: Function, **options: object) -> Function:
    function.__qualname__ += f"_{_VERSION}"
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    return _cached(function)


def summing_kernel(function: Function) -> Function:
    """A `kernel` whose sums may be reordered, which lets the compiler vectorise them."""
    return _cached(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def on_compile(callback: Callable[[], object]) -> None:
    """Call `callback` once, if and when a kernel is not in the cache and has to be compiled."""
    waiting = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())


unsigned: Callable[[int], int] = numba.uint64
"""Marks an index as not negative, which spares numba's test for counting from the end."""
