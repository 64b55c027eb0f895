"""The analyses that the training set gives each word. An analysis is a tag with a bundle."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np

from hmmapps.pos.model.hybrid.characters import build_hash_table, encode_words
from hmmapps.pos.model.morphology.bundles import get_attribute, split_bundle
from hmmapps.pos.model.morphology.kernels import spelling
from hmmapps.pos.model.morphology.kernels.proposals import MAX_ENTRIES, Counts
from hmmapps.pos.model.morphology.kernels.scoring import Inventory
from hmmcore.arrays import Array

MAX_ATTRIBUTES = 32  # All the rarest count as the last of these.


def spell(words: list[str]) -> Array:
    """Return the hashes of each word's parts, (n_words, N_COLUMNS)."""
    spellings = np.zeros((len(words), spelling.N_COLUMNS), np.uint64)
    spelling.spell_words(*encode_words(words)[1], spellings)
    return spellings


@dataclass(frozen=True)
class Lexicon:
    """What a model file keeps of the training set. The tables for look-up are built on first use.

    Attributes:
        words: The word types, in lower case.
        bundles: Each analysis's features, or an empty string.
        tags: (n_analyses,) each analysis's tag.
        entries: (n_entries, 3) a word, an analysis, and how often they occur together.
        roles: (n_tags,) whether each tag is an adposition's, a verb's, a clause's end or neither.
    """

    words: list[str]
    bundles: list[str]
    tags: Array
    entries: Array
    roles: Array

    @cached_property
    def spellings(self) -> Array:
        return spell(self.words)

    @cached_property
    def counts(self) -> Counts:
        """Each word's counts of tokens, and each suffix's and stem's counts of word types."""
        # Only stems share keys across columns, and a few columns at a time need less memory.
        bounds = pairwise([*range(spelling.STEM + 1), spelling.N_COUNTED])
        blocks = [self._count_analyses(first, last) for first, last in bounds]
        keys, sizes, totals, entries = map(np.concatenate, zip(*blocks, strict=True))
        starts = sizes.cumsum() - sizes
        groups = [starts, starts + sizes.clip(max=MAX_ENTRIES), totals, sizes]
        return build_hash_table(keys), np.stack(groups, 1, dtype=np.int32), entries

    def _count_analyses(self, first: int, last: int) -> tuple[Array, Array, Array, Array]:
        """Return the keys in some columns, their numbers of analyses, total counts and entries."""
        parts = self.spellings[self.entries[:, 0], first:last]
        rows, columns = parts.nonzero()
        analyses, keys = self.entries[rows, 1], np.empty(len(rows), np.uint64)
        spelling.make_keys(parts[rows, columns], self.tags[analyses], keys)
        keys, groups = np.unique(keys, return_inverse=True)
        cells, inverse = np.unique(groups * len(self.tags) + analyses, return_inverse=True)
        frequencies = self.entries[rows, 2] if first == spelling.WORD else None
        tallies = np.bincount(inverse, frequencies).astype(np.int64)
        groups, analyses = np.divmod(cells, len(self.tags))
        order = np.argsort(groups * (tallies.max(initial=0) + 1) - tallies, kind="stable")
        entries = np.stack([analyses[order], tallies[order]], 1, dtype=np.int32)
        return keys, np.bincount(groups), np.bincount(groups, tallies).astype(np.int64), entries

    @cached_property
    def inventory(self) -> Inventory:
        """Each analysis's values. An attribute's values have adjacent numbers, counted from 1."""
        bundles = [split_bundle(bundle) for bundle in self.bundles]
        names = Counter(get_attribute(feature) for bundle in bundles for feature in bundle)
        ranks = {name: rank for rank, (name, _) in enumerate(names.most_common())}
        features = [
            {min(ranks[get_attribute(feature)], MAX_ATTRIBUTES - 1): feature for feature in bundle}
            for bundle in bundles
        ]
        values = np.zeros((len(features), min(len(names), MAX_ATTRIBUTES)), np.int32)
        numbers: dict[str | None, int] = defaultdict(count(1).__next__, {None: 0})
        for column in range(values.shape[1]):
            values[:, column] = [numbers[each.get(column)] for each in features]
        columns = np.argsort(values == 0, axis=1, kind="stable")
        attributes = np.column_stack([np.count_nonzero(values, axis=1), columns])
        return values, np.ascontiguousarray(attributes, np.uint8), self.roles

    @cached_property
    def n_values(self) -> int:
        return int(self.inventory[0].max(initial=0))

    def pack(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def unpack(cls, content: dict[str, Any], n_tags: int) -> "Lexicon":
        words, bundles = content["words"], content["bundles"]
        for texts in (words, bundles):
            if not isinstance(texts, list) or set(map(type, texts)) != {str}:
                raise ValueError("its morphological lexicon is not text")
        if any(character in "".join(bundles) for character in "\t\n\r"):
            raise ValueError("its morphological features would break a line of CoNLL-U")
        tags, entries, roles = (_to_int32(content[key]) for key in ("tags", "entries", "roles"))
        if (
            (tags.shape, entries.shape[1:], roles.shape) != ((len(bundles),), (3,), (n_tags,))
            or not len(entries)
            or tags.max() >= n_tags
            or (entries[:, :2].max(axis=0) >= (len(words), len(bundles))).any()
            or entries[:, 2].min() < 1
            or entries[:, 2].sum(dtype=np.int64) >= 2**31
        ):
            raise ValueError("its morphological lexicon is damaged")
        return cls(words, bundles, tags, entries, roles)


def _to_int32(array: Array) -> Array:
    if array.dtype != np.int32 or array.min(initial=0) < 0:
        raise ValueError("its morphological lexicon is damaged")
    return np.array(array, order="C")
