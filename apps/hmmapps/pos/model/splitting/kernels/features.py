"""The feature templates of a gap: its characters, its runs, and the known words around it."""

import numba
import numpy as np

from hmmapps.pos.model.hybrid.kernels.hashing import find, hash_key
from hmmapps.pos.model.splitting.kernels.reading import (
    N_PADS,
    PAD,
    SPACE,
    Characters,
    Runs,
)
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array
from hmmcore.kernels.jit import inlined_int64

N_FEATURES, N_PAIR_FEATURES = 48, 3

Lexicon = tuple[Array, Array]
"""A hash table of the known words, and each word's entry, with a last 0 for unknown words."""

# An entry's lowest bits are its binned count, the next its habit of capitals, and then its tag.
CASE_SHIFT, TAG_SHIFT = 2, 4
_COUNT_BITS, _COUNT_AND_CASE_BITS = 3, 15

_MAX_LENGTH = 63
_POWERS = np.cumprod(np.array([1] + [0x1E3779B97F4A7C15] * _MAX_LENGTH, np.uint64))


@inlined_int64
def _hash_span(hashes: Array, start: int, end: int) -> int:
    """Hash the characters `start:end`, or the last `_MAX_LENGTH` of them."""
    length = unsigned(min(end - start, _MAX_LENGTH))
    return hashes[unsigned(end)] - hashes[unsigned(end) - length] * _POWERS[length]  # type: ignore[no-any-return]


@inlined_int64
def _hash_word(hashes: Array, start: int, end: int) -> int:
    return hash_key(0, _hash_span(hashes, start, end), 0, 0)


@kernel
def hash_words(chars: Characters, starts: Array, ends: Array, keys: Array) -> None:
    """Set keys[w] to the lexicon's key of the characters starts[w]:ends[w]. All are (n_words,)."""
    for word in range(len(keys)):
        keys[word] = _hash_word(chars[5], starts[word], ends[word])


@inlined_int64
def _look_up(hashes: Array, lexicon: Lexicon, start: int, end: int) -> int:
    entry: int = numba.int64(lexicon[1][find(lexicon[0], _hash_word(hashes, start, end))])
    return entry


@inlined_int64
def _describe_shape(classes: Array, start: int, end: int) -> int:
    """Pack a run's first and last classes, its binned length, and whether a space precedes it."""
    first, last = classes[unsigned(start)], classes[unsigned(end - 1)]
    has_space = first != PAD and classes[unsigned(start - 1)] == SPACE
    shape: int = first << 8 | last << 4 | min(end - start, 5) << 1 | has_space
    return shape


@inlined
def _find_known_words(
    hashes: Array, runs: Runs, lexicon: Lexicon, gap: int, end: int, left: int, right: int
) -> tuple[int, int, int]:
    """Describe the longest known words that end at the gap, start at it, and cross it."""
    starts, ends = runs
    ending = starting = crossing = 0
    for reach in range(N_PADS):
        start, stop = starts[unsigned(left - reach)], ends[unsigned(right + reach)]
        entry = _look_up(hashes, lexicon, start, end)
        ending = entry << 8 | reach if entry else ending
        entry = _look_up(hashes, lexicon, gap, stop)
        starting = entry << 8 | reach if entry else starting
    for total in range(N_PADS - 1):
        for reach in range(total + 1):
            start, stop = starts[unsigned(left - reach)], ends[unsigned(right + total - reach)]
            entry = _look_up(hashes, lexicon, start, stop)
            crossing = entry << 8 | reach << 4 | total if entry else crossing
    return ending, starting, crossing


@inlined_int64
def _key(template: int, place: int, a: int, b: int, c: int) -> int:
    return hash_key(4 * template + place, a, b, c)


