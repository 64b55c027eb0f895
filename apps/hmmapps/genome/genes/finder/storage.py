"""A gene model in a model file. Shapes are checked on loading, for the kernels trust them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hmmapps.genome.genes.finder.codes import STARTS, STOPS
from hmmapps.genome.genes.finder.coding import N_FOLDS, TypicalCoding
from hmmapps.genome.genes.finder.confidence import N_EVIDENCE
from hmmapps.genome.genes.finder.kernels.frames import N_CODONS, Array
from hmmapps.genome.genes.finder.kernels.sites import MOTIF, N_SPACERS
from hmmapps.genome.genes.finder.model import GeneModel, Typical
from hmmapps.genome.genes.finder.sites import N_PAIRS, N_PLACES, Sites
from hmmapps.genome.genes.finder.spacing import N_GAPS

_SCORES, _SHARES = (-40.0, 40.0), (1e-30, 1.0)


def packed(model: GeneModel | Typical) -> dict[str, Any]:
    return asdict(model)


def unpacked(content: dict[str, Any]) -> GeneModel:
    if content["code"] not in STOPS or not isinstance(content["n_genes"], int):
        raise ValueError("its genetic code or its count of genes is damaged")
    return GeneModel(
        int(content["code"]),
        _part(content, "coding", (N_FOLDS, N_CODONS, N_CODONS), _SCORES, np.float32),
        _sites(content["sites"]),
        _part(content, "gaps", (2, 2, N_GAPS), _SHARES),
        content["n_genes"],
        float(content["coding_share"]),
        unpacked_typical(content["typical"]),
    )


def unpacked_typical(content: dict[str, Any]) -> Typical:
    return Typical(
        TypicalCoding(_part(content["coding"], "weights", (3, 2, 64, 64), (-20, 20), np.float32)),
        _sites(content["sites"]),
        _part(content, "gaps", (2, 2, N_GAPS), _SHARES),
        _part(content, "judgement", (N_EVIDENCE,), _SCORES),
    )


def _sites(content: dict[str, Any]) -> Sites:
    return Sites(
        _part(content, "codons", (len(STARTS),), _SCORES),
        _part(content, "motif", (MOTIF, 4), _SHARES),
        _part(content, "background", (4,), (1e-6, 1.0)),
        _part(content, "spacers", (N_SPACERS + 1,), _SHARES),
        _part(content, "by_place", (N_PLACES, N_PAIRS), _SCORES),
    )


def _part(
    content: dict[str, Any],
    name: str,
    shape: tuple[int, ...],
    bounds: tuple[float, float],
    dtype: type = np.float64,
) -> Array:
    array = content[name]
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != dtype:
        raise ValueError(f"its {name} table has the wrong shape or type")
    if not bounds[0] <= array.min() <= array.max() <= bounds[1]:
        raise ValueError(f"its {name} table is out of range")
    return np.ascontiguousarray(array)
