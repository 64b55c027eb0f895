"""The `.hmmz` file: a zip of versioned JSON and `.npy` arrays. Reading one runs no code.

`model.json` holds `{"format": "hmmz", "version": 1, "kind": ..., "content": ...}`. In the
content, an object with the single key `$array`, `$hmm` or `$dict` stands for a member of the
zip, a model, or a mapping that itself has a key beginning with `$`.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from hmmcore.arrays import Array
from hmmcore.emissions.base import FAMILIES
from hmmcore.errors import InputError, ModelFileError
from hmmcore.models.hmm import HMM
from hmmcore.storage.atomic import atomic_write
from hmmcore.transitions.base import KINDS, Transitions
from hmmcore.transitions.matrix import is_sparse

FORMAT_VERSION = 1
MOST_BYTES = 8 << 30
MOST_JSON_BYTES = 256 << 20

_MANIFEST = "model.json"
_EFFORT = 4  # Of deflate: three times as fast as its default, for files a twentieth larger.
_NUMERIC = "biuf"

FilePath = str | os.PathLike[str]


def save(model: HMM, path: FilePath) -> None:
    write_archive(path, "hmm", model)


def load(path: FilePath) -> HMM:
    """Read a model that `HMM.save` wrote. A family of your own must have been imported."""
    model = read_archive(path, "hmm")
    if not isinstance(model, HMM):
        raise ModelFileError(f"{path} is damaged: it holds no model")
    return model


def write_archive(path: FilePath, kind: str, content: Any) -> None:
    """Store nested dicts and lists of JSON values, numeric arrays and models, under a `kind`."""
    arrays: list[Array] = []
    manifest = {"format": "hmmz", "version": FORMAT_VERSION, "kind": kind}
    text = json.dumps(manifest | {"content": _encoded(content, arrays)}).encode()
    # Each array's header counts on reading, so leave room for it.
    if len(text) > MOST_JSON_BYTES or len(text) + sum(a.nbytes + 4096 for a in arrays) > MOST_BYTES:
        raise InputError(f"the model is too large for a file: {_limits()}")
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(_member(_MANIFEST), text, compresslevel=_EFFORT)
        for number, array in enumerate(arrays):
            np.save(saved := io.BytesIO(), array, allow_pickle=False)
            archive.writestr(_member(f"{number}.npy"), saved.getbuffer(), compresslevel=_EFFORT)


def read_archive(path: FilePath, kind: str) -> Any:
    """What `write_archive` stored under this `kind`. Tuples come back as lists."""
    with _opened(path) as (archive, manifest):
        if manifest["kind"] != kind:
            raise ModelFileError(f"{path} holds a model of kind {manifest['kind']!r}, not {kind!r}")
        return _decoded(manifest["content"], archive, set(archive.namelist()))


def archive_kind(path: FilePath) -> str:
    """The `kind` that a model file was written under."""
    with _opened(path) as (_, manifest):
        return str(manifest["kind"])


def _limits() -> str:
    return f"the limits are {MOST_BYTES >> 30} GiB in all and {MOST_JSON_BYTES >> 20} MiB of JSON"


def _member(name: str) -> zipfile.ZipInfo:
    """With no time stamp, so that the same model always gives the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return member


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    with open(path, "rb") as stream:  # noqa: PTH123
        try:
            with zipfile.ZipFile(stream) as archive:
                sizes = [member.file_size for member in archive.infolist()]
                if (
                    sum(sizes) > MOST_BYTES
                    or archive.getinfo(_MANIFEST).file_size > MOST_JSON_BYTES
                ):
                    raise ModelFileError(f"{path} is too large: {_limits()}")
                manifest = json.loads(archive.read(_MANIFEST))
                version = manifest["version"]
                if manifest["format"] != "hmmz" or type(version) is not int or version < 1:
                    raise ValueError("its header is not that of a model file")
                if version > FORMAT_VERSION:
                    raise ModelFileError(
                        f"{path} has format version {version}, newer than this release's "
                        f"{FORMAT_VERSION}; upgrade hmmsuite to read it"
                    )
                yield archive, manifest
        except ModelFileError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelFileError(f"{path} is damaged, or is not a .hmmz file: {cause}") from None


_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


def _encoded(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [item if type(item) is str else _encoded(item, arrays) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMERIC:
        arrays.append(value)
        return {"$array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, HMM):
        return {"$hmm": _encoded(_parts(value), arrays)}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        items = {key: _encoded(item, arrays) for key, item in value.items()}
        return {"$dict": items} if any(key.startswith("$") for key in items) else items
    raise InputError(
        f"cannot store this {type(value).__name__}: a model file holds text, numbers, lists, "
        "dicts with text keys, numeric arrays and models"
    )


def _decoded(value: Any, archive: zipfile.ZipFile, unread: set[str]) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive, unread) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        unread.remove(value["$array"])  # Each is read once, so the size limit holds in memory too.
        return _array(archive, value["$array"])
    if "$hmm" in value:
        return _model(_decoded(value["$hmm"], archive, unread), archive.filename)
    return {key: _decoded(item, archive, unread) for key, item in value.get("$dict", value).items()}


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    data = archive.read(name)
    stream = io.BytesIO(data)
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError(f"{name} has an unknown .npy version")
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in _NUMERIC or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError(f"{name} is not a whole numeric array")
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _parts(model: HMM) -> dict[str, Any]:
    transitions = model.transitions
    if isinstance(transitions, Transitions):
        transitions = {"kind": type(transitions).__name__, "parameters": transitions.parameters()}
    elif is_sparse(transitions):
        links = transitions.tocoo()
        transitions = {"sources": links.row, "targets": links.col, "probabilities": links.data}
    return {
        "start": model.start,
        "transitions": transitions,
        "states": model.states,
        "family": model.emissions.saved_as,
        "emissions": model.emissions.parameters(),
    }


def _model(parts: dict[str, Any], path: str | None) -> HMM:
    transitions = parts["transitions"]
    if isinstance(transitions, dict) and "kind" in transitions:
        transitions = KINDS[transitions["kind"]](**transitions["parameters"])
    elif isinstance(transitions, dict):
        from scipy.sparse import coo_array

        n, links = len(parts["start"]), (transitions["sources"], transitions["targets"])
        transitions = coo_array((transitions["probabilities"], links), shape=(n, n))
    parts["family"] = {"hmmapps.table.family.Mixed": "table.Mixed"}.get(
        parts["family"], parts["family"]
    )
    if parts["family"] not in FAMILIES:
        advice = "import the module that defines it, or upgrade hmmsuite"
        raise ModelFileError(f"{path} uses the emission family {parts['family']!r}; {advice}")
    emissions = FAMILIES[parts["family"]](**parts["emissions"])
    return HMM(parts["start"], transitions, emissions, parts["states"])
