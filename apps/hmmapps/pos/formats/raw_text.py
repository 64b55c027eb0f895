"""Running text, split into sentences and tokens by NLTK with nothing to download."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from hmmapps.light_imports import import_nltk
from hmmapps.pos.formats.sentence import Sentence

ABBREVIATIONS = """
    mr mrs ms dr prof sr jr st mt gen gov sen rep rev col lt sgt capt inc corp co ltd dept ave
    jan feb aug sept oct nov dec vs etc e.g i.e cf al fig vol pp approx a.m p.m u.s u.k u.n ph.d
"""
CHARACTERS_HELD = 1_000_000
PIECES_REMEMBERED = 50_000
OTHER_STOPS = "\u0964\u0965\u061f\u06d4\u0589\u1362\u3002\uff01\uff1f"  # the danda, and the like
LONE_SIGNS = "\u2026\u2013\u2014\u060c\u061b\u3001\uff0c"  # ellipsis, dashes, other scripts' commas
# Stand-ins that NLTK's rules split rightly.
STAND_INS = str.maketrans(
    "\u2018\u2019\u201c\u201d" + OTHER_STOPS + LONE_SIGNS,
    "''\"\"" + "?" * len(OTHER_STOPS) + "*" * len(LONE_SIGNS),
)
CLOSERS = " ])}>\"'\u00bb\u2018\u2019\u201c\u201d"
EMPTY_LINE = re.compile(r"\n\s*\n")
ADDRESS = re.compile(
    r"""(?:\b(?:https?|ftp)://|\bwww\.)(?:[^\s<>"()*]|\(\w+\))*(?:[\w/=#]|\(\w+\))"""
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
)


def split_text(text: str) -> list[Sentence]:
    """Untagged sentences whose words are exactly the text's own characters."""
    return list(read_text([text]))


def read_text(pieces: Iterable[str]) -> Iterator[Sentence]:
    """An empty line always ends a sentence; a single line break is a space."""
    held = ""
    for piece in pieces:
        *paragraphs, held = EMPTY_LINE.split(held + piece)
        for paragraph in paragraphs:
            yield from map(_sentence_of, _sentence_texts(paragraph))
        if len(held) > CHARACTERS_HELD and (texts := _sentence_texts(held)):
            if len(texts) == 1:
                texts = texts[0].rsplit(" ", 1)
            held = texts.pop() + held[len(held.rstrip()) :]  # it may go on
            yield from map(_sentence_of, texts)
    yield from map(_sentence_of, _sentence_texts(held))


def _sentence_texts(text: str) -> list[str]:
    if not text.strip():
        return []
    text = " ".join(text.split())  # Punkt ends no sentence at a no-break space
    spans = _sentence_splitter().span_tokenize(text.translate(STAND_INS))
    return [text[start:end] for start, end in spans]


def _sentence_of(text: str) -> Sentence:
    """NLTK's rules look past a space only for the last full stop, so pieces can be split once."""
    last_word = text.rstrip(CLOSERS).rfind(" ") + 1
    words = list(chain.from_iterable(map(_inner_tokens, text[:last_word].split())))
    words += _last_tokens(text[last_word:])
    return Sentence.untagged(words)


@lru_cache(PIECES_REMEMBERED)
def _inner_tokens(piece: str) -> tuple[str, ...]:
    text = f"{piece} x"
    if piece.isalpha() and not any(rule.search(text) for rule in _word_splitter().CONTRACTIONS2):
        return (piece,)
    return _tokens(text)[:-1]


@lru_cache(PIECES_REMEMBERED // 10)
def _last_tokens(text: str) -> tuple[str, ...]:
    return _tokens(text)


def _tokens(text: str) -> tuple[str, ...]:
    """NLTK rewrites quotes, so each token is cut from the text again by its length."""
    straight = ADDRESS.sub(lambda found: "x" * len(found[0]), text.translate(STAND_INS))
    written, seen = text.replace(" ", ""), straight.replace(" ", "")
    words, start = [], 0
    for token in _word_splitter().tokenize(straight):
        end = start + (1 if seen[start] == '"' else len(token))
        words.append(written[start:end])
        start = end
    return tuple(words)


@cache
def _sentence_splitter() -> Any:
    import_nltk()
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


@cache
def _word_splitter() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()
