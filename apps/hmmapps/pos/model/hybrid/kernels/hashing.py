"""Polynomial string hashes, feature hashing, and hash tables with linear probing."""

import numba

from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array
from hmmcore.kernels.jit import inlined_int64

WordBuffers = tuple[Array, Array, Array, Array, Array]
"""Work arrays: tokens' starts and hashes, a hash table of unknown words, `ids` and `firsts`."""

_ODD = 0x1E3779B97F4A7C15
_OTHER_ODD = 0x3F58476D1CE4E5B9


@inlined_int64
def hash_append(text_hash: int, character: int) -> int:
    """Return the hash of a string with one character appended: h * _ODD + character + 1."""
    return unsigned(text_hash) * unsigned(_ODD) + unsigned(character) + unsigned(1)


@inlined
def hash_prepend(text_hash: int, power: int, character: int) -> tuple[int, int]:
    """Return the hash with one character prepended, and the next power of `_ODD`.

    `power` starts at 1 for the empty string.
    """
    longer = unsigned(text_hash) + unsigned(power) * (unsigned(character) + unsigned(1))
    return longer, unsigned(power) * unsigned(_ODD)


@inlined_int64
def hash_key(template: int, a: int, b: int, c: int) -> int:
    """Return a 32-bit hash of a template number and three values."""
    first = unsigned(template) * unsigned(_OTHER_ODD) + unsigned(a)
    mixed = (first * unsigned(_ODD) + unsigned(b)) * unsigned(_OTHER_ODD)
    return ((mixed ^ mixed >> unsigned(31)) + unsigned(c)) * unsigned(_ODD) >> unsigned(32)


@inlined_int64
def _find_slot(table: Array, wanted: int) -> int:
    """Return the row where a key is or would go. A row is (key, id + 1), or zeros if empty."""
    mask = unsigned(len(table) - 1)
    slot = unsigned(wanted) & mask
    # One test, since a branch on either half would be mispredicted whenever a key is absent.
    while min(unsigned(table[slot, 1]), table[slot, 0] ^ unsigned(wanted)):
        slot = (slot + unsigned(1)) & mask
    return slot


@inlined_int64
def find(table: Array, wanted: int) -> int:
    """Return the id stored for a key, or -1."""
    stored: int = numba.int64(table[_find_slot(table, wanted), 1])
    return stored - 1


@kernel
def fill_table(keys: Array, table: Array) -> None:
    """Insert keys so that find(table, keys[i]) = i. A repeated key keeps its first index.

    `keys` is (n,), and `table` is (2**k, 2) zeros with 2**k > n.
    """
    for index in range(len(keys)):
        slot = _find_slot(table, keys[index])
        if not table[slot, 1]:
            table[slot, 0], table[slot, 1] = keys[index], index + 1


@kernel
def hash_words(codes: Array, starts: Array, hashes: Array) -> int:
    """Give each token a 64-bit hash, which stands for its word type, and return their number.

    From h = 0, each character c gives h = hash_append(h ^ (h >> 29), c); a last step mixes the
    bits. `codes` holds code points with a zero after each token. The results are `hashes`,
    (n_tokens,), and the tokens' offsets in `codes`, `starts`, (n_tokens + 1,).
    """
    word = position = starts[0] = 0
    while position < len(codes):
        text = unsigned(0)
        while codes[unsigned(position)]:
            text = hash_append(text ^ text >> unsigned(29), codes[unsigned(position)])
            position = position + 1
        text *= unsigned(_OTHER_ODD)
        hashes[unsigned(word)] = text ^ text >> unsigned(32)
        word, position = word + 1, position + 1
        starts[unsigned(word)] = position
    return word


@kernel
def look_up_words(codes: Array, known: Array, words: WordBuffers) -> int:
    """Look each token up in the hash table `known`, and return the number of unknown types.

    ids[t] = find(known, hash of token t) for a known word. Otherwise ids[t] = ~k for the kth
    unknown type, which first occurs at token firsts[k]. Both arrays have an element per token.
    """
    starts, hashes, table, ids, firsts = words
    n_words, n_unknown = hash_words(codes, starts, hashes), 0
    for word in range(n_words):
        ids[word] = find(known, hashes[word])
    for word in range(n_words):  # Apart from the look-ups, so that those can overlap.
        firsts[unsigned(n_unknown)] = word
        n_unknown += ids[word] < 0
    size = 1
    while size <= 3 * n_unknown // 2:
        size *= 2
    unknown, count = table[:size], 0
    for row in range(size):
        unknown[row, 1] = 0
    for word in firsts[:n_unknown]:
        slot = _find_slot(unknown, hashes[word])
        if not unknown[slot, 1]:
            unknown[slot, 0], unknown[slot, 1], firsts[count] = hashes[word], count + 1, word
            count += 1
        ids[word] = -numba.int64(unknown[slot, 1])
    return count
