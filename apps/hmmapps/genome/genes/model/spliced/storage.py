"""A spliced model in a model file. Shapes are checked on loading, for the kernels trust them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hmmapps.genome.genes.model.spliced import content, signals
from hmmapps.genome.genes.model.spliced.evidence import N_COLUMNS
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.lengths import LOG_LENGTHS, RATES, WIDTH, GapLengths
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.tables import checked_table

_SCORES = -100.0, 100.0


def packed(model: SplicedModel) -> dict[str, Any]:
    return asdict(model) | {
        "signals": model.signals.astype(np.float16),
        "content": model.content.astype(np.float16),
        "introns": model.introns._asdict(),
        "intergenic": model.intergenic._asdict(),
    }


def unpacked(stored: dict[str, Any]) -> SplicedModel:
    def large(name: str, shape: tuple[int, ...]) -> Array:
        return checked_table(stored, name, shape, _SCORES, np.float16).astype(np.float32)

    def gap_lengths(name: str) -> GapLengths:
        near = checked_table(stored[name], "near", (WIDTH,), (0, 1))
        return GapLengths(near, checked_table(stored[name], "tails", RATES.shape, (1e-30, 1)))

    if not isinstance(stored["n_genes"], int):
        raise ValueError("its count of genes is damaged")
    return SplicedModel(
        large("signals", (4, *signals.TABLE_SHAPE)),
        large("content", content.TABLE_SHAPE),
        checked_table(stored, "exon_lengths", (4, len(LOG_LENGTHS)), _SCORES),
        gap_lengths("introns"),
        gap_lengths("intergenic"),
        checked_table(stored, "weights", (N_COLUMNS,), _SCORES),
        stored["n_genes"],
    )


def as_stored(model: SplicedModel) -> SplicedModel:
    """Rounded as its file will be, so that both give the same genes."""
    return unpacked(packed(model))
