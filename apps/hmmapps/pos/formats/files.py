"""Format detection: chooses the reader for a file, and the writer for standard output."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedReader, StringIO
from itertools import chain
from typing import Any, BinaryIO, Literal, TextIO, cast

from hmmapps import BadInputError, Source, Writer, warn
from hmmapps.io.pieces import Piece
from hmmapps.pos.data.sentence import Item, Sentence, estimate_words
from hmmapps.pos.formats.columns import SPAN_TAG, ColumnChoice, find_token_rows, read_columns
from hmmapps.pos.formats.conllu import read_conllu, write_conllu
from hmmapps.pos.formats.documents import json_output, table_check, tables
from hmmapps.pos.formats.documents.raw_text import read_lines, read_text
from hmmapps.pos.formats.slashed import read_slashed
from hmmapps.pos.formats.tsv import (
    DOCUMENT_START,
    check_for_title,
    is_quoted,
    is_reversed_header,
    read_tsv,
    unquote_cells,
    write_tsv,
)

InputFormat = Literal["tsv", "conllu", "columns", "slash", "text"]
Reader = Callable[..., Iterable[Item]]

CHARACTERS_PER_BLOCK = 65_536
EMPTY_LINE = "\n\n"
LINES_EXAMINED = 200
BYTES_EXAMINED = 4_096
MIN_UPPERCASE_ROWS = 8
COLUMN_EXTENSIONS = (".conll", ".iob", ".iob2", ".bio")
TOKEN_EXTENSIONS = (".tsv", ".conllu", ".slash", *COLUMN_EXTENSIONS)
CONLLU_ROW = re.compile(r"[0-9][-.0-9]*(\t[^\t]*){9}")
TSV_ROW = re.compile(r"\S+(?<!\w[,;.?!])|[^\t]+(\t *\S+ *)+")
SPREADSHEET_ROW = re.compile(r'[^\s,;]*[,;]\S*|"[^\t]*"\t".*"')
SPREADSHEET_TAG = re.compile(r'[,;\t]"?[^\W\d]')


@dataclass(frozen=True)
class DocumentChoice:
    """What a document is: a cell of `text_column`, a line, or by default a file."""

    text_column: str | None = None
    lines: bool = False

    def __bool__(self) -> bool:
        return self.lines or self.text_column is not None


def read_files(
    source: Source,
    input_format: InputFormat | None,
    columns: ColumnChoice,
    documents: DocumentChoice,
) -> Iterator[Item]:
    """Stream the sentences or raw text of a file, or of all the files in a folder."""
    has_columns = columns.word is not None or columns.tag is not None
    if documents.lines and documents.text_column is not None:
        raise BadInputError("give --text-column or --lines, not both")
    if documents and (has_columns or input_format not in (None, "text")):
        raise BadInputError("--text-column and --lines are for raw text, and not for tokens")
    if has_columns:
        if input_format not in (None, "columns", "tsv"):
            raise source.error(f"columns cannot be chosen with --input-format {input_format}")
        input_format = "columns"
    if documents.text_column is not None:
        for file in source.files(*tables.EXTENSIONS):
            yield from tables.read_table(file, documents.text_column)
        return
    for file in source.files():
        yield from _read_file(file, input_format, columns, documents.lines, file is not source)


def _read_file(
    source: Source,
    input_format: InputFormat | None,
    columns: ColumnChoice,
    by_line: bool,
    in_folder: bool,
) -> Iterator[Item]:
    """Stream a file's sentences or raw text, detecting its format unless one is given."""
    with source.open_binary() as binary, ExitStack() as stack:
        if in_folder and source.ending not in tables.EXTENSIONS and _is_binary(binary):
            warn(f"{source.name}: this is not text, so it is left out")
            return
        table_check.refuse_binary_table(binary, source)
        # Offsets count carriage returns, so only the formats of tokens drop them.
        file = stack.enter_context(source.as_text(binary, newline=""))
        start = file.read(CHARACTERS_PER_BLOCK)
        start += file.readline(CHARACTERS_PER_BLOCK)
        unified = _unify_line_ends(start)
        if "\0" in start:
            line = unified.count("\n", 0, unified.index("\0")) + 1
            raise source.error("text has no NUL characters; save the file as UTF-8", line)
        head = unified.split("\n", LINES_EXAMINED)[:LINES_EXAMINED]
        if input_format is None:
            # One odd document among a folder's must not be taken for tokens or a table.
            if in_folder and source.ending not in (*TOKEN_EXTENSIONS, *tables.EXTENSIONS):
                input_format = "text"
            elif not any(map(CONLLU_ROW.match, head)):
                table_check.refuse_text_table(head, source, by_line)
        pieces = chain([start], iter(partial(file.read, CHARACTERS_PER_BLOCK), ""))
        whole_lines = (piece + _read_rest_of_line(piece, file) for piece in pieces)
        if by_line:
            yield from _parse(partial(_by_line, read_lines), whole_lines, source, "\n")
            return
        blocks: Iterator[str] = (_end_line(_unify_line_ends(block)) for block in whole_lines)
        if input_format != "text" and is_quoted(head):
            head, blocks = list(map(unquote_cells, head)), map(unquote_cells, blocks)
        if input_format in (None, "tsv") and is_reversed_header(head[0]):
            input_format, columns = "columns", replace(columns, word=2, tag=1)
        match input_format or _detect_format(source, head):
            case "conllu":
                yield from _parse(partial(_by_line, read_conllu), blocks, source, EMPTY_LINE)
            case "tsv":
                check_for_title(head, source)
                yield from _parse(read_tsv, blocks, source, EMPTY_LINE)
            case "columns":
                read = partial(read_columns, head=head, choice=columns)
                yield from _parse(partial(_by_line, read), blocks, source, EMPTY_LINE)
            case "slash":
                yield from _parse(partial(_by_line, read_slashed), blocks, source, "\n")
            case _:
                yield from read_text(pieces, source, in_folder)


