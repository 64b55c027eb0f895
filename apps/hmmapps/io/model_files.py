"""Reads and writes an app's model as a `.hmmz` file, whose kind is the app's name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from hmmapps.console.signals import delay_forced_exit
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import name_file_in_errors
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmcore

Model = TypeVar("Model")


def write_model(path: PathLike, app: str, content: dict[str, Any]) -> None:
    with name_file_in_errors(path), delay_forced_exit():
        hmmcore.write_archive("/dev/stdout" if path == "-" else path, app, content)


def read_model(path: PathLike, app: str, unpack: Callable[[dict[str, Any]], Model]) -> Model:
    kind = read_model_kind(path)
    if kind != app:
        raise BadInputError(f"{path}: this is a model for `{kind}`, not for `{app}`")
    content = hmmcore.read_archive(path, app)
    try:
        return unpack(content)
    except KeyError as error:
        raise BadInputError(f"{path}: not a usable {app} model: it lacks {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise BadInputError(f"{path}: not a usable {app} model: {error}") from error


def read_model_kind(path: PathLike) -> str:
    """Return the kind of a model file: the name of the app that wrote it."""
    if not Path(path).is_file():
        raise BadInputError(f"{path}: no such model file")
    return hmmcore.archive_kind(path)
