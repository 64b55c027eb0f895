"""Every use of numba's undocumented internals.

Each hook improves on something that works without it. Where a release of numba has renamed or
removed one, the plain `numba.njit` is left in place, which costs only speed.
"""

import operator
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

import numba

from hmmcore.kernels.caching.entries import Entries
from hmmcore.kernels.caching.processors import list_usable_levels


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
_DUMPS = _find("numba.core.serialize", "dumps")


class _ChecksummedFiles:
    """Puts `Entries` in the place of numba's index and data files."""

    def __init__(self, original: Any) -> None:
        stem = Path(original._index_path).with_suffix("")
        entries = Entries(stem, original._dump, original._source_stamp)
        self._original, self.load, self.save = original, entries.load, entries.save

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _Prebuilt:
    """A kernel's code for whole classes of processor, kept beside its source.

    Numba's cache is of no use in an image: it is not read unless it can be written to, and it
    serves one model of processor.
    """

    is_building = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = source = Path(function.__code__.co_filename)
        name = f"{source.stem}.{function.__qualname__}-prebuilt.{sys.implementation.cache_tag}"
        self._entries = Entries(source.parent / "__pycache__" / name, _DUMPS)

    def load(self, signature: object, context: Any) -> Any:
        if not self._source.is_file():  # Typed code has no folder whose files could be trusted.
            return None
        triple, cpu, features = context.codegen().magic_tuple()
        for level in [cpu] if self.is_building else list_usable_levels(features):
            if code := self._entries.load((signature, triple, level)):
                return _find("numba.core.compiler", "CompileResult")._rebuild(context, *code)
        return None

    def save(self, signature: object, result: Any) -> None:
        triple, cpu, _ = result.codegen.magic_tuple()
        self._entries.save((signature, triple, cpu), result._reduce())


class _TolerantCache:
    """Wraps a kernel's cache so that it loads sooner, and so that any failure is only a miss."""

    wait_for_entry: Callable[[str, Any], bool] | None = None

    def __init__(self, original: Any, function: Callable[..., Any]) -> None:
        self._original, self._prebuilt = original, _Prebuilt(function)
        self._name = f"{function.__module__}.{function.__name__}"
        with suppress(AttributeError, TypeError):
            original._cache_file = _ChecksummedFiles(original._cache_file)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def load_overload(self, *args: Any, **kwargs: Any) -> Any:
        found = None if _Prebuilt.is_building else self._load_cached(*args, **kwargs)
        with suppress(Exception):
            found = found or self._prebuilt.load(*args, **kwargs)
        with suppress(Exception):
            wait = _TolerantCache.wait_for_entry
            if not found and wait and wait(self._name, args[0]):
                return self._load_cached(*args, **kwargs)
        return found

    def _load_cached(self, *args: Any, **kwargs: Any) -> Any:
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
        if _Prebuilt.is_building:
            self._prebuilt.save(*args, **kwargs)
            return
        with suppress(Exception):  # A full disk costs only the next run's compiling.
            self._original.save_overload(*args, **kwargs)


def _keep_for_linking(library: Any, *_: object, **__: object) -> None:
    """Set a copy of the functions aside for their callers, and make no machine code of them."""
    with suppress(AttributeError):
        link = library._get_module_for_linking
        was_finalized, library._finalized = library._finalized, True
        copy, library._finalized = link(), was_finalized
        for function in (
            library._final_module.functions if copy is not library._final_module else ()
        ):
            if not function.is_declaration:
                function.linkage = "available_externally"


_SCALARS = numba.types.Number, numba.types.Boolean
_OPERATOR_TYPES: dict[tuple[object, ...], object] = {}


@contextmanager
def _remember_operator_types() -> Iterator[None]:
    """Type an operator on numbers once, where numba tries all its rules again at every use."""
    owner = _find("numba.core.types", "BaseFunction")
    original = getattr(owner, "get_call_type", None)
    if original is None or original.__module__ == __name__:  # A caller is being compiled.
        yield
        return

    def get_call_type(function: Any, context: Any, kinds: Any, *args: Any, **kwargs: Any) -> Any:
        module = getattr(getattr(function, "typing_key", None), "__module__", None)
        is_scalar = all(isinstance(kind, _SCALARS) for kind in kinds)
        if module != operator.add.__module__ or not is_scalar:
            return original(function, context, kinds, *args, **kwargs)
        key = (function, context, *kinds)
        if key not in _OPERATOR_TYPES:
            _OPERATOR_TYPES[key] = original(function, context, kinds, *args, **kwargs)
        return _OPERATOR_TYPES[key]

    owner.get_call_type = get_call_type
    try:
        yield
    finally:
        owner.get_call_type = original


