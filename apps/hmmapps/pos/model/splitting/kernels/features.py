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

N_FEATURES, N_PAIR_FEATURES = 48, 3

Lexicon = tuple[Array, Array]
"""A hash table of the known words, and each word's entry, with a last 0 for unknown words."""

# An entry's lowest bits are its binned count, the next its habit of capitals, and then its tag.
CASE_SHIFT, TAG_SHIFT = 2, 4
_COUNT_BITS, _COUNT_AND_CASE_BITS = 3, 15

_MAX_LENGTH = 63
_POWERS = np.cumprod(np.array([1] + [0x1E3779B97F4A7C15] * _MAX_LENGTH, np.uint64))


@inlined
def _hash_span(chars: Characters, start: int, end: int) -> int:
    """Hash the characters `start:end`, or the last `_MAX_LENGTH` of them."""
    length = unsigned(min(end - start, _MAX_LENGTH))
    hashes = chars[5]
    return hashes[unsigned(end)] - hashes[unsigned(end) - length] * _POWERS[length]  # type: ignore[no-any-return]


@inlined
def _hash_word(chars: Characters, start: int, end: int) -> int:
    return hash_key(0, _hash_span(chars, start, end), 0, 0)


@kernel
def hash_words(chars: Characters, starts: Array, ends: Array, keys: Array) -> None:
    """Set keys[w] to the lexicon's key of the characters starts[w]:ends[w]. All are (n_words,)."""
    for word in range(len(keys)):
        keys[word] = _hash_word(chars, starts[word], ends[word])


@inlined
def _look_up(chars: Characters, lexicon: Lexicon, start: int, end: int) -> int:
    return int(numba.int64(lexicon[1][find(lexicon[0], _hash_word(chars, start, end))]))


@inlined
def _describe_shape(classes: Array, start: int, end: int) -> int:
    """Pack a run's first and last classes, its binned length, and whether a space precedes it."""
    first, last = int(classes[unsigned(start)]), int(classes[unsigned(end - 1)])
    has_space = first != PAD and classes[unsigned(start - 1)] == SPACE
    return first << 8 | last << 4 | min(end - start, 5) << 1 | has_space


@inlined
def _find_known_words(
    chars: Characters, runs: Runs, lexicon: Lexicon, gap: int, end: int, left: int, right: int
) -> tuple[int, int, int]:
    """Describe the longest known words that end at the gap, start at it, and cross it."""
    starts, ends = runs
    ending = starting = crossing = 0
    for reach in range(N_PADS):
        start, stop = starts[unsigned(left - reach)], ends[unsigned(right + reach)]
        entry = _look_up(chars, lexicon, start, end)
        ending = entry << 8 | reach if entry else ending
        entry = _look_up(chars, lexicon, gap, stop)
        starting = entry << 8 | reach if entry else starting
    for total in range(N_PADS - 1):
        for reach in range(total + 1):
            start, stop = starts[unsigned(left - reach)], ends[unsigned(right + total - reach)]
            entry = _look_up(chars, lexicon, start, stop)
            crossing = entry << 8 | reach << 4 | total if entry else crossing
    return ending, starting, crossing


