"""Maps typed quotes, dashes and brackets to a corpus's conventions, such as `--` and `-LRB-`."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from hmmapps.pos.model.scorer import Scorer
from hmmcore.arrays import Ints

OPENING, CLOSING = ("``", '"', "\u201c", "''"), ("''", '"', "\u201d")
DASHES = ("--", "\u2014", "\u2013", "-")
VARIANTS = {
    '"': CLOSING,
    "\u201c": OPENING,
    "\u201d": CLOSING,
    "\u2018": ("`", "'"),
    "\u2019": ("'",),
    "\u2013": DASHES,
    "\u2014": DASHES,
    "\u2026": ("...",),
    "(": ("-LRB-",),
    ")": ("-RRB-",),
    "[": ("-LSB-", "(", "-LRB-"),
    "]": ("-RSB-", ")", "-RRB-"),
    "{": ("-LCB-", "(", "-LRB-"),
    "}": ("-RCB-", ")", "-RRB-"),
}
APOSTROPHE = "\u2019"


class PunctuationNormaliser:
    """Replaces punctuation that is not in a model's lexicon by a variant that is."""

    def __init__(self, scorer: Scorer) -> None:
        self.knows = scorer.knows
        self.marks = {}
        for mark, others in VARIANTS.items():
            if (variant := self._find_known(mark, *others)) != mark:
                self.marks[mark] = variant
        self.opening_quote = self._find_known('"', *OPENING)
        self._sought = {*self.marks, APOSTROPHE}

    def normalise(self, words: list[str], lengths: Ints) -> list[str]:
        """Return the tokens with their punctuation replaced.

        The joined text is searched, so that tokens without such marks cost almost nothing.
        """
        text = join_with_nulls(words)
        if not (marks := [*filter(text.__contains__, self._sought)]):
            return words
        result = words.copy()
        for mark in marks:
            positions = list(_find_tokens_with(mark, text))
            for position in positions:
                if words[position] == mark:
                    result[position] = self.marks.get(mark, mark)
            if mark == '"':
                quotes = [position for position in positions if words[position] == mark]
                for position in _find_opening_quotes(quotes, lengths):
                    result[position] = self.opening_quote
            elif mark == APOSTROPHE:
                straight = [words[position].replace(mark, "'") for position in positions]
                better = self.knows(straight) & ~self.knows(
                    [words[position] for position in positions]
                )
                for found in better.nonzero()[0].tolist():
                    result[positions[found]] = straight[found]
        return result

    def _find_known(self, *variants: str) -> str:
        return variants[int(self.knows(list(variants)).argmax())]


def join_with_nulls(words: list[str]) -> str:
    """Join words with a null character after each. A null inside a word becomes a space."""
    text = "\0".join(words) + "\0"
    if text.count("\0") == len(words):
        return text
    return "".join(word.replace("\0", " ") + "\0" for word in words)


def _find_tokens_with(mark: str, text: str) -> Iterator[int]:
    return accumulate(piece.count("\0") for piece in text.split(mark)[:-1])


def _find_opening_quotes(quotes: list[int], lengths: Ints) -> Iterator[int]:
    """Yield the positions of opening quotes.

    Quotes alternate within a sentence, but one at its very end always closes.
    """
    ends = lengths.cumsum().tolist()
    open_until = 0
    for position in quotes:
        end = ends[bisect_right(ends, position)]
        if open_until == end or position == end - 1:
            open_until = 0
        else:
            open_until = end
            yield position
