"""A hybrid model in a model file. Every index is checked on loading, for the kernels trust them."""

from typing import Any

import numpy as np

from hmmapps.pos.model.hybrid.calibration import Calibration
from hmmapps.pos.model.hybrid.context import Context
from hmmapps.pos.model.hybrid.kernels.guessing import (
    COUNT_CLASS,
    MOST_CANDIDATES,
    N_COUNT_CLASSES,
    N_FREQUENCIES,
)
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.lexicon import Guesser, Lexicon, completed
from hmmapps.pos.model.hybrid.model import Hybrid
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, rounded
from hmmcore import SecondOrder

FEATURES_VERSION = 1
"""Weights mean nothing under other features or hashes, so a change to those needs a new number."""


def packed(model: Hybrid) -> dict[str, Any]:
    guesser, context = model.guesser, model.context
    _, candidates, evidence = model.known
    # Columns compress better than rows, and differences better than sorted keys.
    return {
        "features": FEATURES_VERSION,
        "tags": model.tags,
        "words": model.lexicon.words,
        "summaries": np.ascontiguousarray(model.lexicon.summaries.T),
        "candidates": np.ascontiguousarray(candidates.T),
        "evidence": np.ascontiguousarray(evidence.T),
        "clue_gaps": np.diff(guesser.keys, prepend=np.uint32(0)),
        "clue_sizes": np.diff(guesser.offsets).astype(np.int16),
        "clue_tags": guesser.tags,
        "clue_weights": rounded(guesser.weights[0]),
        "families": guesser.families,
        "outside": guesser.outside,
        "lead_in": model.lead_in,
        "rows": context.chain.rows,
        "moves": context.chain.table.astype(np.float16),
        "weights": context.weights[:, 0],
        "trust": context.trust[..., 0],
        "calibration": list(model.calibration),
    }


def unpacked(content: dict[str, Any]) -> Hybrid:
    def part(
        name: str, dtype: type, shape: tuple[int, ...], least: float = -np.inf, most: float = np.inf
    ) -> Array:
        """-1 in `shape` is any size."""
        array = content[name]
        fits = isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape)
        if not fits or any(
            size not in (-1, found) for size, found in zip(shape, array.shape, strict=True)
        ):
            raise ValueError(f"its {name} have the wrong shape or type")
        if array.size and not (least <= array.min() and array.max() <= most):
            raise ValueError(f"its {name} are out of range")
        return np.asarray(array)

    if content["features"] != FEATURES_VERSION:
        raise ValueError("its features are those of a newer release; upgrade hmmsuite")
    tags, words, outside = content["tags"], content["words"], content["outside"]
    if not all(
        isinstance(names, list) and set(map(type, names)) == {str} for names in (tags, words)
    ):
        raise ValueError("its tags or words are not text")
    n, n_words, last = len(tags), len(words), len(tags) - 1
    if not (isinstance(outside, int) and -1 <= outside <= last):
        raise ValueError("its outside tag is not a tag")

    lexicon = Lexicon(words, np.ascontiguousarray(part("summaries", np.int32, (4, n_words)).T))
    candidates = part("candidates", np.int16, (MOST_CANDIDATES, n_words), -1, last)
    evidence = part("evidence", np.uint8, (3, MOST_CANDIDATES, n_words))
    has_gap = (candidates[0].min() < 0) or ((candidates[:-1] < 0) & (candidates[1:] >= 0)).any()
    if has_gap or evidence[COUNT_CLASS].max() >= N_FREQUENCIES * N_COUNT_CLASSES:
        raise ValueError("its candidates are out of range")
    known = completed(
        lexicon.traits, np.ascontiguousarray(candidates.T), np.ascontiguousarray(evidence.T)
    )

    keys = np.cumsum(part("clue_gaps", np.uint32, (-1,)), dtype=np.uint32)
    offsets = np.append(0, np.cumsum(part("clue_sizes", np.int16, keys.shape, 0, n)))
    entries = (int(offsets[-1]),)
    guesser = Guesser(
        keys=keys,
        offsets=offsets.astype(np.int32),
        tags=part("clue_tags", np.int16, entries, 0, last),
        weights=part("clue_weights", np.int8, entries)[None] * np.float32(WEIGHT_UNIT),
        n_tags=n,
        families=part("families", np.float64, (n, n) if outside >= 0 else (0, 0), 0, 1),
        outside=outside,
    )

    weights = part("weights", np.int8, (-1,))
    if len(weights).bit_count() != 1:
        raise ValueError("its table of weights has the wrong size")
    chain = SecondOrder(content["rows"], part("moves", np.float16, (-1, n + 1)).astype(np.float32))
    trust = part("trust", np.float32, (N_FREQUENCIES, N_COUNT_CLASSES + 2), -1e3, 1e3)
    context = Context(
        chain, guesser.of_spans, weights.reshape(-1, 1), WEIGHT_UNIT, trust.reshape(*trust.shape, 1)
    )
    calibration = Calibration(*map(float, content["calibration"]))
    if not (np.isfinite(calibration).all() and 0 < calibration.certain <= 1):
        raise ValueError("its calibration is out of range")
    return Hybrid(
        tags,
        lexicon,
        known,
        guesser,
        context,
        part("lead_in", np.int64, (n,), -1, last),
        calibration,
    )
