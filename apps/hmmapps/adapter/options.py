"""An adapter's options are the keyword-only parameters of its hooks."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T")
Hook = Callable[..., Any]


def options_of(hooks: Iterable[Hook]) -> dict[str, inspect.Parameter]:
    """The hooks' options by name, with their annotations evaluated."""
    return {
        parameter.name: parameter.replace(annotation=_evaluated(parameter.annotation, hook))
        for hook in hooks
        for parameter in _keyword_only(hook)
    }


def check_options(hooks: Iterable[Hook], given: Iterable[str]) -> None:
    known = _names(hooks)
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; the options are {sorted(known)}")


def options_for(hooks: Iterable[Hook], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that any of the hooks declares."""
    names = _names(hooks)
    return {name: value for name, value in given.items() if name in names}


def with_options(hook: Callable[..., T], given: Mapping[str, Any]) -> Callable[..., T]:
    return partial(hook, **options_for([hook], given))


def _names(hooks: Iterable[Hook]) -> set[str]:
    return {parameter.name for hook in hooks for parameter in _keyword_only(hook)}


def _keyword_only(hook: Hook) -> list[inspect.Parameter]:
    parameters = inspect.signature(hook).parameters.values()
    return [parameter for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def _evaluated(annotation: Any, hook: Hook) -> Any:
    # One at a time, since the hook's other annotations may name types imported only for checking.
    holder = SimpleNamespace(__annotations__={"option": annotation})
    namespace = inspect.unwrap(hook).__globals__
    return get_type_hints(holder, namespace, include_extras=True)["option"]
