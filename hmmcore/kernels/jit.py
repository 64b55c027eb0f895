"""The decorators that compile and cache kernels. An app may use them for loops of its own."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

from hmmcore.kernels import numba_hooks

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_ENGINE = Path(__file__).parent


def _hash_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:10]


@cache
def _hash_sources(folder: Path) -> str:
    """Hash the files that a kernel in `folder` may inline.

    Numba drops a cached kernel when its own file changes, but not when one of those does.
    """
    if folder == _ENGINE:
        return _hash_files(_ENGINE.rglob("*.py"))
    if folder.is_relative_to(_ENGINE):
        return _hash_sources(_ENGINE)
    return _hash_files([*folder.glob("*.py"), _ENGINE / "simd.py"])


def _list_folders(function: Callable[..., Any], seen: set[str]) -> set[Path]:
    """Return the folders of a function and of the compiled ones that its module may call."""
    seen.add(function.__code__.co_filename)
    folders = {Path(function.__code__.co_filename).parent}
    for value in list(function.__globals__.values()):
        if is_jitted(value) and value.py_func.__code__.co_filename not in seen:
            folders |= _list_folders(value.py_func, seen)
    return folders


def _make_private_folder() -> Path:
    """Return a temporary folder that is this user's alone, since cached kernels are code."""
    if not hasattr(os, "getuid"):
        raise PermissionError("this system cannot tell who owns a temporary folder")
    folder = Path(tempfile.gettempdir()) / f"hmmsuite-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return folder


def _compile_cached(function: Function, **overrides: object) -> Function:
    hashes = set(map(_hash_sources, _list_folders(function, set())))
    function.__qualname__ += f"_{sum(int(each, 16) for each in hashes):x}"
    options = _OPTIONS | overrides
    with suppress(RuntimeError):
        return cast(Function, numba_hooks.compile_kernel(function, True, **options))
    with suppress(OSError, RuntimeError):  # Neither the install nor the home is writable.
        numba_hooks.set_cache_folder(_make_private_folder())
        return cast(Function, numba_hooks.compile_kernel(function, True, **options))
    return cast(Function, numba_hooks.compile_kernel(function, False, **options))


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call, and cache the code on disk.

    A kernel releases the GIL, cannot allocate arrays and checks no index, so pass it checked
    arrays and buffers for its results.

    Args:
        function: A function of numbers, arrays and tuples of them, in numba's nopython subset.

    Returns:
        The compiled function, which Python and other kernels can call.
    """
    return _compile_cached(function)


def brief_kernel(function: Function) -> Function:
    """Compile a `kernel` that keeps the GIL, since it ends sooner than it could get that back."""
    return _compile_cached(function, nogil=False)


def summing_kernel(function: Function) -> Function:
    """Compile a `kernel` whose sums may be reordered, which lets the compiler vectorise them."""
    return _compile_cached(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """Compile a helper function into each kernel that calls it.

    Args:
        function: A function under the same rules as a `kernel`.

    Returns:
        The compiled function. Only kernels and other inlined functions may call it.
    """
    return cast(Function, numba_hooks.compile_inlined(function, **_OPTIONS))


def inlined_int64(function: Function) -> Function:
    """Compile an `inlined` function once for all types of integer, by passing each as an int64.

    The function must give the same result without that conversion, which only saves compiling.
    """
    return cast(Function, numba_hooks.compile_inlined(function, numba.int64, **_OPTIONS))


def uncompiled(function: Function) -> Function:
    """Return the Python of an `inlined` function, for Python to call."""
    return getattr(function, "py_func", function)


def on_compile(callback: Callable[[], object]) -> None:
    """Call `callback` once, if and when a kernel is not in the cache and has to be compiled.

    Args:
        callback: A function without arguments, such as one that tells the user about the wait.
    """
    waiting = [callback]

    def call_once() -> None:
        if waiting:
            waiting.pop()()

    numba_hooks.listen_for_compiling(call_once)


unsigned: Callable[[int], int] = numba.uint64
"""Marks an index as not negative, which spares numba's test for counting from the end."""
