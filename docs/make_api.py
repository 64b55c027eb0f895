"""Write the API reference from the docstrings: python docs/make_api.py > docs/api.md"""

import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from docstring_parser import DocstringStyle, parse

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

Every public class and function, with its parameters, shapes and results. An argument that ends in
`=` has a default, which `help()` shows. A class lists the methods that it adds to its base class.
Each app's page has its own Python names. `python docs/make_api.py` writes this page."""
OURS = ("hmmcore", "hmmapps", "hmmdata")
PUBLIC = {
    value
    for module in map(importlib.import_module, MODULES)
    for value in map(module.__dict__.get, module.__all__)
    if inspect.isclass(value)
}
TRANSITIONS_HOOKS = "transition_matrix at edges statistics updated from_matrix select_states"


def format_call(name: str, value: Any) -> str:
    if isinstance(value, property | cached_property) or (
        inspect.isclass(value) and issubclass(value, BaseException)
    ):
        return name
    words = []
    for argument in inspect.signature(value).parameters.values():
        stars = {argument.VAR_POSITIONAL: "*", argument.VAR_KEYWORD: "**"}.get(argument.kind, "")
        if argument.name not in ("self", "cls"):
            words.append(stars + argument.name + "=" * (argument.default is not argument.empty))
    return f"{name}({', '.join(words)})"


def format_docstring(value: Any) -> Iterator[str]:
    """The description, and then a list of the parameters, attributes, results and errors."""
    parsed = parse(inspect.cleandoc(value.__doc__), DocstringStyle.GOOGLE)
    yield "\n\n".join(filter(None, [parsed.short_description, parsed.long_description]))
    items = []
    for item in parsed.meta:
        kind, name = item.args[0], item.args[-1]
        title = {"param": f"`{name}`", "attribute": f"`.{name}`", "raises": f"Raises `{name}`"}
        text = f"{name}: {item.description}" if kind not in title and item.args[1:] else None
        text = re.sub(r"\s+", " ", text or item.description or "")
        items.append(f"- {title.get(kind, kind.capitalize())}: {text}")
    if items:
        yield "\n".join(items)


def list_members(cls: type) -> Iterator[tuple[str, Any]]:
    """Its documented methods and properties, and those of base classes that have no entry."""
    inherited = {name for base in cls.__mro__[1:] if base in PUBLIC for name in dir(base)}
    members: dict[str, Any] = {}
    for base in cls.__mro__:
        if base.__module__.startswith(OURS):
            members |= {name: value for name, value in vars(base).items() if name not in members}
    for name, member in members.items():
        value = getattr(member, "__func__", member)
        is_shown = cls.__name__ != "Transitions" or name in TRANSITIONS_HOOKS.split()
        is_code = inspect.isfunction(value) or isinstance(value, property | cached_property)
        if is_shown and is_code and value.__doc__ and name[0] != "_" and name not in inherited:
            yield name, value


def format_module(module: Any) -> Iterator[str]:
    values = {name: getattr(module, name) for name in sorted(module.__all__)}
    values = {k: v for k, v in values.items() if inspect.isclass(v) or inspect.isfunction(v)}
    yield f"## `{module.__name__}`"
    yield ", ".join(f"[`{name}`](#{name.lower()})" for name in values)
    for name, value in values.items():
        yield f"### {name}\n\n`{format_call(name, value)}`"
        yield from format_docstring(value)
        for member, method in list_members(value) if inspect.isclass(value) else ():
            yield f"#### `{format_call(f'{name}.{member}', method)}`"
            yield from format_docstring(method)


def page() -> str:
    modules = map(importlib.import_module, MODULES)
    return "\n\n".join([HEAD, *(block for module in modules for block in format_module(module))])


if __name__ == "__main__":
    print(page())