def _list_idle_passes(code: CodeType) -> set[str]:
    """Name the passes that would walk through a kernel and find nothing to improve."""
    idle = {"NopythonRewrites"}  # It fuses expressions that allocate arrays.
    if not any(isinstance(constant, CodeType) for constant in code.co_consts):
        idle.add("InlineClosureLikes")
    return idle


def _make_compiler_options() -> tuple[dict[str, type], dict[str, type]]:
    """Return the options that choose the compilers of kernels and of inlined functions."""
    base = _find("numba.core.compiler", "Compiler")
    if base is None:
        return {}, {}

    class KernelCompiler(base):  # type: ignore[misc, valid-type]
        def compile_extra(self, *args: Any, **kwargs: Any) -> Any:
            with _remember_operator_types():
                return super().compile_extra(*args, **kwargs)

        def define_pipelines(self) -> Any:
            pipelines = super().define_pipelines()
            with suppress(AttributeError, TypeError, ValueError):
                idle = _list_idle_passes(self.state.func_id.code)
                for each in pipelines:
                    each.passes = [step for step in each.passes if step[0].__name__ not in idle]
            return pipelines

    class DeferringCompiler(KernelCompiler):
        """Leaves a function to be optimised inside its caller.

        There the counts of its loops are known. Loops that were unrolled before then can no longer
        be laid out for those counts.
        """

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            with suppress(AttributeError, TypeError):
                library = self.state.targetctx.codegen().create_library("inlined")
                library._optimize_final_module = partial(_keep_for_linking, library)
                self.state.library = library

    return {"pipeline_class": KernelCompiler}, {"pipeline_class": DeferringCompiler}


_KERNEL_COMPILER, _INLINE_COMPILER = _make_compiler_options()


def compile_kernel(function: Callable[..., Any], cache: bool, **options: object) -> Any:
    """Apply `numba.njit`, which raises `RuntimeError` if it has no folder for the `cache`."""
    compiled = numba.njit(cache=cache, **_KERNEL_OPTIONS, **_KERNEL_COMPILER, **options)(function)
    with suppress(AttributeError):
        compiled._cache = _TolerantCache(compiled._cache, function)
    return compiled


def wait_before_compiling(wait: Callable[[str, Any], bool]) -> None:
    """Call `wait` with the full name and the argument types of each kernel that the cache lacks.

    It returns whether it waited for another process to compile that, so that a second look may pay.
    """
    _TolerantCache.wait_for_entry = wait


def start_prebuilding() -> None:
    """From now on, keep what is compiled as prebuilt code for the class in `NUMBA_CPU_NAME`."""
    _Prebuilt.is_building = True


def compile_inlined(function: Callable[..., Any], integer: Any = None, **options: object) -> Any:
    """Apply `numba.njit` to a function that only compiled code calls, and have it inlined.

    If the type `integer` is given, it stands for every integer argument's own.
    """
    compiled = numba.njit(**_INLINE_OPTIONS, **_INLINE_COMPILER, **options)(function)

    def generalise(kind: Any) -> Any:
        is_replaced = integer and isinstance(kind, numba.types.Integer | numba.types.Boolean)
        return integer if is_replaced else numba.types.unliteral(kind)

    with suppress(AttributeError):
        # Numba would compile it again for each constant that it is given, which takes seconds.
        get_template = compiled.get_call_template
        compiled.get_call_template = lambda types, *args, **kwargs: get_template(
            tuple(map(generalise, types)), *args, **kwargs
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


def find_address(kernel: Any, signature: Any) -> int:
    """Compile a kernel, and return the address for `call_address`; 0 if that is not possible."""
    with suppress(AttributeError):
        if _find("numba.core.callconv", "CPUCallConv.call_function"):
            kernel.compile(signature.args)
            found = kernel.overloads[signature.args]
            assert found.signature.return_type == signature.return_type
            return int(found.library.get_pointer_to_function(found.fndesc.llvm_func_name))
    return 0


def call_address(context: Any, builder: Any, signature: Any, address: Any, values: Any) -> Any:
    """Emit a call of the kernel at `address`, which must raise no exception."""
    result, kinds = signature.return_type, signature.args
    pointer = context.call_conv.get_function_type(result, kinds).as_pointer()
    callee = builder.inttoptr(address, pointer)
    return context.call_conv.call_function(builder, callee, result, kinds, values)[1]
