"""Parse the tables of a profile in HMMER3's text, which are nearly all of a library's bytes."""

import math

from hmmapps.genome.profile.data.family import DM, IM, N_TRANSITIONS
from hmmcore import inlined, kernel
from hmmcore.arrays import Array, Floats

END_OF_TEXT = "\n\0"  # It must follow the text, so that no loop has to check for the end.
WHOLE, TRUNCATED, WRONG_START, TOO_FEW_EMISSIONS, TOO_FEW_TRANSITIONS, WRONG_SUM = range(6)

_END, _NEWLINE, _SPACE, _HASH, _STAR, _PLUS, _MINUS, _POINT, _SLASH = b"\0\n #*+-./"
_ZERO, _NINE, _C, _E, _LOWER_E, _H = b"09CEeH"
_TOLERANCE = 0.01


@inlined
def _next_line(text: Array, at: int) -> int:
    """Return where the next line that is neither empty nor a comment has its first word."""
    while text[at] != _END:
        while text[at] != _NEWLINE:
            at += 1
        while _END < text[at] <= _SPACE:
            at += 1
        if text[at] != _HASH:
            break
    return at


@inlined
def _read_digits(text: Array, at: int, value: float) -> tuple[float, int]:
    while _ZERO <= text[at] <= _NINE:
        value, at = 10 * value + (text[at] - _ZERO), at + 1
    return value, at


@inlined
def _read_number(text: Array, at: int) -> tuple[float, int]:
    """Return the line's next word as a number, or NaN, and its end. A star is infinity."""
    while text[at] <= _SPACE and text[at] != _NEWLINE:
        at += 1
    if text[at] == _STAR:
        return math.inf, at + 1
    scale = -1.0 if text[at] == _MINUS else 1.0
    first = at + (scale < 0)
    value, at = _read_digits(text, first, 0.0)
    if text[at] == _POINT:
        point = at
        value, at = _read_digits(text, point + 1, value)
        for _ in range(at - point - 1):
            scale *= 10
    if text[at] == _E or text[at] == _LOWER_E:
        sign = text[at + 1]
        power, at = _read_digits(text, at + 1 + (sign == _PLUS) + (sign == _MINUS), 0.0)
        scale *= 10.0 ** (power if sign == _MINUS else -power)
    return value / scale if at > first and text[at] <= _SPACE else math.nan, at


@inlined
def _read_probabilities(text: Array, at: int, table: Floats, row: int) -> tuple[bool, int]:
    for column in range(table.shape[1]):
        cost, at = _read_number(text, at)
        if math.isnan(cost):
            return False, at
        table[row, column] = math.exp(-cost)
    return True, at


@inlined
def _normalise(table: Floats, row: int, first: int, end: int) -> bool:
    total = 0.0
    for column in range(first, end):
        total += table[row, column]
    for column in range(first, end):
        table[row, column] /= total
    return abs(total - 1) <= _TOLERANCE


@kernel
def parse_tables(
    text: Array, at: int, emissions: Floats, transitions: Floats
) -> tuple[int, int, int]:
    """Fill the tables of a `Family` from the bytes after `at`, which is in the line `HMM`.

    Returns `WHOLE` or the fault, where in the text that was, and the column that was due.
    """
    at = _next_line(text, _next_line(text, at))
    if text[at] == _C:  # COMPO, the mean composition
        at = _next_line(text, at)
    for k in range(len(transitions)):
        if text[at] == _END or text[at] == _H:
            return TRUNCATED, at, k
        if k > 0:
            number, at = _read_number(text, at)
            if number != k:
                return WRONG_START, at, k
            is_whole, at = _read_probabilities(text, at, emissions, k - 1)
            if not (is_whole and _normalise(emissions, k - 1, 0, emissions.shape[1])):
                return WRONG_SUM if is_whole else TOO_FEW_EMISSIONS, at, k
            at = _next_line(text, at)
        at = _next_line(text, at)  # Insert states get the background, as in HMMER's searches.
        if text[at] == _END or text[at] == _H:
            return TRUNCATED, at, k
        is_whole, at = _read_probabilities(text, at, transitions, k)
        if not is_whole:
            return TOO_FEW_TRANSITIONS, at, k
        for first, end in ((0, IM), (IM, DM), (DM, N_TRANSITIONS)):
            if not _normalise(transitions, k, first, end):
                return WRONG_SUM, at, k
        at = _next_line(text, at)
    if text[at] == _SLASH and text[at + 1] == _SLASH:
        return WHOLE, _next_line(text, at), 0
    return TRUNCATED if text[at] == _END or text[at] == _H else WRONG_START, at, len(transitions)
