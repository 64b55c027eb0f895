"""The hybrid model's parameters, and their form in a model file.

Every index is validated on loading, because the kernels do no bounds checks.
The keys are part of the file format: `clue_*` is the unknown-word model, `evidence` is `tag_stats`,
`moves` is the trigram scores, and `trust` is `lexical_weights`.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hmmapps.pos.model.hybrid.calibration import Calibration
from hmmapps.pos.model.hybrid.context import ContextModel
from hmmapps.pos.model.hybrid.kernels.candidates import (
    COUNT_BIN,
    MAX_CANDIDATES,
    N_COUNT_BINS,
    N_FREQUENCY_BINS,
)
from hmmapps.pos.model.hybrid.kernels.tokens import MAX_OPEN_TAGS, TypeTable
from hmmapps.pos.model.hybrid.lexicon import (
    Lexicon,
    UnknownWordModel,
    get_usual_min_ratio,
    make_type_table,
)
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, quantise
from hmmapps.pos.model.scorer import check_names
from hmmcore import SecondOrder
from hmmcore.arrays import Array, Ints

FEATURES_VERSION = 1
"""Weights mean nothing under other features or hashes, so a change to those needs a new number."""


@dataclass(frozen=True)
class HybridParameters:
    """Everything that training estimates.

    Attributes:
        tags: The tag set.
        lexicon: The word types of the training text.
        known: Their attributes and candidate tags.
        unknown_word_model: Chooses the candidate tags of all other words.
        context: The transition scores and feature weights.
        begin_tags: (n_tags,) the id of B-X for each tag I-X, and -1 for the other tags.
        calibration: The map from posteriors to confidences.
        respells: Whether it was trained for the spellings of `respelling.py`.
    """

    tags: list[str]
    lexicon: Lexicon
    known: TypeTable
    unknown_word_model: UnknownWordModel
    context: ContextModel
    begin_tags: Ints
    calibration: Calibration
    respells: bool = False

    def pack(self) -> dict[str, Any]:
        unknown_word_model, context = self.unknown_word_model, self.context
        _, candidates, tag_stats = self.known
        # Columns compress better than rows, and differences better than sorted keys.
        return {
            "features": FEATURES_VERSION,
            "tags": self.tags,
            "words": self.lexicon.words,
            "summaries": np.ascontiguousarray(self.lexicon.summaries.T),
            "candidates": np.ascontiguousarray(candidates.T),
            "evidence": np.ascontiguousarray(tag_stats.T),
            "clue_gaps": np.diff(unknown_word_model.keys, prepend=np.uint32(0)),
            "clue_sizes": np.diff(unknown_word_model.offsets).astype(np.int16),
            "clue_tags": unknown_word_model.tags,
            "clue_weights": quantise(unknown_word_model.weights[0]),
            "families": unknown_word_model.type_smoothing,
            "outside": unknown_word_model.outside,
            "min_ratio": unknown_word_model.min_ratio,
            "lead_in": self.begin_tags,
            "rows": context.chain.rows,
            "moves": context.chain.table.astype(np.float16),
            "weights": context.weights[:, 0],
            "trust": context.lexical_weights[..., 0],
            "calibration": list(self.calibration),
            "opens_runs": context.opens_runs,
            "respells": self.respells,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> Self:
        def read_array(
            name: str,
            dtype: type,
            shape: tuple[int, ...],
            low: float = -np.inf,
            high: float = np.inf,
        ) -> Array:
            """Return a validated array. A size of -1 in `shape` matches any."""
            array = content[name]
            fits = (
                isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape)
            )
            if not fits or any(
                size not in (-1, found) for size, found in zip(shape, array.shape, strict=True)
            ):
                raise ValueError(f"its {name} have the wrong shape or type")
            if array.size and not (low <= array.min() and array.max() <= high):
                raise ValueError(f"its {name} are out of range")
            return np.asarray(array)

        if content["features"] != FEATURES_VERSION:
            raise ValueError("its features are those of a newer release; upgrade hmmsuite")
        tags, words, outside = content["tags"], content["words"], content["outside"]
        check_names(content, "tags", "words")
        n, n_words, last = len(tags), len(words), len(tags) - 1
        if not (isinstance(outside, int) and -1 <= outside <= last):
            raise ValueError("its outside tag is not a tag")
        min_ratio = float(content.get("min_ratio", get_usual_min_ratio(outside >= 0)))
        if not 0 <= min_ratio < 1:
            raise ValueError("its threshold for candidates is out of range")

        lexicon = Lexicon(
            words, np.ascontiguousarray(read_array("summaries", np.int32, (4, n_words)).T)
        )
        candidates = read_array("candidates", np.int16, (MAX_CANDIDATES, n_words), -1, last)
        tag_stats = read_array("evidence", np.uint8, (3, MAX_CANDIDATES, n_words))
        has_gap = (candidates[0].min() < 0) or ((candidates[:-1] < 0) & (candidates[1:] >= 0)).any()
        if has_gap or tag_stats[COUNT_BIN].max() >= N_FREQUENCY_BINS * N_COUNT_BINS:
            raise ValueError("its candidates are out of range")
        known = make_type_table(
            lexicon.attributes,
            np.ascontiguousarray(candidates.T),
            np.ascontiguousarray(tag_stats.T),
        )

        keys = np.cumsum(read_array("clue_gaps", np.uint32, (-1,)), dtype=np.uint32)
        offsets = np.append(0, np.cumsum(read_array("clue_sizes", np.int16, keys.shape, 0, n)))
        entries = (int(offsets[-1]),)
        unknown_word_model = UnknownWordModel(
            keys=keys,
            offsets=offsets.astype(np.int32),
            tags=read_array("clue_tags", np.int16, entries, 0, last),
            weights=read_array("clue_weights", np.int8, entries)[None] * np.float32(WEIGHT_UNIT),
            n_tags=n,
            type_smoothing=read_array(
                "families", np.float64, (n, n) if outside >= 0 else (0, 0), 0, 1
            ),
            outside=outside,
            min_ratio=min_ratio,
        )

        weights = read_array("weights", np.int8, (-1,))
        if len(weights).bit_count() != 1:
            raise ValueError("its table of weights has the wrong size")
        chain = SecondOrder(
            content["rows"], read_array("moves", np.float16, (-1, n + 1)).astype(np.float32)
        )
        lexical_weights = read_array(
            "trust", np.float32, (N_FREQUENCY_BINS, N_COUNT_BINS + 2), -1e3, 1e3
        )
        context = ContextModel(
            chain,
            unknown_word_model.marks_spans,
            weights.reshape(-1, 1),
            WEIGHT_UNIT,
            lexical_weights.reshape(*lexical_weights.shape, 1),
            bool(content.get("opens_runs")) and n <= MAX_OPEN_TAGS,
        )
        calibration = Calibration(*map(float, content["calibration"]))
        if not ((np.abs(calibration) <= 20).all() and 0 < calibration.ceiling <= 1):
            raise ValueError("its calibration is out of range")
        return cls(
            tags,
            lexicon,
            known,
            unknown_word_model,
            context,
            read_array("lead_in", np.int64, (n,), -1, last),
            calibration,
            bool(content.get("respells")),
        )
