"""A tag dictionary: on each line a word, then the tags that it may have."""

from collections.abc import Collection, Mapping
from pathlib import Path

from hmmapps import Source
from hmmapps.pos.corpus import composed


def dictionary_of(given: str | Path | Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    if not isinstance(given, Mapping):
        return read_dictionary(Source(given))
    return {
        composed(word): [tags] if isinstance(tags, str) else sorted(tags)
        for word, tags in given.items()
    }


def read_dictionary(source: Source) -> dict[str, list[str]]:
    """A tab after the word lets it hold spaces. A word may have several lines."""
    entries: dict[str, set[str]] = {}
    with source.open() as file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                word, *tags = line.strip().split("\t" if "\t" in line.strip() else None, 1)
                if not tags:
                    raise source.error(f"expected tags after the word {word!r}", number)
                entries.setdefault(composed(word.strip()), set()).update(tags[0].split())
    if not entries:
        raise source.error("the dictionary is empty")
    return {word: sorted(tags) for word, tags in entries.items()}
