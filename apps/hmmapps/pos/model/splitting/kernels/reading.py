"""Turns raw text into the characters and runs that features see, and labels back into words.

The *gap* `i` lies before character `i`, which is not a space; it includes any space before that. A
*run* is a string of letters, a string of digits, or one other character. In a script that is
written without spaces, each letter is a run.
"""

from hmmapps.pos.model.hybrid.kernels.hashing import hash_append
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array
from hmmcore.kernels.jit import inlined_int64

# The labels of a gap: within a word; or before a word of the same token, a token, or a sentence.
INSIDE, WORD, TOKEN, SENTENCE = range(4)
N_LABELS = 4
ANY_LABEL = (1 << N_LABELS) - 1
"""A set of labels has one bit for each."""

# The classes of character, which fit in four bits. PAD stands around each paragraph.
PAD, SPACE, LOWER, UPPER, LETTER, IDEOGRAPH, DIGIT, DOT = range(8)
FULL_STOP, COMMA, HYPHEN, APOSTROPHE, QUOTE, OPENING, CLOSING, SYMBOL = range(8, 16)
N_PADS = 5

# How a character joins its neighbours. A script may be written with or without spaces.
UNSEEN, BLANK, LINE_END, MARK, ALONE, UNSPACED, SPACED, NUMBER, KATAKANA = range(9)
FOLDED, CLASS, JOINING = range(3)
"""The columns of the table of characters."""

Characters = tuple[Array, Array, Array, Array, Array, Array]
"""For each character: its folded code, class, offset in the text, run, allowed labels, and the
hash of all the characters before it.
"""

Runs = tuple[Array, Array]
"""Each run's first character, and the one after its last."""

_NEWLINE, _RETURN = 10, 13


@inlined_int64
def _append(chars: Characters, at: int, folded: int, kind: int, offset: int, run: int) -> None:
    codes, classes, offsets, run_of, allowed, hashes = chars
    index = unsigned(at)
    codes[index], classes[index], offsets[index], run_of[index] = folded, kind, offset, run
    allowed[index] = 0
    hashes[index + unsigned(1)] = hash_append(hashes[index], folded)


@inlined
def _append_pads(chars: Characters, runs: Runs, at: int, offset: int, run: int) -> None:
    for pad in range(N_PADS):
        _append(chars, at + pad, 0, PAD, offset, run + pad)
        runs[0][run + pad], runs[1][run + pad] = at + pad, at + pad + 1


@kernel
def read_characters(
    text: Array, forbidden: Array, table: Array, chars: Characters, runs: Runs, lines: Array
) -> tuple[int, int]:
    """Fill `chars` and `runs` from the code points `text`, (n,), and return two counts.

    White space becomes one space or, with an empty line in it, `N_PADS` pads. A line break between
    two letters of an unspaced script becomes nothing. `forbidden`, (n,), has the labels that no gap
    at an offset may take, and `lines` gets the first character of each line; the pads count as one.
    The counts are of characters and lines, or -1 if `table` lacks a character.
    """
    starts, ends = runs
    chars[5][0] = lines[0] = 0
    _append_pads(chars, runs, 0, 0, 0)
    at, run, n_lines = N_PADS, N_PADS - 1, 1
    before, blanks, line_ends, allowed = ALONE, 0, 2, ANY_LABEL
    for offset in range(len(text)):
        code = text[unsigned(offset)]
        joining = table[code, JOINING]
        allowed &= ~forbidden[unsigned(offset)]
        if joining <= LINE_END:
            if joining == UNSEEN:
                return -1, -1
            blanks += joining == BLANK
            is_second_half = code == _NEWLINE and offset > 0 and text[offset - 1] == _RETURN
            line_ends += joining == LINE_END and not is_second_half
            continue
        if line_ends > 1:
            if at > N_PADS:
                lines[n_lines] = at
                _append_pads(chars, runs, at, offset, run + 1)
                at, run, n_lines = at + N_PADS, run + N_PADS, n_lines + 1
            before, allowed = ALONE, 1 << SENTENCE
        elif blanks or (line_ends and not (before == joining == UNSPACED)):
            _append(chars, at, 32, SPACE, offset - 1, run)
            at, before, allowed = at + 1, ALONE, allowed & ~(1 << WORD) or 1 << TOKEN
        elif joining == MARK:
            allowed = 1 << INSIDE
        if line_ends:
            lines[n_lines] = at
            n_lines += 1
        is_in_run = (joining == before and joining >= SPACED) or (
            joining == MARK and allowed == 1 << INSIDE
        )
        if not is_in_run:
            run, before = run + 1, joining
            starts[unsigned(run)] = at
        _append(chars, at, table[code, FOLDED], table[code, CLASS], offset, run)
        chars[4][unsigned(at)] = allowed or 1 << INSIDE
        at += 1
        ends[unsigned(run)] = at
        blanks, line_ends, allowed = 0, 0, ANY_LABEL
    lines[n_lines] = at
    _append_pads(chars, runs, at, len(text), run + 1)
    return at + N_PADS, n_lines + 1


@kernel
def cut_words(
    text: Array, chars: Characters, labels: Array, spelt: Array, layout: Array, firsts: Array
) -> tuple[int, int, int]:
    """Cut the text at the gaps' `labels`, (n_characters,), and return the sizes of three results.

    `spelt` gets the words' code points with a zero before each word, `layout` a row for each word,
    and `firsts` the first word of each sentence.
    """
    classes, offsets = chars[1], chars[2]
    n_spelt = n_words = n_sentences = 0
    for at in range(N_PADS, len(labels)):
        if classes[unsigned(at)] <= SPACE:
            continue
        label, offset = labels[unsigned(at)], offsets[unsigned(at)]
        if label != INSIDE:
            firsts[unsigned(n_sentences)] = n_words
            layout[unsigned(n_words), 0], layout[unsigned(n_words), 2] = offset, label == WORD
            spelt[unsigned(n_spelt)] = 0
            n_spelt, n_words = n_spelt + 1, n_words + 1
            n_sentences += label == SENTENCE
        elif classes[unsigned(at - 1)] == SPACE:
            spelt[unsigned(n_spelt)] = 32
            n_spelt += 1
        spelt[unsigned(n_spelt)] = text[unsigned(offset)]
        layout[unsigned(n_words - 1), 1] = offset + 1
        n_spelt += 1
    return n_spelt, n_words, n_sentences