@inlined
def _write_gap_features(
    chars: Characters, runs: Runs, lexicon: Lexicon, gap: int, keys: Array, row: int
) -> None:
    codes, classes, _, run_of, _, _ = chars
    starts, ends = runs
    space = int(classes[unsigned(gap - 1)] == SPACE)
    end = gap - space  # of the text on the left
    left, right = run_of[unsigned(end - 1)], run_of[unsigned(gap)]
    place = 2 if left == right else space

    def text(start: int, stop: int) -> int:
        return _hash_span(chars, start, stop)

    def run_text(run: int) -> int:
        return text(starts[unsigned(run)], ends[unsigned(run)])

    def run_shape(run: int) -> int:
        return _describe_shape(classes, starts[unsigned(run)], ends[unsigned(run)])

    def run_entry(run: int) -> int:
        return _look_up(chars, lexicon, starts[unsigned(run)], ends[unsigned(run)])

    def key(template: int, a: int, b: int, c: int) -> int:
        return hash_key(4 * template + place, a, b, c)

    # The nearest runs, l1 and r1, stop at the gap. A chunk is what lies between two spaces.
    start1, start2 = starts[unsigned(left)], starts[unsigned(left - 1)]
    stop1, stop2 = ends[unsigned(right)], ends[unsigned(right + 1)]
    chunk_start, chunk_stop = start1, stop1
    for reach in range(1, N_PADS):
        if classes[unsigned(chunk_start - 1)] > SPACE:
            chunk_start = starts[unsigned(left - reach)]
        if classes[unsigned(chunk_stop)] > SPACE:
            chunk_stop = ends[unsigned(right + reach)]
    l1, r1, l2, r2 = text(start1, end), text(gap, stop1), run_text(left - 1), run_text(right + 1)
    shape_l1, shape_r1 = _describe_shape(classes, start1, end), _describe_shape(classes, gap, stop1)
    shape_l2, shape_r2 = run_shape(left - 1), run_shape(right + 1)
    shape_l3, shape_r3 = run_shape(left - 2), run_shape(right + 2)
    entry_l1, entry_r1 = _look_up(chars, lexicon, start1, end), _look_up(chars, lexicon, gap, stop1)
    entry_l2, entry_r2 = run_entry(left - 1), run_entry(right + 1)
    tag_l1, tag_r1 = entry_l1 >> TAG_SHIFT, entry_r1 >> TAG_SHIFT
    tag_l2, tag_r2 = entry_l2 >> TAG_SHIFT, entry_r2 >> TAG_SHIFT
    class_l, class_r = classes[unsigned(end - 1)], classes[unsigned(gap)]
    ending, starting, crossing = _find_known_words(chars, runs, lexicon, gap, end, left, right)
    sizes = (_COUNT_BITS << 8) + 255  # of such a word, the count and the reach

    found = (
        key(1, class_l, class_r, 0),
        hash_key(2, codes[unsigned(end - 1)], 0, 0),
        hash_key(3, codes[unsigned(gap)], 0, 0),
        key(4, text(end - 2, end), 0, 0),
        key(5, text(end - 3, end), class_r, 0),
        key(6, text(end - 1, gap + 1), 0, 0),
        key(7, text(gap, gap + 2), 0, 0),
        key(8, text(gap, gap + 3), 0, 0),
        key(9, text(end - 2, gap + 1), 0, 0),
        key(10, text(end - 1, gap + 2), 0, 0),
        key(11, l1, 0, 0),
        key(12, r1, 0, 0),
        key(13, l2, class_l, 0),
        key(14, r2, class_r, 0),
        key(15, l1, r1, 0),
        key(16, l2, l1, class_r),
        key(17, r1, r2, class_l),
        key(18, text(start2, stop1), 0, 0),
        key(19, text(start1, stop2), 0, 0),
        key(20, text(chunk_start, end), 0, 0),
        key(21, text(gap, chunk_stop), 0, 0),
        key(22, l1, shape_r1, 0),
        key(23, shape_l1, r1, 0),
        key(24, shape_l1, shape_r1, 0),
        key(25, shape_l2, shape_l1, class_r),
        key(26, class_l, shape_r1, shape_r2),
        key(27, shape_l3 << 12 | shape_l2, shape_l1, shape_r1 >> 4),
        key(28, shape_l2 << 12 | shape_l1, shape_r1, shape_r2),
        key(29, class_l, shape_r1 << 12 | shape_r2, shape_r3),
        key(30, entry_l1 & _COUNT_BITS, entry_r1 & _COUNT_BITS, class_l << 4 | class_r),
        key(31, entry_r1 & _COUNT_AND_CASE_BITS, class_l, shape_r1 >> 4),
        key(32, entry_l2 & _COUNT_AND_CASE_BITS, shape_l2 >> 4, class_l << 4 | class_r),
        key(33, tag_l1, tag_r1, class_r),
        key(34, tag_l2, tag_l1, class_l << 4 | class_r),
        key(35, tag_r1, tag_r2, class_l << 4 | class_r),
        key(36, l1, tag_r1, 0),
        key(37, tag_l1, r1, 0),
        key(38, crossing & sizes, class_l, class_r),
        key(39, ending & sizes, starting & sizes, 0),
        key(40, ending & 255, starting & 255, crossing & sizes),
        key(41, crossing, 0, 0),
        key(42, ending >> TAG_SHIFT + 8, starting >> TAG_SHIFT + 8, (ending | starting << 4) & 255),
        key(43, ending & sizes, r1, 0),
        key(44, l1, starting & sizes, 0),
        key(45, text(starts[unsigned(left - 2)], start2), class_l, class_r),
        key(46, text(max(stop2 - 2, gap), stop2), r1, 0),
        key(47, text(max(ends[unsigned(left - 1)] - 2, 0), ends[unsigned(left - 1)]), class_l, 0),
        key(48, l1 == r1, l2 == r1, l1 == r2),
    )
    for column in range(N_FEATURES):
        keys[row, column] = found[column]


@kernel
def extract_features(
    chars: Characters, runs: Runs, lexicon: Lexicon, gaps: Array, keys: Array
) -> None:
    """Fill `keys`, (n_gaps, N_FEATURES + N_PAIR_FEATURES), with the hashed features of `gaps`.

    The last columns score a gap's label together with that of the listed gap before it, by the text
    between the two. They are all 0 at the first gap, and at the start of a paragraph.
    """
    classes = chars[1]
    for row in range(len(gaps)):
        gap = gaps[row]
        _write_gap_features(chars, runs, lexicon, gap, keys, row)
        if row == 0 or classes[gap - 1] == PAD:
            for column in range(N_FEATURES, N_FEATURES + N_PAIR_FEATURES):
                keys[row, column] = 0
            continue
        start, end = gaps[row - 1], gap - (classes[gap - 1] == SPACE)
        spaces = 2 * (classes[start - 1] == SPACE) + gap - end
        n_runs = min(chars[3][gap] - chars[3][start], 4)
        between = _hash_span(chars, start, end) if n_runs < 4 else unsigned(0)
        entry = _look_up(chars, lexicon, start, end)
        keys[row, N_FEATURES] = hash_key(
            1001, spaces, n_runs, classes[start] << 4 | classes[end - 1]
        )
        keys[row, N_FEATURES + 1] = hash_key(1002, spaces, between, 0)
        keys[row, N_FEATURES + 2] = hash_key(1003, spaces, n_runs, entry & _COUNT_BITS)
