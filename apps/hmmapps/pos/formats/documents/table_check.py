"""Refuses a table of texts that is given without `--text-column`, since its texts would be lost."""

import csv
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO

from hmmapps import BadInputError, Source
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.sentence import are_mostly_texts
from hmmapps.pos.formats.documents.records import list_columns
from hmmapps.pos.formats.documents.tables import JSON_EXTENSIONS, read_binary_table
from hmmapps.pos.formats.tsv import HEADER

with lazy_imports():
    from hmmapps.pos.formats.documents import delimited

SEPARATORS = "\t,;|"
EXTENSIONS = (".csv", ".tsv")
MAX_TITLES = 3
NAME = re.compile(r"(?:\S+(?: \S+){0,3}(?<![.!?,;]))?")
TEXT_NAME = re.compile(
    r"(?i)(.*[_ ])?(text|sentence|body|review|content|tweet|comment|message|abstract)s?"
)
CLASS_NAMES = ("label", "class", "sentiment", "rating", "score")
TOKEN_NAME = re.compile(r"(?i)(token|word|form)s?")
ID_NAME = re.compile(r"(?i)(.*[_ ])?id")
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
JSON_NAME = re.compile(r'"([^"\\]*)"\s*:')


def refuse_binary_table(binary: BinaryIO, source: Source) -> None:
    if (records := read_binary_table(binary, source)) is not None:
        raise _make_error(source, next((fields for _, fields, _ in records), ()), way_out="")


def refuse_text_table(head: list[str], source: Source, by_line: bool) -> None:
    """Refuse JSON Lines, and CSV or TSV with a column of texts, by the first lines."""
    lines = [line for line in head if line.strip() and not line.startswith("sep=")]
    if not lines:
        return
    if JSON_START.match(lines[0]) or source.ending in JSON_EXTENSIONS:
        raise _make_error(source, _find_json_names(lines[0]))
    for above, line in enumerate(lines[: MAX_TITLES + 1]):
        for separator in filter(line.__contains__, SEPARATORS):
            header, *rows = _split_rows(lines[above:], separator)
            if _has_texts(header, rows, separator, source.ending, has_title=above > 0):
                raise _make_error(source, header)
        if sum(map(bool, delimited.split_header(line))) > 1 and ", " not in line:  # It is no title.
            break
    names = delimited.split_header(lines[0])
    is_csv = source.ending == ".csv" and not by_line
    if len(names) == 1:
        is_header = (NAME if is_csv else TEXT_NAME).fullmatch(names[0])
        texts = [line for line in lines[1:] if "\t" not in line]
        is_table = source.ending in EXTENSIONS and bool(is_header) and are_mostly_texts(texts)
    else:  # Tokens in CSV are refused as well, but for their separator.
        is_table = is_csv and "\t" not in lines[0] and not HEADER.fullmatch(" ".join(names))
    if is_table:
        raise _make_error(source, names)


def _find_json_names(line: str) -> Iterable[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(line), dict):
            return fields
    return dict.fromkeys(JSON_NAME.findall(line))  # It is no single object, or was cut short.


def _split_rows(lines: list[str], separator: str) -> list[list[str]]:
    if separator != "\t":
        with suppress(csv.Error):
            return list(csv.reader(lines, delimiter=separator))
    return [line.rstrip("\t ").split(separator) for line in lines]


def _has_texts(
    header: list[str], rows: list[list[str]], separator: str, extension: str, has_title: bool
) -> bool:
    """Whether the names or the cells of a table show that it holds texts, and not tokens."""
    is_named_table = extension in EXTENSIONS
    if len(header) < 2 or not any(header[: None if is_named_table else 1]):
        return False
    body = [row for row in rows if len(row) == len(header)]
    is_regular = bool(body) and 2 * len(body) >= len(rows)
    # In prose, a space follows a comma.
    names = [name.strip('" ' if is_named_table else '"') for name in header]
    has_header = all(map(NAME.fullmatch, names))
    if has_header and _names_texts(names, body):
        return is_regular or is_named_table or bool(ID_NAME.fullmatch(names[0]))
    if has_title and not is_named_table:
        return False
    if (separator, extension) == ("\t", ".tsv") and not rows:
        return any(are_mostly_texts([cell]) for cell in header)
    if is_regular and (has_header or (separator, extension) == ("\t", ".tsv")):
        return any(are_mostly_texts(list(cells)) for cells in zip(*body, strict=True))
    return False


def _names_texts(names: list[str], body: list[list[str]]) -> bool:
    """Whether the first row names a column of texts, or of numbers that identify the rows."""
    if TOKEN_NAME.fullmatch(names[0]):
        return False
    if ID_NAME.fullmatch(names[0]) and body and all(row[0].isdigit() for row in body):
        return True
    # A tag may be called `content`, but then it recurs.
    return any(
        TEXT_NAME.fullmatch(name) and all(row[column] != name for row in body)
        for column, name in enumerate(names)
        if column or names[1].lower() in CLASS_NAMES
    )


def _make_error(
    source: Source, names: Iterable[Any], way_out: str = " (or give --input-format)"
) -> BadInputError:
    return source.error(
        f"this is a table with the columns {list_columns(names)}; "
        f"say which holds the texts with --text-column NAME{way_out}"
    )