def _parse(read: Reader, blocks: Iterable[str], source: Source, terminator: str) -> Iterable[Any]:
    """Read blocks of whole lines, or leave that to workers. No item spans a `terminator`."""
    read = partial(read, source=source)
    return _cut(read, blocks, terminator) if source.in_pieces else read(blocks)


def _cut(read: Reader, blocks: Iterable[str], terminator: str) -> Iterator[Piece]:
    pending, first_line = list[str](), 1
    for block in chain(blocks, [""]):
        before, found, after = block.rpartition(terminator)
        if found or not block:
            text = "".join([*pending, before, found])
            yield Piece(partial(read, [text] if text else [], first_line=first_line), len(text))
            pending, first_line = [], first_line + _unify_line_ends(text).count("\n")
        pending.append(after)


def _by_line(read: Reader, blocks: Iterable[str], **arguments: Any) -> Iterable[Item]:
    return read(chain.from_iterable(StringIO(block, newline="") for block in blocks), **arguments)


def _is_binary(file: BinaryIO) -> bool:
    start = cast(BufferedReader, file).peek()[:BYTES_EXAMINED]
    return b"\0" in start and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def _read_rest_of_line(piece: str, file: TextIO) -> str:
    return "" if piece.endswith("\n") else file.readline()


def _unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _end_line(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _detect_format(source: Source, head: list[str]) -> InputFormat:
    """Detect the format from the file extension and the first lines."""
    lines = [line.strip() for line in head if line.strip()]
    if source.ending == ".conllu" or any(map(CONLLU_ROW.match, lines)):
        return "conllu"
    if _is_spreadsheet(lines):
        cause = "expected a tab between token and tag, and no quoting (or give --input-format)"
        raise source.error(cause, [line.strip() for line in head].index(lines[0]) + 1)
    has_tab = any("\t" in line for line in lines)
    starts_document = any(line.startswith(f"{DOCUMENT_START} ") for line in lines[:1])
    if (
        source.ending in COLUMN_EXTENSIONS
        or starts_document
        or _is_columns(find_token_rows(head), has_tab)
    ):
        return "columns"
    if _is_slashed(lines):
        return "slash"
    # Weighed by words, so that a few short titles do not outvote a paragraph.
    sizes = [len(line.split()) if "\t" in line else estimate_words(line) for line in lines]
    words_in_rows = sum(
        size
        for line, size in zip(lines, sizes, strict=True)
        if TSV_ROW.fullmatch(line) and (size == 1 or "\t" in line)
    )
    mostly_rows = 2 * words_in_rows >= sum(sizes)
    if source.ending != ".tsv":
        return "tsv" if mostly_rows and (has_tab or len(lines) > 1) else "text"
    spaced = [number for number, line in enumerate(head, start=1) if estimate_words(line) > 1]
    if mostly_rows or has_tab or not spaced:
        return "tsv"
    cause = "expected a token a line, and a tab before any tag (or give --input-format)"
    raise source.error(cause, spaced[0])


def _is_spreadsheet(lines: list[str]) -> bool:
    if len(lines) < 2 or not all(map(SPREADSHEET_ROW.fullmatch, lines)):
        return False
    return 2 * sum(1 for line in lines if SPREADSHEET_TAG.search(line)) >= len(lines)


def _is_columns(rows: list[list[str]], has_tab: bool) -> bool:
    """Whether most rows have the same width and, if spaces separate, a column looks like tags."""
    if not rows:
        return False
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    if has_tab:
        return width > 2 and 2 * count > len(rows)
    if width < 2 or count < max(2, 0.7 * len(rows)):
        return False
    words, *others = zip(*(row for row in rows if len(row) == width), strict=True)
    is_uppercase_text = count < MIN_UPPERCASE_ROWS and "".join(words).isupper()
    return not is_uppercase_text and any(map(_are_tags, others))


def _is_slashed(lines: list[str]) -> bool:
    tokens = [token for line in lines for token in line.split() if "://" not in token]
    tags = [token.rpartition("/")[2] for token in tokens if "/" in token[1:]]
    if 3 * len(tags) < 2 * len(tokens) or not any(tag[:1].isalpha() for tag in tags):
        return False
    return _are_tags(tags) or len(tags) > 2 * len(lines)


def _are_tags(cells: Iterable[str]) -> bool:
    return "".join("O" if SPAN_TAG.fullmatch(cell) else cell for cell in cells).isupper()


def write_like_input(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write CoNLL-U for CoNLL-U, JSON Lines for a collection of documents, and else `.tsv`."""
    _write_like_input(sentences, file, json_output.write_tokens)


def write_entities_like_input(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write as `write_like_input` does, but give a document's entities for its tokens."""
    _write_like_input(sentences, file, json_output.write_entities)


def _write_like_input(
    sentences: Iterable[Sentence], file: TextIO, write_documents: Writer[Sentence]
) -> None:
    rest = iter(sentences)
    for first in rest:
        write: Writer[Sentence] = write_tsv if first.conllu_lines is None else write_conllu
        if first.passage and first.passage.origin.in_collection and first.taggings is None:
            write = write_documents
        write(chain([first], rest), file)
