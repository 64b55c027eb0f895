"""Quotes, dashes and brackets as people type them, and as corpora spell them."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from hmmapps.pos.model.scorer import Ints, Scorer

OPENING, CLOSING = ("``", '"', "\u201c", "''"), ("''", '"', "\u201d")
DASHES = ("--", "\u2014", "\u2013", "-")
OTHER_SPELLINGS = {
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


class Speller:
    """Respells what a model does not know as something that it does."""

    def __init__(self, scorer: Scorer) -> None:
        self.knows = scorer.knows
        self.signs = {}
        for sign, others in OTHER_SPELLINGS.items():
            if (spelling := self._first_known(sign, *others)) != sign:
                self.signs[sign] = spelling
        self.opening_quote = self._first_known('"', *OPENING)
        self._sought = {*self.signs, APOSTROPHE}

    def respelt(self, words: list[str], lengths: Ints) -> list[str]:
        """Searches the joined text, so that only the few words concerned cost anything."""
        signs = [*filter("".join(words).__contains__, self._sought)]
        if not signs:
            return words
        text, respelt = joined(words), words.copy()
        for sign in signs:
            places = list(_words_with(sign, text))
            for place in places:
                if words[place] == sign:
                    respelt[place] = self.signs.get(sign, sign)
            if sign == '"':
                quotes = [place for place in places if words[place] == sign]
                for place in _opening(quotes, lengths):
                    respelt[place] = self.opening_quote
            elif sign == APOSTROPHE:
                straight = [words[place].replace(sign, "'") for place in places]
                better = self.knows(straight) & ~self.knows([words[place] for place in places])
                for found in better.nonzero()[0].tolist():
                    respelt[places[found]] = straight[found]
        return respelt

    def _first_known(self, *spellings: str) -> str:
        return spellings[int(self.knows(list(spellings)).argmax())]


def joined(words: list[str]) -> str:
    """With a null character after each word. One inside a word becomes a space."""
    text = "\0".join(words) + "\0"
    if text.count("\0") == len(words):
        return text
    return "".join(word.replace("\0", " ") + "\0" for word in words)


def _words_with(sign: str, text: str) -> Iterator[int]:
    return accumulate(piece.count("\0") for piece in text.split(sign)[:-1])


def _opening(quotes: list[int], lengths: Ints) -> Iterator[int]:
    """In a sentence, quotes open and close by turns, but one at its very end closes."""
    ends = lengths.cumsum().tolist()
    open_until = 0
    for place in quotes:
        end = ends[bisect_right(ends, place)]
        if open_until == end or place == end - 1:
            open_until = 0
        else:
            open_until = end
            yield place