@inlined
def _write_gap_features(
    chars: Characters, runs: Runs, lexicon: Lexicon, gap: int, keys: Array, row: int
) -> None:
    codes, classes, _, run_of, _, hashes = chars
    starts, ends = runs
    space = numba.int64(classes[unsigned(gap - 1)] == SPACE)
    end = gap - space  # of the text on the left
    left, right = run_of[unsigned(end - 1)], run_of[unsigned(gap)]
    place = 2 if left == right else space

    # The nearest runs, l1 and r1, stop at the gap. A chunk is what lies between two spaces.
    start1, stop1 = starts[unsigned(left)], ends[unsigned(right)]
    start2, end2 = starts[unsigned(left - 1)], ends[unsigned(left - 1)]
    start3, end3 = starts[unsigned(left - 2)], ends[unsigned(left - 2)]
    begin2, stop2 = starts[unsigned(right + 1)], ends[unsigned(right + 1)]
    begin3, stop3 = starts[unsigned(right + 2)], ends[unsigned(right + 2)]
    chunk_start, chunk_stop = start1, stop1
    for reach in range(1, N_PADS):
        if classes[unsigned(chunk_start - 1)] > SPACE:
            chunk_start = starts[unsigned(left - reach)]
        if classes[unsigned(chunk_stop)] > SPACE:
            chunk_stop = ends[unsigned(right + reach)]
    l1, r1 = _hash_span(hashes, start1, end), _hash_span(hashes, gap, stop1)
    l2, r2 = _hash_span(hashes, start2, end2), _hash_span(hashes, begin2, stop2)
    shape_l1, shape_r1 = _describe_shape(classes, start1, end), _describe_shape(classes, gap, stop1)
    shape_l2 = _describe_shape(classes, start2, end2)
    shape_r2 = _describe_shape(classes, begin2, stop2)
    shape_l3 = _describe_shape(classes, start3, end3)
    shape_r3 = _describe_shape(classes, begin3, stop3)
    entry_l1 = _look_up(hashes, lexicon, start1, end)
    entry_r1 = _look_up(hashes, lexicon, gap, stop1)
    entry_l2 = _look_up(hashes, lexicon, start2, end2)
    entry_r2 = _look_up(hashes, lexicon, begin2, stop2)
    tag_l1, tag_r1 = entry_l1 >> TAG_SHIFT, entry_r1 >> TAG_SHIFT
    tag_l2, tag_r2 = entry_l2 >> TAG_SHIFT, entry_r2 >> TAG_SHIFT
    class_l, class_r = classes[unsigned(end - 1)], classes[unsigned(gap)]
    ending, starting, crossing = _find_known_words(hashes, runs, lexicon, gap, end, left, right)
    sizes = (_COUNT_BITS << 8) + 255  # of such a word, the count and the reach

    # Two tuples, since Python builds one of over 30 items by appending, which compiles slowly.
    first = (
        _key(1, place, class_l, class_r, 0),
        hash_key(2, codes[unsigned(end - 1)], 0, 0),
        hash_key(3, codes[unsigned(gap)], 0, 0),
        _key(4, place, _hash_span(hashes, end - 2, end), 0, 0),
        _key(5, place, _hash_span(hashes, end - 3, end), class_r, 0),
        _key(6, place, _hash_span(hashes, end - 1, gap + 1), 0, 0),
        _key(7, place, _hash_span(hashes, gap, gap + 2), 0, 0),
        _key(8, place, _hash_span(hashes, gap, gap + 3), 0, 0),
        _key(9, place, _hash_span(hashes, end - 2, gap + 1), 0, 0),
        _key(10, place, _hash_span(hashes, end - 1, gap + 2), 0, 0),
        _key(11, place, l1, 0, 0),
        _key(12, place, r1, 0, 0),
        _key(13, place, l2, class_l, 0),
        _key(14, place, r2, class_r, 0),
        _key(15, place, l1, r1, 0),
        _key(16, place, l2, l1, class_r),
        _key(17, place, r1, r2, class_l),
        _key(18, place, _hash_span(hashes, start2, stop1), 0, 0),
        _key(19, place, _hash_span(hashes, start1, stop2), 0, 0),
        _key(20, place, _hash_span(hashes, chunk_start, end), 0, 0),
        _key(21, place, _hash_span(hashes, gap, chunk_stop), 0, 0),
        _key(22, place, l1, shape_r1, 0),
        _key(23, place, shape_l1, r1, 0),
        _key(24, place, shape_l1, shape_r1, 0),
    )
    second = (
        _key(25, place, shape_l2, shape_l1, class_r),
        _key(26, place, class_l, shape_r1, shape_r2),
        _key(27, place, shape_l3 << 12 | shape_l2, shape_l1, shape_r1 >> 4),
        _key(28, place, shape_l2 << 12 | shape_l1, shape_r1, shape_r2),
        _key(29, place, class_l, shape_r1 << 12 | shape_r2, shape_r3),
        _key(30, place, entry_l1 & _COUNT_BITS, entry_r1 & _COUNT_BITS, class_l << 4 | class_r),
        _key(31, place, entry_r1 & _COUNT_AND_CASE_BITS, class_l, shape_r1 >> 4),
        _key(32, place, entry_l2 & _COUNT_AND_CASE_BITS, shape_l2 >> 4, class_l << 4 | class_r),
        _key(33, place, tag_l1, tag_r1, class_r),
        _key(34, place, tag_l2, tag_l1, class_l << 4 | class_r),
        _key(35, place, tag_r1, tag_r2, class_l << 4 | class_r),
        _key(36, place, l1, tag_r1, 0),
        _key(37, place, tag_l1, r1, 0),
        _key(38, place, crossing & sizes, class_l, class_r),
        _key(39, place, ending & sizes, starting & sizes, 0),
        _key(40, place, ending & 255, starting & 255, crossing & sizes),
        _key(41, place, crossing, 0, 0),
        _key(
            42,
            place,
            ending >> TAG_SHIFT + 8,
            starting >> TAG_SHIFT + 8,
            (ending | starting << 4) & 255,
        ),
        _key(43, place, ending & sizes, r1, 0),
        _key(44, place, l1, starting & sizes, 0),
        _key(45, place, _hash_span(hashes, start3, start2), class_l, class_r),
        _key(46, place, _hash_span(hashes, max(stop2 - 2, gap), stop2), r1, 0),
        _key(47, place, _hash_span(hashes, max(end2 - 2, 0), end2), class_l, 0),
        _key(48, place, l1 == r1, l2 == r1, l1 == r2),
    )
    for column in range(len(first)):
        keys[row, column], keys[row, len(first) + column] = first[column], second[column]


