"""A model with introns in a model file. The keys are part of the file format."""

from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import STOP_CODONS
from hmmapps.genome.genes.model.arrays import Array, check_table
from hmmapps.genome.genes.model.network import Network
from hmmapps.genome.genes.model.spliced.exons.features import N_EXON_FEATURES
from hmmapps.genome.genes.model.spliced.model import CALIBRATION_SHAPE, Rescorer, SplicedModel
from hmmapps.genome.genes.model.spliced.rescoring.hints import N_HINT_FEATURES
from hmmapps.genome.genes.model.spliced.rescoring.surroundings import N_GENERAL, N_SURROUNDINGS
from hmmapps.genome.genes.model.spliced.scores.composition import COMPOSITION_SHAPE
from hmmapps.genome.genes.model.spliced.scores.content import CONTENT_SHAPE
from hmmapps.genome.genes.model.spliced.scores.context import CONTEXT_SHAPE
from hmmapps.genome.genes.model.spliced.scores.lengths import (
    HISTOGRAM_WIDTH,
    LOG_LENGTHS,
    TAIL_RATES,
    LengthDistribution,
)
from hmmapps.genome.genes.model.spliced.scores.signals import PWM_SHAPE

_SCORE_RANGE = -100.0, 100.0
_MAX_WIDTH, _MAX_DEPTH = 1024, 8  # of a network


def pack_spliced(model: SplicedModel) -> dict[str, Any]:
    correction, hints, island_weight = model.rescorer
    return {field.name: getattr(model, field.name) for field in fields(model)} | {
        "signals": model.signals.astype(np.float16),
        "content": model.content.astype(np.float16),
        "introns": model.introns._asdict(),
        "intergenic": model.intergenic._asdict(),
        "rescorer": {
            "correction": list(correction.layers) if correction else [],
            "hints": list(hints.layers) if hints else [],
            "island_weight": np.array([island_weight]),
        },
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
    model = SplicedModel(
        read_float16("signals", (4, *PWM_SHAPE)),
        read_float16("content", CONTENT_SHAPE),
        check_table(stored, "exon_lengths", (4, len(LOG_LENGTHS)), _SCORE_RANGE),
        read_lengths("introns"),
        read_lengths("intergenic"),
        check_table(stored, "weights", (N_EXON_FEATURES,), _SCORE_RANGE),
        stored["n_genes"],
    )
    # The first models had only these tables, and the defaults of the rest change nothing.
    return replace(model, **_read_second_pass(stored)) if "rescorer" in stored else model


def _read_second_pass(stored: dict[str, Any]) -> dict[str, Any]:
    repeats, rescorer = stored["repeats"], stored["rescorer"]
    if repeats.dtype != np.uint32 or repeats.ndim != 1 or (repeats[1:] <= repeats[:-1]).any():
        raise ValueError("its repeats are damaged")
    if stored["code"] not in STOP_CODONS:
        raise ValueError("its genetic code is unknown")
    return {
        "code": int(stored["code"]),
        "context": check_table(stored, "context", CONTEXT_SHAPE, (-(2**15), 2**15), np.int16),
        "repeats": repeats,
        "has_islands": bool(stored["has_islands"]),
        "composition": check_table(stored, "composition", COMPOSITION_SHAPE, (0, 1e12)),
        "rescorer": Rescorer(
            _read_network(rescorer["correction"], N_GENERAL, N_SURROUNDINGS),
            _read_network(rescorer["hints"], N_HINT_FEATURES),
            float(check_table(rescorer, "island_weight", (1,), _SCORE_RANGE)[0]),
        ),
        "calibration": check_table(stored, "calibration", CALIBRATION_SHAPE, _SCORE_RANGE),
    }


def _read_network(layers: list[Array], *input_sizes: int) -> Network | None:
    if not layers:
        return None
    n_inputs = next((n for n in input_sizes if n + 1 == layers[0].shape[-1]), input_sizes[0])
    widths = [n_inputs, *(len(layer) for layer in layers[:-1]), 1]
    if len(layers) > _MAX_DEPTH or max(widths) > _MAX_WIDTH:
        raise ValueError("its network is too large")
    return Network(
        tuple(
            check_table({"network": layer}, "network", (after, before + 1), (-1e4, 1e4), np.float32)
            for layer, (before, after) in zip(layers, pairwise(widths), strict=True)
        )
    )


def round_as_stored(model: SplicedModel) -> SplicedModel:
    """Round a model as its file will be, so that both give the same genes."""
    return unpack_spliced(pack_spliced(model))
