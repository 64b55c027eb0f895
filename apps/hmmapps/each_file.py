"""An OUT with `{name}` in it gives each input an output of its own.

On a cluster, a worker then gets a file's bytes and returns its output's, so that reading and
writing are spread too.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hmmapps.errors import BadInputError
from hmmapps.messages import Message, logger, overheard
from hmmapps.outputs import open_binary_output
from hmmapps.sources import Source

if TYPE_CHECKING:
    from hmmcore.cluster.dispatch import Cluster

PLACE = "{name}"
MOST_BYTES = 4 * 2**30  # of a file that is sent whole; a larger one goes item by item


class _Parcel(NamedTuple):
    shown: str
    file_name: str
    content: bytes
    output_name: str


class _Outcome(NamedTuple):
    messages: list[Message]
    written: bytes | Exception


def is_for_each(output: object) -> bool:
    return isinstance(output, str | os.PathLike) and PLACE in os.fspath(output)


def outputs_of(inputs: tuple[Any, ...], pattern: str) -> list[str]:
    """`{name}` is an input's name without its folder, and a file's without its ending."""
    outputs: dict[str, Any] = {}
    for given in inputs:
        if not isinstance(given, str | os.PathLike) or given == "-":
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
        _Parcel(source.name, source.path.name, source.path.read_bytes(), Path(output).name)
        for source, output in zip(sources, outputs, strict=True)
    )
    outcomes: Iterator[_Outcome] = cluster.map(cluster.keep(partial(_outcome, stream)), parcels)
    for (messages, written), output in zip(outcomes, outputs, strict=True):
        for level, message in messages:
            logger.log(level, message)
        if isinstance(written, Exception):
            raise written
        with open_binary_output(output) as file:
            file.write(written)


def _outcome(stream: Callable[..., None], parcel: _Parcel) -> _Outcome:
    from hmmcore.cluster.sealing import portable

    with (
        tempfile.TemporaryDirectory() as here,
        tempfile.TemporaryDirectory() as there,
        overheard() as messages,
    ):
        copy, output = Path(here, parcel.file_name), Path(there, parcel.output_name)
        written: bytes | Exception
        try:
            copy.write_bytes(parcel.content)
            stream(copy, output=output)
            written = output.read_bytes()
        except ValueError as error:
            written = BadInputError(str(error).replace(str(copy), parcel.shown))
        except Exception as error:
            written = portable(error)
    return _Outcome(
        [(level, text.replace(str(copy), parcel.shown)) for level, text in messages], written
    )
