"""A gene model in a model file. Shapes are checked on loading, for the kernels trust them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hmmapps.genome.genes.formats.codes import STARTS, STOPS
from hmmapps.genome.genes.model.microbial.coding import N_FOLDS, TypicalCoding
from hmmapps.genome.genes.model.microbial.confidence import N_EVIDENCE
from hmmapps.genome.genes.model.microbial.kernels.orfs import N_CODONS
from hmmapps.genome.genes.model.microbial.kernels.sites import MOTIF, N_SPACERS
from hmmapps.genome.genes.model.microbial.model import GeneModel, Typical
from hmmapps.genome.genes.model.microbial.sites import N_PAIRS, N_PLACES, Sites
from hmmapps.genome.genes.model.microbial.spacing import N_GAPS
from hmmapps.genome.genes.model.tables import checked_table

_SCORES, _SHARES = (-40.0, 40.0), (1e-30, 1.0)


def packed(model: GeneModel | Typical) -> dict[str, Any]:
    return asdict(model)


def unpacked(content: dict[str, Any]) -> GeneModel:
    if content["code"] not in STOPS or not isinstance(content["n_genes"], int):
        raise ValueError("its genetic code or its count of genes is damaged")
    return GeneModel(
        int(content["code"]),
        checked_table(content, "coding", (N_FOLDS, N_CODONS, N_CODONS), _SCORES, np.float32),
        _sites(content["sites"]),
        checked_table(content, "gaps", (2, 2, N_GAPS), _SHARES),
        content["n_genes"],
        float(content["coding_share"]),
        unpacked_typical(content["typical"]),
    )


def unpacked_typical(content: dict[str, Any]) -> Typical:
    return Typical(
        TypicalCoding(
            checked_table(content["coding"], "weights", (3, 2, 64, 64), (-20, 20), np.float32)
        ),
        _sites(content["sites"]),
        checked_table(content, "gaps", (2, 2, N_GAPS), _SHARES),
        checked_table(content, "judgement", (N_EVIDENCE,), _SCORES),
    )


def _sites(content: dict[str, Any]) -> Sites:
    return Sites(
        checked_table(content, "codons", (len(STARTS),), _SCORES),
        checked_table(content, "motif", (MOTIF, 4), _SHARES),
        checked_table(content, "background", (4,), (1e-6, 1.0)),
        checked_table(content, "spacers", (N_SPACERS + 1,), _SHARES),
        checked_table(content, "by_place", (N_PLACES, N_PAIRS), _SCORES),
    )
