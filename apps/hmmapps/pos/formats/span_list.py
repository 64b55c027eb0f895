"""The `.spans` format: one entity or chunk per line."""

from collections.abc import Iterable
from typing import TextIO

from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.formats.tsv import format_document_cell


def write_spans(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write each span's sentence number, start, end, type and text, separated by tabs.

    Numbers count from 0 and the end is exclusive, as in a Python slice. The documents of a
    collection are named in a last column, and each numbers its own sentences.
    """
    number, key = -1, None
    for sentence in sentences:
        if sentence.passage and not sentence.words:  # an empty document
            continue
        document = format_document_cell(sentence)
        if document and sentence.passage and sentence.passage.origin.key != key:
            number, key = -1, sentence.passage.origin.key
        number += 1
        for start, end, span_type in sentence.spans:
            cells = [str(number), str(start), str(end), span_type, _spell(sentence, start, end)]
            if sentence.confidences is not None:
                cells.append(f"{min(sentence.confidences[start:end]):.4f}")
            file.write("\t".join(cells) + document + "\n")


def _spell(sentence: Sentence, start: int, end: int) -> str:
    """Return a span on one line, spaced as it was written if it comes from raw text."""
    if sentence.passage is None or (layout := sentence.layout) is None:
        return " ".join(sentence.words[start:end])
    return " ".join(sentence.passage.cut(layout.item(start, 0), layout.item(end - 1, 1)).split())
