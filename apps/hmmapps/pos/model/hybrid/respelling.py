"""Respells informal English, so that a model trained for it reads every case and every emoji.

A sentence in lower case, in capitals or in a headline's title case has no capitals to mark its
names, so its words need counts and weights of their own. It is written in a second alphabet,
Unicode's full-width letters, in which the model has seen all its training text once more.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, islice, pairwise

from hmmcore.arrays import Bools

HANDLE, HASHTAG, SMILEY = "@user", "#tag", ":)"
"""What stands for every handle, hashtag and emoji."""

MINOR_WORDS = frozenset(
    "a an and as at but by for from in into of on or the to vs with s".split()  # noqa: SIM905
)
"""The words that title case leaves in lower case."""

_FULL_WIDTH_OFFSET = 0xFEE0
_SECOND_ALPHABET = {
    ord(character): ord(character) + _FULL_WIDTH_OFFSET
    for character in string.ascii_lowercase + string.digits
}
_MAJOR_WORD_IN_LOWER_CASE = re.compile(rf" (?!(?:{'|'.join(sorted(MINOR_WORDS))}|n't)\b)[a-z]")
_HANDLE_OR_HASHTAG = re.compile(r"[@#]\d*[^\W\d]\w*")
_EMOJI = re.compile("[\u2190-\u2bff\U0001f000-\U0001faff]|.\ufe0f")
_MIN_HEADLINE_WORDS, _MIN_COMMON_FRACTION = 3, 0.6
_CACHED_WORDS = 1 << 13


def respell(words: list[str], lengths: list[int], knows: Callable[[list[str]], Bools]) -> list[str]:
    """Return the tokens of concatenated sentences as the model knows them."""
    result, doubtful = words.copy(), []
    for start, end in pairwise(accumulate(lengths, initial=0)):
        text = " ".join(words[start:end])
        if not text.isascii() or "@" in text or "#" in text:
            result[start:end] = standardise(words[start:end])
            text = " ".join(result[start:end])
        if text.islower():
            result[start:end] = fold_case(result[start:end])
        elif not _MAJOR_WORD_IN_LOWER_CASE.search(text):
            doubtful.append((slice(start, end), text.isupper()))
    for sentence in _find_headlines(result, doubtful, knows):
        result[sentence] = fold_case(result[sentence])
    return result


def standardise(words: list[str]) -> list[str]:
    """Replace handles, hashtags, emoji, currency signs and curly apostrophes by one of each."""
    return [word if word.isalnum() else _standardise_token(word) for word in words]


def fold_case(words: list[str]) -> list[str]:
    """Write words without case, in the second alphabet."""
    return list(map(_fold_word, words))


@lru_cache(_CACHED_WORDS)
def _fold_word(word: str) -> str:
    return word.lower().translate(_SECOND_ALPHABET)


def _standardise_token(word: str) -> str:
    if _HANDLE_OR_HASHTAG.fullmatch(word):
        return HANDLE if word[0] == "@" else HASHTAG
    if word.isascii():
        return word
    if _EMOJI.match(word):
        return SMILEY
    if len(word) == 1 and unicodedata.category(word) == "Sc":
        return "$"
    return word.replace("\u2019", "'")


def _find_headlines(
    words: list[str], sentences: list[tuple[slice, bool]], knows: Callable[[list[str]], Bools]
) -> Iterator[slice]:
    """Yield the sentences that are capitalised by style. In a list of names, few words are common.

    Each comes with whether it is all in capitals.
    """
    capitalised = [[w.lower() for w in words[own] if w[:1].isupper()] for own, _ in sentences]
    is_common = iter(knows([*chain(*capitalised)]).tolist() if any(capitalised) else ())
    for (sentence, is_upper), size in zip(sentences, map(len, capitalised), strict=True):
        is_mostly_common = sum(islice(is_common, size)) > _MIN_COMMON_FRACTION * size
        if size > 1 if is_upper else size >= _MIN_HEADLINE_WORDS and is_mostly_common:
            yield sentence
