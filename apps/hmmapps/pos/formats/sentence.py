"""What every reader yields and every writer takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple, cast

from hmmapps import BadInputError
from hmmapps.pos.spans import Span, spans_of

Column = Literal["upos", "xpos"]
Method = Literal["hybrid", "trigram", "first-order"]

TOKENS_IN_A_BATCH = 24_000  # a new word is guessed once a batch; more would overflow the caches


class Tagging(NamedTuple):
    tags: list[str]
    probability: float


@dataclass(slots=True)
class Sentence:
    """Words as they were written, and their tags. None is a missing tag."""

    words: list[str]
    tags: list[str | None]
    part: str | None = field(default=None, repr=False)
    """`train`, `dev` or `test`, if it comes from a corpus that is split."""
    conllu_lines: list[str] | None = field(default=None, repr=False)
    """The lines it was read from, if it comes from CoNLL-U."""
    column: Column = field(default="upos", repr=False)
    """The CoNLL-U column that its tags belong to."""
    confidences: list[float] | None = field(default=None, repr=False)
    """If asked for: how likely each tag is to be right."""
    taggings: list[Tagging] | None = field(default=None, repr=False)
    """If asked for: the most probable taggings, best first."""

    @classmethod
    def untagged(cls, words: list[str]) -> "Sentence":
        return cls(words, [None] * len(words))

    @property
    def pairs(self) -> list[tuple[str, str | None]]:
        """(word, tag) pairs, as NLTK has them."""
        return list(zip(self.words, self.tags, strict=True))

    @property
    def written_tags(self) -> list[str]:
        """The tags, with an empty string for a missing one."""
        tags = self.tags if all(self.tags) else [tag or "" for tag in self.tags]
        return cast("list[str]", tags)

    @property
    def spans(self) -> list[Span]:
        """The entities or chunks that the tags mark."""
        return spans_of(self.tags)


def batches(sentences: Iterable[Sentence], copies: int = 1) -> Iterator[list[Sentence]]:
    """Groups large enough to keep the engine busy, and small enough to keep memory flat."""
    batch: list[Sentence] = []
    size = 0
    for sentence in sentences:
        batch.append(sentence)
        size += len(sentence.words) or 1
        if size * copies >= TOKENS_IN_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def sentences_from_python(data: Any) -> Iterator[Sentence]:
    """One sentence or many. A sentence is a list of words or of (word, tag) tuples."""
    if isinstance(data, Sentence):
        data = [data]
    elements = iter(data)
    for first in elements:
        everything = chain([first], elements)
        for sentence in [list(everything)] if _is_token(first) else everything:
            yield sentence if isinstance(sentence, Sentence) else _sentence_of(sentence)


def _is_token(value: object) -> bool:
    if isinstance(value, tuple) and len(value) == 2:
        return isinstance(value[0], str) and isinstance(value[1], str | None)
    return isinstance(value, str)


def _sentence_of(tokens: Any) -> Sentence:
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise BadInputError(f"a sentence is a list of words, not {tokens!r}")
    kinds = set(map(type, tokens)) if type(tokens) is list else None
    if kinds == {str}:
        return Sentence.untagged(list(tokens))
    if kinds == {tuple}:
        try:
            words, tags = zip(*tokens, strict=True)
            if "".join(words + tags) and all(tags):  # Only strings can be joined.
                return Sentence(list(words), list(tags))
        except (TypeError, ValueError):
            pass  # The loop below finds what is amiss.
    sentence = Sentence([], [])
    for token in tokens:
        if not _is_token(token):
            raise BadInputError(f"a token is a word or a (word, tag) tuple, not {token!r}")
        word, tag = (token, None) if isinstance(token, str) else token
        sentence.words.append(word)
        sentence.tags.append(tag or None)
    return sentence
