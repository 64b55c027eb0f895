"""A tagger as NLTK expects one."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from nltk.tag import SequentialBackoffTagger

from hmmapps import BadInputError
from hmmapps.io.sources import PathLike
from hmmapps.pos.formats.sentence import Sentence
from hmmapps.pos.model.tagger import Tagger, end_to_end

SENTENCES_IN_A_BATCH = 1_000

Tagged = list[tuple[str, str | None]]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tuple for every word would set off collection after collection, to free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class NltkTagger(SequentialBackoffTagger):  # type: ignore[misc]
    """An `nltk.tag.TaggerI` that can stand anywhere in a back-off chain.

    It leaves to `backoff` the words whose confidence is under `cutoff` and, with `known_only`,
    those that training never showed it. Without a backoff their tag is None.
    """

    def __init__(
        self,
        model: Tagger | PathLike | None = None,
        backoff: Any = None,
        cutoff: float = 0.0,
        known_only: bool = False,
    ) -> None:
        super().__init__(backoff)
        if not 0 <= cutoff <= 1:
            raise BadInputError(f"cutoff is {cutoff}, but must be from 0 to 1")
        if backoff is not None and not (cutoff or known_only):
            raise BadInputError("say when to back off: give cutoff or known_only")
        self.model = model if isinstance(model, Tagger) else _load(model)
        self.cutoff, self.known_only = cutoff, known_only
        self._latest: tuple[Sequence[str], list[str], int, list[str | None]] = ((), [], 0, [])

    def tag(self, tokens: Iterable[str]) -> Tagged:
        if self.cutoff or self.known_only:
            return self.tag_sents([tokens])[0]
        words = _listed(tokens)
        return list(zip(words, self.model.tag_words(words, [len(words)]), strict=True))

    @_collector_paused()
    def tag_sents(self, sentences: Iterable[Iterable[str]]) -> list[Tagged]:
        tagged: list[Tagged] = []
        rest = map(_listed, sentences)
        while batch := list(islice(rest, SENTENCES_IN_A_BATCH)):
            if self.cutoff or self.known_only:
                tagged += map(self._completed, batch, self._sure_tags(batch))
            else:
                tags = iter(self.model.tag_words(*end_to_end(batch)))
                tagged += [list(zip(words, tags)) for words in batch]  # noqa: B905 (tags go on)
        return tagged

    def choose_tag(self, tokens: Sequence[str], index: int, history: list[str]) -> str | None:
        """NLTK asks word by word, so the sentence's tags are kept from one call to the next."""
        asked, words, last_index, tags = self._latest
        goes_on = tokens is asked and index > last_index and len(tokens) == len(words)
        if not (goes_on and tokens[index] == words[index]) and list(tokens) != words:
            words = list(tokens)
            [tags] = self._sure_tags([words])
        self._latest = tokens, words, index, tags
        return tags[index]

    def _sure_tags(self, batch: list[list[str]]) -> list[list[str | None]]:
        tagged = self.model.tag(list(map(Sentence.untagged, batch)), confidence=self.cutoff > 0)
        known = iter(self.model.knows(end_to_end(batch)[0]).tolist() if self.known_only else ())
        for sentence in tagged:
            for place, confidence in enumerate(sentence.confidences or [1.0] * len(sentence.words)):
                if not next(known, True) or confidence < self.cutoff:
                    sentence.tags[place] = None
        return [sentence.tags for sentence in tagged]

    def _completed(self, words: list[str], tags: list[str | None]) -> Tagged:
        history: list[str | None] = []
        for index, tag in enumerate(tags):
            if tag is None and self.backoff is not None:
                tag = self.backoff.tag_one(words, index, history)
            history.append(tag)
        return list(zip(words, history, strict=True))


def _listed(tokens: Iterable[str]) -> list[str]:
    if type(tokens) is list:
        return tokens
    if isinstance(tokens, str):
        raise BadInputError(f"a sentence is a list of words, not {tokens!r:.80}")
    return list(tokens)


def _load(path: PathLike | None) -> Tagger:
    from hmmapps.io.model_files import kind_of
    from hmmapps.pos.app import PosAdapter
    from hmmapps.pos.ner import NerAdapter

    if path is None:
        return PosAdapter().default_model()
    return (NerAdapter() if kind_of(path) == NerAdapter.name else PosAdapter()).load(path)
