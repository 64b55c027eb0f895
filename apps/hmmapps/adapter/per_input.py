"""An OUT with `{name}` in it gives each input an output of its own.

On a cluster, a worker then gets a file's bytes and returns its output's, so that reading and
writing are spread too.
"""

import os
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hmmapps.adapter.distributed import predicted_on
from hmmapps.console.messages import overheard, tell
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import open_binary_output
from hmmapps.io.sources import Source, is_name

if TYPE_CHECKING:
    from hmmcore.parallel.dispatch import Cluster

PLACE = "{name}"
MOST_BYTES = 4 * 2**30  # of a file that is sent whole; a larger one goes item by item


class _File(NamedTuple):
    shown: str
    name: str
    content: bytes
    output_name: str


def is_for_each(output: object) -> bool:
    return is_name(output) and PLACE in os.fspath(output)


def outputs_of(inputs: tuple[Any, ...], pattern: str) -> list[str]:
    """`{name}` is an input's name without its folder, and a file's without its ending."""
    outputs: dict[str, Any] = {}
    for given in inputs:
        if not is_name(given) or given == "-":
            raise BadInputError(f"{pattern}: {PLACE} needs inputs that have names")
        name = Path(given).resolve().name if Path(given).is_dir() else Path(given).name
        if Path(given).is_file():
            name = Path(name[:-3] if name.lower().endswith(".gz") else name).stem
        if (output := pattern.replace(PLACE, name)) in outputs:
            raise BadInputError(f"{output}: both {outputs[output]} and {given} would go there")
        outputs[output] = given
    return list(outputs)


def can_be_sent(source: Source) -> bool:
    return (
        not source.is_missing and source.path.is_file() and source.path.stat().st_size <= MOST_BYTES
    )


def label_on(
    cluster: "Cluster", stream: Callable[..., None], sources: list[Source], outputs: list[str]
) -> None:
    """Outputs, messages and faults come in the order of the files."""
    parcels = (
        [_File(source.name, source.path.name, source.path.read_bytes(), Path(output).name)]
        for source, output in zip(sources, outputs, strict=True)
    )
    contents = predicted_on(cluster, partial(_labelled, stream), parcels)
    for content, output in zip(contents, outputs, strict=True):
        with open_binary_output(output) as file:
            file.write(content)


def _labelled(stream: Callable[..., None], parcel: Iterable[_File]) -> list[bytes]:
    """A worker labels a copy of the file, but its messages name the user's own."""
    [file] = parcel
    with tempfile.TemporaryDirectory() as here, tempfile.TemporaryDirectory() as there:
        copy, output = Path(here, file.name), Path(there, file.output_name)
        copy.write_bytes(file.content)
        try:
            with overheard() as messages:
                stream(copy, output=output)
        except ValueError as error:
            raise BadInputError(str(error).replace(str(copy), file.shown)) from None
        finally:
            for level, text in messages:
                tell(level, text.replace(str(copy), file.shown))
        return [output.read_bytes()]
