"""Write the API reference from the docstrings: python docs/make_api.py > docs/api.md"""

import importlib
import inspect
from collections.abc import Iterator
from typing import Any

MODULES = [
    "hmmcore",
    "hmmcore.testing",
    "hmmapps",
    "hmmapps.reports",
    "hmmapps.diagrams",
    "hmmapps.testing",
    "hmmdata",
]
HEAD = """# API reference

Every public class and function, with the first sentence of its docstring; `help()` has the rest.
Each app's page has its own Python names. `python docs/make_api.py` writes this page."""


def call(name: str, value: Any) -> str:
    """The arguments by name, with a `=` after each that has a default."""
    if inspect.isclass(value) and issubclass(value, BaseException):
        return name
    words = []
    for argument in inspect.signature(value).parameters.values():
        stars = {argument.VAR_POSITIONAL: "*", argument.VAR_KEYWORD: "**"}.get(argument.kind, "")
        if argument.name != "self":
            words.append(stars + argument.name + "=" * (argument.default is not argument.empty))
    return f"{name}({', '.join(words)})"


def summary(value: Any) -> str:
    paragraph = " ".join((value.__doc__ or "").split("\n\n")[0].split())
    is_made_up = paragraph.startswith(f"{getattr(value, '__name__', '')}(")
    return "" if is_made_up else paragraph.split(". ")[0].rstrip(".").replace("|", "\\|")


def rows(module: Any) -> Iterator[str]:
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if not inspect.isclass(value) and not inspect.isfunction(value):
            continue
        yield f"| `{call(name, value)}` | {summary(value)} |"
        for member, method in vars(value).items() if name in ("HMM", "Adapter") else ():
            if inspect.isfunction(method) and not member.startswith("_") and method.__doc__:
                yield f"| `{call(f'{name}.{member}', method)}` | {summary(method)} |"


def page() -> str:
    tables = (
        "\n".join(
            [f"## `{name}`\n\n| Name | Purpose |\n|---|---|", *rows(importlib.import_module(name))]
        )
        for name in MODULES
    )
    return "\n\n".join([HEAD, *tables])


if __name__ == "__main__":
    print(page())
