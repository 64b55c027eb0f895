"""An app's model in a `.hmmz` file, whose kind is the app's name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from hmmapps.console.signals import left_to_unwind
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import naming_faults
from hmmapps.io.sources import PathLike

Model = TypeVar("Model")


def write_model(path: PathLike, app: str, content: dict[str, Any]) -> None:
    from hmmcore import write_archive

    with naming_faults(path), left_to_unwind():
        write_archive("/dev/stdout" if path == "-" else path, app, content)


def read_model(path: PathLike, app: str, unpack: Callable[[dict[str, Any]], Model]) -> Model:
    from hmmcore import read_archive

    kind = kind_of(path)
    if kind != app:
        raise BadInputError(f"{path}: this is a model for `{kind}`, not for `{app}`")
    content = read_archive(path, app)
    try:
        return unpack(content)
    except KeyError as error:
        raise BadInputError(f"{path}: not a usable {app} model: it lacks {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise BadInputError(f"{path}: not a usable {app} model: {error}") from error


def kind_of(path: PathLike) -> str:
    from hmmcore import archive_kind

    if not Path(path).is_file():
        raise BadInputError(f"{path}: no such model file")
    return archive_kind(path)
