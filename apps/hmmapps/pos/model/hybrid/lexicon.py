"""The training words, and what they suggest about the tags of any word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.pos.model.hybrid.kernels import guessing
from hmmapps.pos.model.hybrid.kernels.guessing import MOST_CANDIDATES, Counts, Guessing
from hmmapps.pos.model.hybrid.kernels.hashing import Array, number_words
from hmmapps.pos.model.hybrid.kernels.new_words import view_new_words
from hmmapps.pos.model.hybrid.kernels.spelling import (
    MOST_CLUES,
    N_TRAITS,
    WORD,
    gather_clues,
    note_lower_case,
    spell_out,
)
from hmmapps.pos.model.hybrid.kernels.tokens import Views
from hmmapps.pos.model.hybrid.room import Room, room_for
from hmmapps.pos.model.hybrid.spelling import (
    LETTERS,
    codes_of,
    hashes_and_spelling,
    note_letters,
    table_of,
)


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
        hashes, spelling = hashes_and_spelling(words)
        self.table, self.traits = table_of(hashes), np.zeros((len(words), N_TRAITS), np.uint32)
        spell_out(spelling, self.traits)
        self.known = (spelling, self.traits, table_of(self.traits[:, WORD]), summaries)
        note_lower_case(self.known, True, self.traits)

    def knows(self, words: list[str]) -> Array:
        room = room_for(len(words))
        number_words(codes_of(words), self.table, room.words)
        return room.numbers[: len(words)] >= 0

    def describe(self) -> Described:
        """Each word as if it were new."""
        n = len(self.words)
        clues, counts = np.empty((n, MOST_CLUES), np.uint32), np.empty(n, np.int64)
        gather_clues(self.known[0], self.traits, True, self.known, clues, counts)
        return Described(self.traits, clues, counts)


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

    @cached_property
    def _guessing(self) -> Guessing:
        return (self.offsets, self.tags), self.weights, self.families, self.outside

    def view_new(self, words: list[str], lexicon: Lexicon) -> Room:
        """A room with each word's number in the lexicon, or `~k` for the `k`th of its `new`."""
        codes = codes_of(words)
        room = room_for(len(words), len(codes))
        scratch = np.empty((3, self.n_tags), np.float32)
        while not view_new_words(
            codes,
            LETTERS,
            lexicon.table,
            lexicon.known,
            self._table,
            self._guessing,
            room.words,
            room.guessing,
            scratch,
            room.new,
        ):
            note_letters(codes)
        return room

    def view_known(self, words: Described, seen: Counts, chosen: Array, left_out: Array) -> Views:
        """Candidates for `chosen` of the numbered `words`, each less one sighting of `left_out`."""
        tags = np.empty((len(chosen), MOST_CANDIDATES), np.int16)
        evidence = np.empty((len(chosen), MOST_CANDIDATES, 3), np.uint8)
        scratch = np.empty((3, self.n_tags), np.float32)
        given = (words.clues, words.n_clues, self._guessing, seen, scratch)
        guessing.view_known_words(chosen, left_out, *given, tags, evidence)
        return completed(words.traits[chosen], tags, evidence)


def completed(traits: Array, tags: Array, evidence: Array) -> Views:
    """Views, with the traits that follow from the candidates filled in."""
    guessing.note_ambiguity(tags, evidence, traits)
    return traits, tags, evidence
