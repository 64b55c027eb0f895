"""How an `HMM` is stored in a model file, and `load`."""

from typing import Any, TypeVar, overload

import numpy as np

from hmmcore.emissions.base import FAMILIES, Emissions
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.emissions.discrete.poisson import Poisson
from hmmcore.emissions.independent import Independent
from hmmcore.errors import ModelFileError
from hmmcore.models.hmm import HMM
from hmmcore.storage.archive import CODECS, Codec, FilePath, read_archive
from hmmcore.transitions.base import KINDS, Transitions
from hmmcore.transitions.matrix import is_sparse

F = TypeVar("F", bound=Emissions)

_OPTIONAL = ("feature_names", "input_names", "start_slopes", "start_origin")
_ADVICE = "import the module that defines it, or upgrade hmmsuite"


@overload
def load(path: FilePath) -> HMM[Emissions, Any]: ...
@overload
def load(path: FilePath, family: type[F]) -> HMM[F, Any]: ...
def load(path: FilePath, family: type[Emissions] = Emissions) -> HMM:
    """Read a model that `HMM.save` wrote. Classes of your own must have been imported.

    Args:
        path: The `.hmmz` file.
        family: The emission family that the model must have, which editors then know.

    Returns:
        The model.

    Raises:
        ModelFileError: If the file is damaged, of another kind or family, or from a newer release.
    """
    model = read_archive(path, "hmm")
    if not isinstance(model, HMM):
        raise ModelFileError(f"{path} is damaged: it holds no model")
    if not isinstance(model.emissions, family):
        found = type(model.emissions).__name__
        raise ModelFileError(f"{path} has {found} emissions, not {family.__name__}")
    return model


def _encode(model: HMM) -> dict[str, Any]:
    transitions = model.transitions
    if isinstance(transitions, Transitions):
        transitions = {"kind": transitions.saved_as, "parameters": transitions.parameters()}
    elif is_sparse(transitions):
        edges = transitions.tocoo()
        transitions = {"sources": edges.row, "targets": edges.col, "probabilities": edges.data}
    optional = {name: getattr(model, name) for name in _OPTIONAL}
    return {
        "start": model.start,
        "transitions": transitions,
        "states": model.states,
        **_encode_family(model.emissions),
    } | {name: value for name, value in optional.items() if value is not None}


def _decode(parts: dict[str, Any], path: str | None) -> HMM:
    transitions = parts["transitions"]
    if isinstance(transitions, dict) and "kind" in transitions:
        transitions = _find_kind(transitions["kind"], path)(**transitions["parameters"])
    elif isinstance(transitions, dict):
        from scipy.sparse import coo_array

        n, edges = len(parts["start"]), (transitions["sources"], transitions["targets"])
        transitions = coo_array((transitions["probabilities"], edges), shape=(n, n))
    emissions = _decode_family(parts, path)
    return HMM(parts["start"], transitions, emissions, parts["states"], *map(parts.get, _OPTIONAL))


def _encode_family(family: Emissions) -> dict[str, Any]:
    return {"family": family.saved_as, "emissions": family.parameters()}


def _decode_family(parts: dict[str, Any], path: str | None) -> Emissions:
    if parts["family"] == "table.Mixed":
        return _convert_mixed(**parts["emissions"])
    if parts["family"] not in FAMILIES:
        raise ModelFileError(f"{path} uses the emission family {parts['family']!r}; {_ADVICE}")
    return FAMILIES[parts["family"]](**parts["emissions"])


def _convert_mixed(
    means: Any, covariances: Any, rates: Any, probabilities: Any, sizes: list[int]
) -> Independent:
    """Read the family of `hmm table` in release 0.1: a Gaussian, Poissons and categoricals."""
    families: list[Emissions] = [] if means is None else [Gaussian(means, covariances)]
    families += [] if rates is None else [Poisson(rates)]
    if sizes:
        families += map(Categorical, np.hsplit(probabilities, np.cumsum(sizes)[:-1]))
    return Independent(families)


def _find_kind(name: str, path: str | None) -> type[Transitions]:
    if name in KINDS:
        return KINDS[name]
    # Format 1 left out the module of a user's class, which no migration can supply.
    namesakes = [kind for kind in KINDS.values() if kind.__name__ == name]
    if len(namesakes) != 1:
        raise ModelFileError(f"{path} uses the transitions {name!r}; {_ADVICE}")
    return namesakes[0]


CODECS["$hmm"] = Codec(HMM, _encode, _decode)
CODECS["$family"] = Codec(Emissions, _encode_family, _decode_family)  # For one inside another.
