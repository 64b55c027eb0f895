"""A model with introns in a model file. The keys are part of the file format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hmmapps.genome.genes.model.arrays import Array, check_table
from hmmapps.genome.genes.model.spliced.features import N_EXON_FEATURES
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.content import CONTENT_SHAPE
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    HISTOGRAM_WIDTH,
    LOG_LENGTHS,
    TAIL_RATES,
    LengthDistribution,
)
from hmmapps.genome.genes.model.spliced.scores.signals import PWM_SHAPE

_SCORE_RANGE = -100.0, 100.0


def pack_spliced(model: SplicedModel) -> dict[str, Any]:
    return asdict(model) | {
        "signals": model.signals.astype(np.float16),
        "content": model.content.astype(np.float16),
        "introns": model.introns._asdict(),
        "intergenic": model.intergenic._asdict(),
    }


def unpack_spliced(stored: dict[str, Any]) -> SplicedModel:
    def read_float16(name: str, shape: tuple[int, ...]) -> Array:
        return check_table(stored, name, shape, _SCORE_RANGE, np.float16).astype(np.float32)

    def read_lengths(name: str) -> LengthDistribution:
        near = check_table(stored[name], "near", (HISTOGRAM_WIDTH,), (0, 1))
        tails = check_table(stored[name], "tails", TAIL_RATES.shape, (1e-30, 1))
        return LengthDistribution(near, tails)

    if not isinstance(stored["n_genes"], int):
        raise ValueError("its count of genes is damaged")
    return SplicedModel(
        read_float16("signals", (4, *PWM_SHAPE)),
        read_float16("content", CONTENT_SHAPE),
        check_table(stored, "exon_lengths", (4, len(LOG_LENGTHS)), _SCORE_RANGE),
        read_lengths("introns"),
        read_lengths("intergenic"),
        check_table(stored, "weights", (N_EXON_FEATURES,), _SCORE_RANGE),
        stored["n_genes"],
    )


def round_as_stored(model: SplicedModel) -> SplicedModel:
    """Round a model as its file will be, so that both give the same genes."""
    return unpack_spliced(pack_spliced(model))
