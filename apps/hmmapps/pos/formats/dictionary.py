"""A tag dictionary: on each line a word, then the tags that it may have."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from hmmapps import Source
from hmmapps.pos.data.sentence import to_nfc
from hmmapps.pos.formats.tsv import HEADER, is_quoted, is_reversed_header, unquote_cells

QUOTED = re.compile(r'".+"\s+".+"')
COUNTED = re.compile(r"[^\t]+\t[^\t\d][^\t]*\t[\d.]+")


def load_dictionary(given: str | Path | Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """Return each word's sorted tags, from a file or from a mapping."""
    if not isinstance(given, Mapping):
        return read_dictionary(Source(given))
    return {
        to_nfc(word): [tags] if isinstance(tags, str) else sorted(tags)
        for word, tags in given.items()
    }


def read_dictionary(source: Source) -> dict[str, list[str]]:
    """Read a tag dictionary.

    A word may have several lines, and may contain spaces if a tab follows it.
    """
    entries: dict[str, set[str]] = {}
    with source.open() as file:
        lines = [(number, line.strip()) for number, line in enumerate(file, 1) if line.strip()]
    if is_quoted([line for _, line in lines]):
        lines = [(number, row) for number, line in lines if (row := unquote_cells(line).strip())]
    if lines and is_reversed_header(lines[0][1]):
        lines = [(number, "\t".join(line.split("\t")[::-1])) for number, line in lines]
    if lines[1:] and all(COUNTED.fullmatch(line) for _, line in lines[1:]):
        raise source.error("the third column holds numbers, not tags; delete it", lines[1][0])
    if lines and HEADER.fullmatch(lines[0][1]):
        del lines[0]
    if lines and all(QUOTED.fullmatch(line) for _, line in lines):
        raise source.error("expected words and tags with no quoting", lines[0][0])
    # If most lines have a tab, a line without one is a title or a mistake.
    has_tabs = 2 * sum("\t" in line for _, line in lines) > len(lines)
    for number, line in lines:
        word, *tags = line.split("\t" if has_tabs or "\t" in line else None, 1)
        if not tags:
            wanted = "a tab and tags" if has_tabs else "tags"
            raise source.error(f"expected {wanted} after the word {word!r:.200}", number)
        entries.setdefault(to_nfc(word.strip()), set()).update(tags[0].split())
    if not entries:
        raise source.error("the dictionary is empty")
    return {word: sorted(tags) for word, tags in entries.items()}
