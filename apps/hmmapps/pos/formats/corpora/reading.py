"""Reads a corpus's sentences."""

from collections.abc import Iterator, Sequence
from typing import Literal

from hmmapps import BadInputError, Source
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.formats.corpora.loading import load_reader, make_universal_map
from hmmapps.pos.formats.corpora.selection import group_by_split, select_files
from hmmapps.pos.formats.corpora.tokens import make_chunk_reader, make_tag_reader

with lazy_imports():
    import hmmdata

Tagset = Literal["native", "universal", "upos"]

TRACE = "-NONE-"  # the Penn Treebank's tag for an empty element
ELLIPSIS = "*0*"  # the CESS treebanks' word for one
# NLTK's readers check little, and so fail in many ways on a file that they do not expect.
READER_ERRORS = ValueError, LookupError, AttributeError, AssertionError, SyntaxError, OSError


def read_corpus(
    source: Source, tagset: Tagset, categories: Sequence[str], wants_spans: bool
) -> Iterator[Sentence]:
    """Yield a corpus's sentences, each marked with its part.

    Without an official split, every tenth non-empty sentence is a test sentence.
    """
    if tagset == "upos":
        raise source.error("NLTK has no map to UPOS; --tagset universal gives its own twelve tags")
    try:
        yield from _read_sentences(source, tagset == "universal", categories, wants_spans)
    except (BadInputError, hmmdata.DataError):
        raise
    except READER_ERRORS as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise source.error(f"NLTK cannot read its copy of this corpus ({cause:.200})") from error


def _read_sentences(
    source: Source, is_universal: bool, categories: Sequence[str], wants_spans: bool
) -> Iterator[Sentence]:
    reader = load_reader(source)
    if wants_spans:
        read = make_chunk_reader(reader, source)
    else:
        read = make_tag_reader(reader, source, is_universal)
    map_to_tagset = make_universal_map(reader, source) if is_universal else str
    count = 0
    for part, files in group_by_split(select_files(reader, categories, source)).items():
        for tokens in read(files):
            # The corpora in XML keep some of its layout in their words.
            stripped = ((word.strip(" \t\n"), tag) for word, tag in tokens if word)
            kept = [(w, tag) for w, tag in stripped if w and w != ELLIPSIS and tag != TRACE]
            if kept:
                yield Sentence(
                    [word for word, _ in kept],
                    [map_to_tagset(tag) if tag else None for _, tag in kept],
                    part or ("test" if count % 10 == 9 else "train"),
                )
                count += 1
