"""Imports that wait until they are used, so that a command loads only what it runs.

    with lazy_imports():
        import pandas as pd

        from hmmapps.genome.cpg import evaluation, plot

Each name in the block must be a module. It is imported when one of its attributes is first read.
Editors, mypy and import-linter see ordinary imports.
"""

import builtins
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import SimpleNamespace
from typing import Any


class _LazyModule:
    """Unlike importlib's `LazyLoader`, it is safe on threads and stays out of `sys.modules`."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self.__name), attribute)


@contextmanager
def lazy_imports() -> Iterator[None]:
    """Defer the block's `import module` and `from package import module` statements."""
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
