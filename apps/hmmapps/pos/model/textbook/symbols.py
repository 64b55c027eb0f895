"""What the HMM emits: the words it has seen, and for the others a shape with an ending."""

from collections.abc import Container, Iterable
from itertools import repeat

import numpy as np

from hmmapps.pos.model.corpus import composed
from hmmapps.pos.model.scorer import Ints

LONGEST_ENDING = 4
ANY_WORD = ""


class Symbols:
    """The classes' numbers follow those of the words."""

    def __init__(self, words: Iterable[str], classes: Iterable[str]) -> None:
        self.words = numbered(words)
        self.classes = numbered(classes, start=len(self.words))

    def __len__(self) -> int:
        return len(self.words) + len(self.classes)

    def of(self, words: list[str], lengths: Ints) -> Ints:
        symbols = np.fromiter(map(self.words.get, words, repeat(-1)), np.int64, len(words))
        unseen = np.flatnonzero(symbols < 0)
        are_first = np.isin(unseen, np.cumsum(lengths) - lengths).tolist()
        cases = list(zip(map(words.__getitem__, unseen.tolist()), are_first, strict=True))
        stand_ins = {case: self._stand_in(*case) for case in set(cases)}
        symbols[unseen] = list(map(stand_ins.__getitem__, cases))
        return symbols

    def _stand_in(self, word: str, is_first: bool) -> int:
        word = composed(word)
        spelling = known_spelling(word, is_first, self.words)
        if spelling is None:
            return self.classes[narrowest_class(word, self.classes)]
        return self.words[spelling]


def known_spelling(word: str, is_first: bool, known: Container[str]) -> str | None:
    if word in known:
        return word
    capitals_say_little = is_first or word.isupper()
    return word.lower() if capitals_say_little and word.lower() in known else None


def classes_of(word: str) -> list[str]:
    """The word's classes from the widest to the narrowest, each inside the one before."""
    shape, lower = _shape(word), word.lower()
    lengths = range(1, min(LONGEST_ENDING, len(lower)) + 1)
    return [ANY_WORD, f"{shape}:", *(f"{shape}:{lower[-length:]}" for length in lengths)]


def narrowest_class(word: str, known: Container[str]) -> str:
    return next(filter(known.__contains__, reversed(classes_of(word))))


def _shape(word: str) -> str:
    """Only Unicode's categories are used, so that it serves any script."""
    has_letter = any(map(str.isalpha, word))
    if any(map(str.isdigit, word)):
        return "mixed" if has_letter else "number"
    if not has_letter:
        return "symbol"
    case = "upper" if word.isupper() else "capital" if word[0].isupper() else "lower"
    return f"{case}-hyphen" if "-" in word else case


def numbered(names: Iterable[str], start: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, start)}
