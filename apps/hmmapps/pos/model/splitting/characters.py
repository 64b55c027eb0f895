"""Raw text as the arrays that the learnt tokeniser works on."""

import sys
import unicodedata
from typing import NamedTuple

import numpy as np

from hmmapps.pos.model.splitting.kernels import reading as kinds
from hmmapps.pos.model.splitting.kernels.reading import (
    ANY_LABEL,
    INSIDE,
    N_PADS,
    Characters,
    Runs,
    read_characters,
)
from hmmapps.pos.model.splitting.protected import find_protected
from hmmcore.arrays import Array

# Filled in as characters turn up; memory that is never written costs nothing.
_TABLE = np.zeros((sys.maxunicode + 1, 3), np.uint32)

_LINE_ENDS = "\n\r\x85\u2028\u2029"
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_FOLDED = {"\u2019": "'", "\xb4": "'", "\u2010": "-", "\u2011": "-"}
_CLASS_OF_CATEGORY = {
    "Ps": kinds.OPENING,
    "Pi": kinds.OPENING,
    "Pe": kinds.CLOSING,
    "Pf": kinds.CLOSING,
}
_CLASS_OF_MARKS = {
    ".": kinds.DOT,
    "?!\u0964\u0965\u061f\u06d4\u0589\u1362\u3002\uff01\uff1f": kinds.FULL_STOP,
    ",;:\u060c\u061b\u3001\uff0c\uff1b\uff1a": kinds.COMMA,
    "-": kinds.HYPHEN,
    "'": kinds.APOSTROPHE,
    '"': kinds.QUOTE,
}


class EncodedText(NamedTuple):
    """A text's code points, its `Characters` and `Runs`, and the first character of each line."""

    codes: Array
    chars: Characters
    runs: Runs
    lines: Array


def encode_text(text: str) -> EncodedText:
    """Encode a text that is in NFC. No label is allowed that would cut a protected token."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    forbidden = np.zeros(len(codes) + 1, np.uint8)
    for start, end in find_protected(text):
        forbidden[start] = forbidden[end] = 1 << INSIDE
        forbidden[start + 1 : end] = ANY_LABEL - (1 << INSIDE)
    size = 2 * (len(codes) + 2 * N_PADS)  # Two line ends and a letter become six characters.
    folded, hashes = np.empty(size, np.uint32), np.empty(size + 1, np.uint64)
    classes, allowed = np.empty((2, size), np.uint8)
    offsets, run_of, starts, ends, lines = np.empty((5, size), np.int32)
    chars, runs = (folded, classes, offsets, run_of, allowed, hashes), (starts, ends)
    while (counts := read_characters(codes, forbidden, _TABLE, chars, runs, lines))[0] < 0:
        for code in np.unique(codes[_TABLE[codes, kinds.JOINING] == kinds.UNSEEN]).tolist():
            _TABLE[code] = _describe_character(chr(code))
    n, n_lines = counts
    chars = folded[:n], classes[:n], offsets[:n], run_of[:n], allowed[:n], hashes[: n + 1]
    return EncodedText(codes, chars, runs, lines[:n_lines])


def _describe_character(character: str) -> tuple[int, int, int]:
    """Return the character's folded code point, its class, and how it joins its neighbours."""
    character = _FOLDED.get(character, character)
    code, category = ord(character.lower()[0]), unicodedata.category(character)
    if character.isspace() or character == "\0":
        return code, kinds.SPACE, kinds.LINE_END if character in _LINE_ENDS else kinds.BLANK
    if category == "Nd":
        return ord("0"), kinds.DIGIT, kinds.NUMBER
    if category[0] == "M" or category == "Cf":
        return code, kinds.LETTER, kinds.MARK
    if category[0] == "L":
        name = unicodedata.name(character, "")
        if name.startswith(_UNSPACED_SCRIPTS):
            kind = kinds.IDEOGRAPH if name.startswith("CJK") else kinds.LETTER
            return code, kind, kinds.UNSPACED
        if "KATAKANA" in name:  # It sets loanwords apart, much as capitals set names apart.
            return code, kinds.UPPER, kinds.KATAKANA
        cases = {"Ll": kinds.LOWER, "Lu": kinds.UPPER, "Lt": kinds.UPPER}
        return code, cases.get(category, kinds.LETTER), kinds.SPACED
    if category == "Sc":
        return ord("$"), kinds.SYMBOL, kinds.ALONE
    joining = kinds.UNSPACED if unicodedata.east_asian_width(character) in "WF" else kinds.ALONE
    of_category = _CLASS_OF_CATEGORY.get(category, kinds.SYMBOL)
    found = (kind for marks, kind in _CLASS_OF_MARKS.items() if character in marks)
    return code, next(found, of_category), joining if category[0] == "P" else kinds.ALONE
