"""How kernels are compiled and cached. An app may compile loops of its own in the same way."""

import contextlib
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can go without reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _version(folder: Path) -> str:
    """Numba drops a cached kernel when its own file changes, but not if a file it inlines does."""
    engine = Path(__file__).parent
    if folder.is_relative_to(engine):
        files = set(engine.rglob("*.py"))
    else:
        files = {*folder.glob("*.py"), engine / "simd.py"}
    sources = b"".join(path.read_bytes() for path in sorted(files))
    return hashlib.sha256(sources).hexdigest()[:10]


def _private_temporary_folder() -> Path:
    """Cached kernels are code, so the folder must be this user's alone."""
    folder = Path(tempfile.gettempdir()) / f"hmmsuite-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba sets up its whole compiler, scipy included, before it looks in the cache.

    That is a third of a second which finished code does not need, and a miss still does it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load_overload(signature, context)
        except Exception:
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs only the next run's compiling.
            super().save_overload(signature, result)


def _cached(function: Function, **options: object) -> Function:
    function.__qualname__ += f"_{_version(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(**_OPTIONS | options)(function)
    try:
        compiled._cache = _QuickCache(function)
    except RuntimeError:  # Neither the install nor the home is writable.
        with contextlib.suppress(OSError, RuntimeError):
            folder = str(_private_temporary_folder())
            numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = folder
            compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    return _cached(function)


def brief_kernel(function: Function) -> Function:
    """A `kernel` that ends sooner than a thread could get Python's lock back, and so keeps it."""
    return _cached(function, nogil=False)


def summing_kernel(function: Function) -> Function:
    """A `kernel` whose sums may be reordered, which lets the compiler vectorise them."""
    return _cached(function, fastmath={"reassoc", "contract"})


class _Unoptimised(Compiler):  # type: ignore[misc]
    """Leaves a function to be optimised inside its caller, where the counts of its loops are known.

    Loops that were unrolled before then can no longer be laid out for those counts.
    """

    def __init__(self, typing: Any, target: Any, _: Any, *more: Any) -> None:
        library = target.codegen().create_library("inlined")
        library._optimize_final_module = lambda: None
        super().__init__(typing, target, library, *more)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiled = numba.njit(
        forceinline=True, no_cpython_wrapper=True, pipeline_class=_Unoptimised, **_OPTIONS
    )(function)
    # Numba would compile it anew for each constant that it is given, which takes seconds.
    for_types = compiled.get_call_template
    compiled.get_call_template = lambda given, named: for_types(
        tuple(map(numba.types.unliteral, given)), named
    )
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
