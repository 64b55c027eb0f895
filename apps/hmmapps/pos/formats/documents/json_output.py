"""JSON Lines output: a line for each document, with its fields and its tokens or entities."""

import json
import math
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from io import StringIO
from itertools import groupby
from json.encoder import encode_basestring as quote
from typing import TYPE_CHECKING, Any, TextIO

from hmmapps import Writer, say
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.batch import TextBatch, format_confidences, join_columns
from hmmapps.pos.data.conllu import find_sentence_id
from hmmapps.pos.data.document import find_entities
from hmmapps.pos.data.passage import Origin, Passage
from hmmapps.pos.data.sentence import Sentence, split_into_batches
from hmmapps.pos.formats.documents.records import is_missing
from hmmapps.pos.formats.written import Written

with lazy_imports():
    import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

LINE_END = "]}\n"
NUMBER, SEPARATOR = "\0", "\1"  # JSON escapes both, so no text has them.
ENCODER = json.JSONEncoder(ensure_ascii=False)
DIGITS = 3
BASE = 10**DIGITS


def write_tokens(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write each document with its `tokens`. A long one is written a batch at a time."""
    lines = _Lines("tokens")
    for batch in _split_at_written(_give_texts(sentences)):
        filled, openings, numbers, opening = [], [], [], ""
        for sentence in batch:
            opening += lines.advance(sentence)
            if sentence.words:
                filled.append(sentence)
                openings.append(opening + (', {"text": ' if lines.number else '{"text": '))
                numbers.append(lines.number)
                opening = ""
        if filled:
            file.write(_format_tokens(TextBatch(filled), openings, numbers))
        file.write(opening)
    file.write(lines.finish())


def write_entities(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write each document with its `entities`."""
    lines, comma = _Lines("entities"), ""
    for sentence in _give_texts(sentences):
        if opening := lines.advance(sentence):
            file.write(opening)
            comma = "" if opening.endswith("[") else ", "  # `Written` may end with an entity.
        for text, start, end, kind, number, confidence in find_entities(sentence, lines.number):
            more = "" if confidence is None else f', "confidence": {confidence:.4f}'
            file.write(
                f'{comma}{{"text": {quote(text)}, "start": {start}, "end": {end}, '
                f'"type": {quote(kind)}, "sentence": {number}{more}}}'
            )
            comma = ", "
    file.write(lines.finish())


LIST_NAMES: dict[Writer[Sentence], str] = {write_tokens: "tokens", write_entities: "entities"}


def condense(sentences: list[Sentence], write: Writer[Sentence]) -> list[Sentence]:
    """Format a run of sentences. Its first and last documents may reach beyond it."""
    sentences = list(_give_texts(sentences))
    origins = [sentence.passage.origin for sentence in sentences if sentence.passage]
    if any(LIST_NAMES[write] in origin.fields for origin in origins):  # Renaming is said once.
        return sentences
    keys = [origin.key for origin in origins]
    start = 0 if _starts_document(sentences[0]) else keys.count(keys[0])
    continued = sentences[:start]
    if continued and write is write_tokens and all(each.words for each in continued):
        continued = list(map(_condense_unnumbered, split_into_batches(continued)))
    if start == len(keys):
        return continued
    write(sentences[start:], text := StringIO())
    last, number = Passage("", origin=origins[-1]), keys.count(keys[-1]) - 1
    parts = [text.getvalue().removesuffix(LINE_END)]
    return [*continued, Written([], [], passage=last, parts=parts, number=number)]


def _condense_unnumbered(sentences: list[Sentence]) -> Sentence:
    """Format sentences from within a document, each with a gap for its number."""
    batch, n, passage = TextBatch(sentences), len(sentences), sentences[0].passage
    assert passage is not None
    text = _format_tokens(batch, [SEPARATOR + ', {"text": '] * n, [NUMBER] * n)
    return Written(
        [], [], passage=Passage("", origin=passage.origin), parts=text.split(SEPARATOR)[1:]
    )


def _starts_document(sentence: Sentence) -> bool:
    passage = sentence.passage
    assert passage is not None
    return not passage.start and not (
        sentence.offsets and passage.text[: sentence.offsets[0][0]].strip()
    )


def _split_at_written(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Yield batches, and each `Written` at once, since it is large though it has no words."""
    for kind, run in groupby(sentences, type):
        if kind is Written:
            yield from ([each] for each in run)
        else:
            yield from split_into_batches(run)


class _Lines:
    """Follows the sentences from one document's line to the next.

    Attributes:
        number: The number of the current sentence in its document.
    """

    def __init__(self, name: str) -> None:
        self.name, self.number, self.has_renamed = name, 0, False
        self.key: int | None = None

    def advance(self, sentence: Sentence) -> str:
        """Move on to a sentence. If it starts a document, return what precedes the list's items."""
        assert sentence.passage is not None
        origin = sentence.passage.origin
        if isinstance(sentence, Written) and origin.key == self.key:
            numbered = enumerate(sentence.parts, self.number + 1)
            self.number += len(sentence.parts)
            return "".join([part.replace(NUMBER, str(number)) for number, part in numbered])
        if isinstance(sentence, Written):
            before, self.key, self.number = self.finish(), origin.key, sentence.number
            return before + "".join(sentence.parts)
        if origin.key == self.key:
            self.number += 1
            return ""
        before, self.key, self.number = self.finish(), origin.key, 0
        comma = ", " if origin.fields else ""
        return f'{before}{{{self._format_fields(origin)}{comma}"{self.name}": ['

    def finish(self) -> str:
        return "" if self.key is None else LINE_END

    def _format_fields(self, origin: Origin) -> str:
        fields = origin.fields
        if self.name in fields:
            fields = self._rename(fields)
        elif origin.json is not None:
            return origin.json[1:-1]
        return ", ".join(
            [
                f"{quote(str(name))}: {quote(value) if type(value) is str else _format(value)}"
                for name, value in fields.items()
            ]
        )

    def _rename(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Keep the input's field that has the name of ours."""
        other = self.name
        while other in fields:
            other = f"input_{other}"
        if not self.has_renamed:
            say(f"the input's field {self.name!r} is written as {other!r}")
            self.has_renamed = True
        return {other if name == self.name else name: value for name, value in fields.items()}


def _format(value: Any) -> str:
    return str(value) if type(value) is int else ENCODER.encode(_to_json(value))


def _to_json(value: Any) -> Any:
    """Convert a cell of Parquet, a workbook or a DataFrame. JSON has no NaN and no dates."""
    if is_missing(value):
        return None
    if isinstance(value, str | int | float):
        return str(value) if isinstance(value, float) and math.isinf(value) else value
    if isinstance(value, Mapping):
        return {str(name): _to_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_to_json, value))
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, np.generic | np.ndarray):
        return _to_json((value.astype(str) if value.dtype.kind in "mM" else value).tolist())
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _give_texts(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Make each sentence that came as tokens a document, whose text is its words and spaces."""
    for sentence in sentences:
        if sentence.passage is not None:
            yield sentence
            continue
        text, name = " ".join(sentence.words), find_sentence_id(sentence)
        origin = Origin(fields={"id": name, "text": text} if name else {"text": text})
        cells, end = [], -1
        for word in sentence.words:
            cells += [end + 1, end := end + 1 + len(word), 0]
        layout = np.array(cells, np.int64).reshape(-1, 3)
        yield replace(sentence, passage=Passage(text, origin=origin), layout=layout)


def _format_tokens(batch: TextBatch, openings: list[str], numbers: Iterable[int | str]) -> str:
    """Format all the tokens at once. Each sentence has its opening before its first token."""
    leads = [', {"text": '] * len(batch.words)
    for row, opening in zip(batch.firsts.tolist(), openings, strict=True):
        leads[row] = opening
    texts = list(map(quote, batch.words))
    closing = "}" if batch.confidences is None and batch.features is None else ""
    tails = np.array([f', "sentence": {number}{closing}' for number in numbers], object)
    tags = list(map(_format_tag, batch.tags))
    for row, text in batch.find_rewritten().items():
        texts[row], tags[row] = quote(text), f', "form": {texts[row]}{tags[row]}'
    columns: list[list[str] | str] = [leads, texts]
    columns += _format_integers(', "start": ', batch.offsets[:, 0])
    columns += _format_integers(', "end": ', batch.offsets[:, 1])
    columns += [tags, tails.repeat(batch.lengths).tolist()]
    if batch.confidences is not None:
        columns += [', "confidence": ', format_confidences(batch.confidences)]
    if batch.features is not None:
        columns.append(list(map(_format_features, batch.features)))
    return join_columns(*columns, *([] if closing else ["}"]))


def _format_integers(label: str, values: "NDArray[np.int64]") -> list[list[str]]:
    """Return two columns, of leading and last digits. Looking them up is faster than `str`."""
    high, low = np.divmod(values, BASE)
    least = int(high.min())
    leading = np.array([f"{label}{n or ''}" for n in range(least, high.max() + 1)], object)
    return [leading[high - least].tolist(), _list_last_digits()[low + BASE * (high > 0)].tolist()]


@cache
def _list_last_digits() -> "NDArray[Any]":
    """Return the numbers below `BASE` as they stand alone, and then with leading zeros."""
    return np.array([f"{n:0{width}}" for width in (1, DIGITS) for n in range(BASE)], object)


@lru_cache(4096)
def _format_tag(tag: str | None) -> str:
    return f', "tag": {ENCODER.encode(tag)}'


@lru_cache(4096)
def _format_features(features: str | None) -> str:
    return f', "feats": {ENCODER.encode(features)}'