@kernel
def extract_features(
    chars: Characters, runs: Runs, lexicon: Lexicon, gaps: Array, keys: Array
) -> None:
    """Fill `keys`, (n_gaps, N_FEATURES + N_PAIR_FEATURES), with the hashed features of `gaps`.

    The last columns score a gap's label together with that of the listed gap before it, by the text
    between the two. They are all 0 at the first gap, and at the start of a paragraph.
    """
    _, classes, _, run_of, _, hashes = chars
    for row in range(len(gaps)):
        gap = gaps[row]
        _write_gap_features(chars, runs, lexicon, gap, keys, row)
        if row == 0 or classes[gap - 1] == PAD:
            for column in range(N_FEATURES, N_FEATURES + N_PAIR_FEATURES):
                keys[row, column] = 0
            continue
        start, end = gaps[row - 1], gap - (classes[gap - 1] == SPACE)
        spaces = 2 * (classes[start - 1] == SPACE) + gap - end
        n_runs = min(run_of[gap] - run_of[start], 4)
        between = _hash_span(hashes, start, end) if n_runs < 4 else unsigned(0)
        entry = _look_up(hashes, lexicon, start, end)
        keys[row, N_FEATURES] = hash_key(
            1001, spaces, n_runs, classes[start] << 4 | classes[end - 1]
        )
        keys[row, N_FEATURES + 1] = hash_key(1002, spaces, between, 0)
        keys[row, N_FEATURES + 2] = hash_key(1003, spaces, n_runs, entry & _COUNT_BITS)
