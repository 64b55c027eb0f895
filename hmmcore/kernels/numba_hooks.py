"""Every use of numba's undocumented internals.

Each hook improves on something that works without it. Where a release of numba has renamed or
removed one, the plain `numba.njit` is left in place, which costs only speed.
"""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import numba


def _find(module: str, name: str) -> Any:
    """Return an attribute of one of numba's modules, or None if this release lacks it."""
    try:
        return reduce(getattr, name.split("."), import_module(module))
    except (ImportError, AttributeError):
        return None


def _keep_supported(**options: bool) -> dict[str, bool]:
    """Drop the options that this release does not know, since it would refuse to compile."""
    known = _find("numba.core.cpu", "CPUTargetOptions")
    return {name: value for name, value in options.items() if hasattr(known, name)}


# Kernels allocate nothing, so they can go without reference counting (numba's runtime, NRT).
_KERNEL_OPTIONS = _keep_supported(_nrt=False, no_cfunc_wrapper=True)
_INLINE_OPTIONS = _KERNEL_OPTIONS | _keep_supported(forceinline=True, no_cpython_wrapper=True)


class _ChecksummedFiles:
    """Stores each compiled signature of a kernel in one file, with a checksum.

    Numba's own store numbers its files in a shared index, so two processes that compile at once
    can leave one's code under the other's signature, and it fails on a damaged file. Here the
    signature gives the file's name, and a damaged or stale file is a miss that gets overwritten.
    """

    def __init__(self, original: Any) -> None:
        self._original, self._dumps = original, original._dump
        self._stem = Path(original._index_path).with_suffix("")
        self._source_checksum = zlib.crc32(repr(original._source_stamp).encode())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def load(self, key: object) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        payload = memoryview(content)[4:]
        if not payload or content[:4] != self._checksum(payload):
            return None
        stored_key, code = pickle.loads(payload)
        return code if stored_key == key else None

    def save(self, key: object, code: object) -> None:
        path, payload = self._path(key), self._dumps((key, code))
        temporary = path.with_suffix(f".{os.urandom(4).hex()}.tmp")
        try:
            temporary.write_bytes(self._checksum(payload) + payload)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        digest = sha256(repr((numba.__version__, key)).encode()).hexdigest()
        return Path(f"{self._stem}.{digest[:12]}.nbc")

    def _checksum(self, payload: bytes | memoryview) -> bytes:
        return zlib.crc32(payload, self._source_checksum).to_bytes(4)


class _TolerantCache:
    """Wraps a kernel's cache so that it loads sooner, and so that any failure is only a miss."""

    def __init__(self, original: Any) -> None:
        self._original = original
        with suppress(AttributeError, TypeError):
            original._cache_file = _ChecksummedFiles(original._cache_file)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def load_overload(self, *args: Any, **kwargs: Any) -> Any:
        # The public method first sets up the whole compiler, scipy included. That takes a third
        # of a second, and compiled code needs it only if it uses numba's runtime.
        if "_nrt" in _KERNEL_OPTIONS:
            with suppress(Exception):
                return self._original._load_overload(*args, **kwargs)
        with suppress(Exception):
            return self._original.load_overload(*args, **kwargs)
        with suppress(Exception):
            self._original.flush()  # Numba cannot save beside an index that it cannot read.
        return None

    def save_overload(self, *args: Any, **kwargs: Any) -> None:
        with suppress(Exception):  # A full disk costs only the next run's compiling.
            self._original.save_overload(*args, **kwargs)


def _make_deferring_compiler() -> type | None:
    """Return a compiler that leaves a function to be optimised inside its caller.

    There the counts of its loops are known. Loops that were unrolled before then can no longer
    be laid out for those counts.
    """
    base = _find("numba.core.compiler", "Compiler")
    if base is None:
        return None

    class DeferringCompiler(base):  # type: ignore[misc, valid-type]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            with suppress(AttributeError, TypeError):
                library = self.state.targetctx.codegen().create_library("inlined")
                library._optimize_final_module = lambda *_, **__: None
                self.state.library = library

    return DeferringCompiler


_DEFERRING_COMPILER = _make_deferring_compiler()


def compile_kernel(function: Callable[..., Any], cache: bool, **options: object) -> Any:
    """Apply `numba.njit`, which raises `RuntimeError` if it has no folder for the `cache`."""
    compiled = numba.njit(cache=cache, **_KERNEL_OPTIONS, **options)(function)
    if cache:
        with suppress(AttributeError):
            compiled._cache = _TolerantCache(compiled._cache)
    return compiled


def compile_inlined(function: Callable[..., Any], **options: object) -> Any:
    """Apply `numba.njit` to a function that only compiled code calls, and have it inlined."""
    if _DEFERRING_COMPILER is not None:
        options["pipeline_class"] = _DEFERRING_COMPILER
    compiled = numba.njit(**_INLINE_OPTIONS, **options)(function)
    with suppress(AttributeError):
        # Numba would compile it again for each constant that it is given, which takes seconds.
        get_template, unliteral = compiled.get_call_template, numba.types.unliteral
        compiled.get_call_template = lambda types, *args, **kwargs: get_template(
            tuple(map(unliteral, types)), *args, **kwargs
        )
    return compiled


def set_cache_folder(folder: Path) -> None:
    """Cache kernels in `folder`, in this process and in those that it starts."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    with suppress(AttributeError):
        numba.config.CACHE_DIR = str(folder)  # Numba has already read the variable.


def listen_for_compiling(callback: Callable[[], None]) -> None:
    """Call `callback` whenever numba starts to compile a function."""
    base, register = (_find("numba.core.event", name) for name in ("Listener", "register"))
    if base is None or register is None:
        return

    class Listener(base):  # type: ignore[misc, valid-type]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    with suppress(TypeError, ValueError):
        register("numba:compile", Listener())


def is_jit_disabled() -> bool:
    """Whether `NUMBA_DISABLE_JIT` has `numba.njit` return functions uncompiled."""
    return bool(_find("numba", "config.DISABLE_JIT"))
