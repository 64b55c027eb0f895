"""Running text, split into sentences and tokens by NLTK with nothing to download."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from hmmapps.pos.sentence import Sentence

ABBREVIATIONS = """
    mr mrs ms dr prof sr jr st mt gen gov sen rep rev col lt sgt capt inc corp co ltd dept ave
    jan feb aug sept oct nov dec vs etc e.g i.e cf al fig vol pp approx a.m p.m u.s u.k u.n ph.d
"""
CHARACTERS_HELD = 200_000
# NLTK's rules know straight quotes only.
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def split_text(text: str) -> list[Sentence]:
    """Untagged sentences whose words are exactly the text's own characters."""
    return list(read_text(text.splitlines(keepends=True)))


def read_text(lines: Iterable[str]) -> Iterator[Sentence]:
    """An empty line always ends a sentence; a single line break is a space."""
    held = ""
    for line in lines:
        held += line
        ends_paragraph = not line.strip()
        if ends_paragraph or len(held) > CHARACTERS_HELD:
            texts = _sentence_texts(held)
            last_may_go_on = not ends_paragraph and len(texts) > 1
            held = texts.pop() + "\n" if last_may_go_on else ""
            yield from map(_sentence_of, texts)
    yield from map(_sentence_of, _sentence_texts(held))


def _sentence_texts(text: str) -> list[str]:
    if not text.strip():
        return []
    text = " ".join(text.split())  # Punkt ends no sentence at a no-break space
    spans = _sentence_splitter().span_tokenize(text.translate(STRAIGHT_QUOTES))
    return [text[start:end] for start, end in spans]


def _sentence_of(text: str) -> Sentence:
    """NLTK rewrites quotes, so each token is cut from the text again by its length."""
    straight = text.translate(STRAIGHT_QUOTES)
    written, seen = text.replace(" ", ""), straight.replace(" ", "")
    words, start = [], 0
    for token in _word_splitter().tokenize(straight):
        end = start + (1 if seen[start] == '"' else len(token))
        words.append(written[start:end])
        start = end
    return Sentence.untagged(words)


@cache
def _sentence_splitter() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


@cache
def _word_splitter() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()
