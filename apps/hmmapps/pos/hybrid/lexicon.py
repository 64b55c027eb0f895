"""The training words, and what they suggest about the tags of any word."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.pos.hybrid.kernels import guessing
from hmmapps.pos.hybrid.kernels.guessing import MOST_CANDIDATES, Counts
from hmmapps.pos.hybrid.kernels.hashing import Array, number_words
from hmmapps.pos.hybrid.kernels.spelling import MOST_CLUES, WORD, gather_clues, note_lower_case
from hmmapps.pos.hybrid.kernels.tokens import Views
from hmmapps.pos.hybrid.spelling import hashes_of, room_for, spelling_of, table_of, traits_of


@dataclass(frozen=True)
class Described:
    """Words' traits, and the keys or rows of their clues."""

    traits: Array
    clues: Array
    n_clues: Array


class Lexicon:
    """`words` are in alphabetical order of their lower case, and then commonest first."""

    def __init__(self, words: list[str], summaries: Array) -> None:
        self.words, self.summaries = words, summaries
        self._table = table_of(hashes_of(words))
        self._spelling = spelling_of(words)
        self.traits = traits_of(self._spelling)
        self._forms = table_of(self.traits[:, WORD])
        note_lower_case(self._forms, self.traits, summaries, True, self.traits)

    def look_up(self, words: list[str]) -> tuple[Array, list[str]]:
        """Each word's number, or `~k` for the `k`th of the new words, which are also returned."""
        numbers, new_words = self._look_up(words)
        if not unicodedata.is_normalized("NFC", "\n".join(new_words)):
            composed = [unicodedata.normalize("NFC", word) for word in new_words]
            again, new_words = self._look_up(composed)
            numbers[numbers < 0] = again[~numbers[numbers < 0]]
        return numbers, new_words

    def _look_up(self, words: list[str]) -> tuple[Array, list[str]]:
        hashes, (numbers, firsts) = hashes_of(words), np.empty((2, len(words)), np.int64)
        count = number_words(hashes, self._table, room_for(hashes), numbers, firsts)
        return numbers, list(map(words.__getitem__, firsts[:count].tolist()))

    def describe(self, words: list[str] | None = None) -> Described:
        """New words or, by default, each known word as if it were new."""
        spelling, traits = self._spelling, self.traits
        if words is not None:
            traits = traits_of(spelling := spelling_of(words))
            note_lower_case(self._forms, self.traits, self.summaries, False, traits)
        clues, counts = (
            np.empty((len(traits), MOST_CLUES), np.uint32),
            np.empty(len(traits), np.int64),
        )
        known = (self._spelling, self.traits, self._forms, self.summaries)
        gather_clues(spelling, traits, words is None, *known, clues, counts)
        return Described(traits, clues, counts)


@dataclass(frozen=True)
class Guesser:
    """A log-linear model of a word's tags given its clues."""

    keys: Array
    offsets: Array
    tags: Array
    weights: Array
    """A row for each fold; word `w` uses row `w % folds`, which did not learn from it."""
    n_tags: int
    families: Array
    """Empty, or for tags of spans the share that each tag (row) gives each of its family."""
    outside: int

    @property
    def of_spans(self) -> bool:
        return self.outside >= 0

    @cached_property
    def _table(self) -> Array:
        return table_of(self.keys)

    def numbered(self, words: Described) -> Described:
        """With rows of this guesser in place of keys; `words` is used up."""
        guessing.number_clues(self._table, words.clues, words.n_clues)
        return words

    def views(
        self,
        words: Described,
        seen: Counts | None = None,
        chosen: Array | None = None,
        left_out: Array | None = None,
    ) -> Views:
        """Candidates for `chosen` of the numbered `words`, each less one sighting of `left_out`."""
        n_words = len(words.traits)
        if seen is None:
            seen = (np.zeros(n_words + 1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64))
        traits = words.traits if chosen is None else words.traits[chosen]
        chosen = np.arange(n_words) if chosen is None else chosen
        tags = np.empty((len(chosen), MOST_CANDIDATES), np.int16)
        evidence = np.zeros((len(chosen), MOST_CANDIDATES, 3), np.uint8)
        guessing.choose_candidates(
            chosen,
            np.full(len(chosen), -1) if left_out is None else left_out,
            words.clues,
            words.n_clues,
            (self.offsets, self.tags),
            self.weights,
            seen,
            self.families,
            self.outside,
            np.empty((3, self.n_tags), np.float32),
            tags,
            evidence,
        )
        return completed(traits, tags, evidence)


def completed(traits: Array, tags: Array, evidence: Array) -> Views:
    """Views, with the traits that follow from the candidates filled in."""
    guessing.note_ambiguity(tags, evidence, traits)
    return traits, tags, evidence
