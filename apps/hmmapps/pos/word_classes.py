"""Classes that stand in for words not seen in training: a shape, and an ending."""

from collections.abc import Container

LONGEST_ENDING = 4
ANY_WORD = ""


def classes_of(word: str) -> list[str]:
    """The word's classes from the widest to the narrowest, each inside the one before."""
    shape, lower = _shape(word), word.lower()
    lengths = range(1, min(LONGEST_ENDING, len(lower)) + 1)
    return [ANY_WORD, f"{shape}:", *(f"{shape}:{lower[-length:]}" for length in lengths)]


def narrowest_class(word: str, known: Container[str]) -> str:
    return next(name for name in reversed(classes_of(word)) if name in known)


def _shape(word: str) -> str:
    """Only Unicode's categories are used, so that it serves any script."""
    has_letter = any(map(str.isalpha, word))
    if any(map(str.isdigit, word)):
        return "mixed" if has_letter else "number"
    if not has_letter:
        return "symbol"
    case = "upper" if word.isupper() else "capital" if word[0].isupper() else "lower"
    return f"{case}-hyphen" if "-" in word else case
