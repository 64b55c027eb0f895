"""Deferred imports, so that a command loads only the libraries that it uses."""

import builtins
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import SimpleNamespace
from typing import Any


class _LazyModule:
    """A stand-in that imports the module when an attribute is read.

    Unlike importlib's `LazyLoader`, it is thread-safe and stays out of `sys.modules`.
    """

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self.__name), attribute)

    def __reduce__(self) -> tuple[Any, ...]:
        # An adapter that is defined in a script goes to a cluster together with its globals.
        return _LazyModule, (self.__name,)


@contextmanager
def lazy_imports() -> Iterator[None]:
    """Defer the imports in a `with` block until they are used, to keep `hmm --help` fast.

        with lazy_imports():
            import pandas as pd

            from my_app import plot, training

    Each imported name must be a module, and is imported when one of its attributes is first read.
    Editors, mypy and import-linter see ordinary imports.

    Raises:
        ImportError: For a relative import, or `import a.b`. Write `from a import b`.
    """
    block_globals, usual_import = sys._getframe(2).f_globals, builtins.__import__

    def lazy_import(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        if globals is not block_globals:  # another thread's import
            return usual_import(name, globals, locals, fromlist, level)
        if level or ("." in name and not fromlist):
            raise ImportError(f"in lazy_imports, write `from package import module` for {name}")
        if not fromlist:
            return _LazyModule(name)
        return SimpleNamespace(**{each: _LazyModule(f"{name}.{each}") for each in fromlist})

    builtins.__import__ = lazy_import
    try:
        yield
    finally:
        builtins.__import__ = usual_import
        block_globals = {}  # in case another thread puts `lazy_import` back
