"""The HMM's output alphabet: known words, and classes of shape and suffix for unknown ones."""

from collections.abc import Container, Iterable
from itertools import repeat

import numpy as np

from hmmapps.pos.data.sentence import to_nfc
from hmmcore.arrays import Ints

MAX_SUFFIX_LENGTH = 4
ANY_WORD = ""


class Symbols:
    """The ids of the symbols: first the words, then the unknown-word classes."""

    def __init__(self, words: Iterable[str], classes: Iterable[str]) -> None:
        self.words = assign_ids(words)
        self.classes = assign_ids(classes, start=len(self.words))

    def __len__(self) -> int:
        return len(self.words) + len(self.classes)

    def encode(self, words: list[str], lengths: Ints) -> Ints:
        """Return the symbol id of each token of concatenated sentences."""
        symbols = np.fromiter(map(self.words.get, words, repeat(-1)), np.int64, len(words))
        unseen = np.flatnonzero(symbols < 0)
        are_first = np.isin(unseen, np.cumsum(lengths) - lengths).tolist()
        cases = list(zip(map(words.__getitem__, unseen.tolist()), are_first, strict=True))
        substitutes = {case: self._encode_unknown(*case) for case in set(cases)}
        symbols[unseen] = list(map(substitutes.__getitem__, cases))
        return symbols

    def _encode_unknown(self, word: str, is_first: bool) -> int:
        word = to_nfc(word)
        form = find_known_form(word, is_first, self.words)
        if form is None:
            return self.classes[find_narrowest_class(word, self.classes)]
        return self.words[form]


def find_known_form(word: str, is_first: bool, known: Container[str]) -> str | None:
    """Return the word if it is known, or its known lower case if it is initial or all capitals."""
    if word in known:
        return word
    is_case_uninformative = is_first or word.isupper()
    return word.lower() if is_case_uninformative and word.lower() in known else None


def list_classes(word: str) -> list[str]:
    """Return the word's nested classes: any word, its shape, then ever longer suffixes."""
    shape, lower = _classify_shape(word), word.lower()
    lengths = range(1, min(MAX_SUFFIX_LENGTH, len(lower)) + 1)
    return [ANY_WORD, f"{shape}:", *(f"{shape}:{lower[-length:]}" for length in lengths)]


def find_narrowest_class(word: str, known: Container[str]) -> str:
    return next(filter(known.__contains__, reversed(list_classes(word))))


def _classify_shape(word: str) -> str:
    """Return the word's shape, from Unicode categories alone so that it serves any script."""
    has_letter = any(map(str.isalpha, word))
    if any(map(str.isdigit, word)):
        return "mixed" if has_letter else "number"
    if not has_letter:
        return "symbol"
    case = "upper" if word.isupper() else "capital" if word[0].isupper() else "lower"
    return f"{case}-hyphen" if "-" in word else case


def assign_ids(names: Iterable[str], start: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, start)}
