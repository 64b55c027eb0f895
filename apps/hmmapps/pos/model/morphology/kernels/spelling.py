"""Hashes of a word's lower-case form and of its parts."""

from hmmapps.pos.model.hybrid.kernels.hashing import hash_append
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

MAX_SUFFIX, N_STEMS, MIN_STEM, MAX_PREFIX = 6, 5, 3, 3

# The columns of a spelling. The lexicon counts analyses under the first `N_COUNTED`.
WORD = 0
SUFFIX = 1  # The suffix of k characters is at SUFFIX + k, from the empty one on.
STEM = SUFFIX + MAX_SUFFIX + 1  # The word without its last k characters is at STEM + k.
N_COUNTED = PREFIX = STEM + N_STEMS  # The prefix of k + 1 characters is at PREFIX + k.
SHAPE = PREFIX + MAX_PREFIX
N_COLUMNS = SHAPE + 1

_ODD = 0x2545F4914F6CDD1D


@kernel
def spell_words(ends: Array, lower: Array, classes: Array, spellings: Array) -> None:
    """Fill `spellings`, (n_words, N_COLUMNS) zeros, with a hash of each part that a word has.

    Word w is `lower[ends[w]:ends[w + 1]]`, and its shape is the class of its first character and
    of its last. A stem has the same hash in any column, so that a word finds its relatives.
    """
    for word in range(len(spellings)):
        start, length, row = ends[word], ends[word + 1] - ends[word], spellings[word]
        row[SUFFIX] = text = unsigned(SUFFIX)
        for k in range(1, min(length, MAX_SUFFIX) + 1):
            text = hash_append(text ^ text >> unsigned(29), lower[unsigned(start + length - k)])
            row[SUFFIX + k] = text
        text = unsigned(STEM)
        for k in range(length):
            text = hash_append(text ^ text >> unsigned(29), lower[unsigned(start + k)])
            if k < MAX_PREFIX:
                row[PREFIX + k] = text
            if k + 1 >= MIN_STEM and length - k <= N_STEMS:
                row[STEM + length - k - 1] = text
        row[WORD] = hash_append(text, 0)
        if length:
            row[SHAPE] = hash_append(classes[start], classes[start + length - 1])


@inlined
def make_key(part: int, tag: int) -> int:
    """Return the lexicon's 64-bit key for a part of a spelling under a tag."""
    mixed = (unsigned(part) * unsigned(_ODD) + unsigned(tag)) * unsigned(_ODD)
    return mixed ^ mixed >> unsigned(32)


@kernel
def make_keys(parts: Array, tags: Array, keys: Array) -> None:
    """keys[i] = make_key(parts[i], tags[i]), for three arrays of shape (n,)."""
    for index in range(len(keys)):
        keys[index] = make_key(parts[index], tags[index])
