"""An adapter's options are the keyword-only parameters of its hooks."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, get_type_hints

T = TypeVar("T")
Hook = Callable[..., Any]
Help = str | Mapping[str, str]
"""A help text, or one for each verb that it applies to."""

VERB_HOOKS = {
    "label": ("read", "convert", "default_model", "predict", "writers", "side_outputs", "draw"),
    "train": ("read", "convert", "fit"),
    "evaluate": ("read", "convert", "default_model", "score"),
}


def get_hooks(adapter: object, verb: str) -> list[Hook]:
    """Return the hooks whose options a verb takes."""
    return [getattr(adapter, name) for name in VERB_HOOKS[verb]]


def get_help(texts: Help | None, verb: str) -> str | None:
    return texts.get(verb) if isinstance(texts, Mapping) else texts


def get_options(hooks: Iterable[Hook]) -> dict[str, inspect.Parameter]:
    """Return the hooks' options by name, with their annotations evaluated."""
    return {
        parameter.name: parameter.replace(
            annotation=_evaluate_annotation(parameter.annotation, hook)
        )
        for hook in hooks
        for parameter in _get_keyword_only(hook)
    }


def check_options(hooks: Iterable[Hook], given: Iterable[str]) -> None:
    known = _get_option_names(hooks)
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; the options are {sorted(known)}")


def select_options(hooks: Iterable[Hook], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the given options that any of the hooks declares."""
    names = _get_option_names(hooks)
    return {name: value for name, value in given.items() if name in names}


def bind_options(hook: Callable[..., T], given: Mapping[str, Any]) -> Callable[..., T]:
    """Return the hook with its own options filled in from `given`."""
    return partial(hook, **select_options([hook], given))


def _get_option_names(hooks: Iterable[Hook]) -> set[str]:
    return {parameter.name for hook in hooks for parameter in _get_keyword_only(hook)}


def _get_keyword_only(hook: Hook) -> list[inspect.Parameter]:
    parameters = inspect.signature(hook).parameters.values()
    return [parameter for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def _evaluate_annotation(annotation: Any, hook: Hook) -> Any:
    # One at a time, since the hook's other annotations may name types imported only for checking.
    holder = SimpleNamespace(__annotations__={"option": annotation})
    namespace = inspect.unwrap(hook).__globals__
    return get_type_hints(holder, namespace, include_extras=True)["option"]
