"""NLTK's tagged corpora by name, each with a fixed training and test part."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal

from hmmapps import Source
from hmmapps.pos.sentence import Sentence
from hmmapps.sources import fetch

Tagset = Literal["native", "universal"]

TRACE = "-NONE-"  # the Penn Treebank's mark for a word that is not there
PART_IN_FILE_NAME = re.compile(r"(?<![a-z])(train|dev|test)")


def is_corpus(source: Source) -> bool:
    from hmmdata import CATALOGUE

    if source.dataset is not None:
        return CATALOGUE[source.dataset].path.startswith("nltk_data/corpora/")
    if not source.is_missing or not source.given.isidentifier():
        return False
    import nltk.corpus

    loader_or_reader = nltk.corpus.LazyCorpusLoader | nltk.corpus.CorpusReader
    return isinstance(vars(nltk.corpus).get(source.given), loader_or_reader)


def read_corpus(source: Source, tagset: Tagset) -> Iterator[Sentence]:
    """Without an official split, every tenth sentence that is not empty is a test sentence."""
    reader = _reader(source)
    rename = _to_universal(reader, source) if tagset == "universal" else str
    count = 0
    for part, files in _official_parts(reader.fileids()).items():
        for tokens in reader.tagged_sents(files):
            kept = [(word, tag) for word, tag in tokens if word and tag != TRACE]
            if kept:
                yield Sentence(
                    [word for word, _ in kept],
                    [rename(tag) if tag else None for _, tag in kept],
                    part or ("test" if count % 10 == 9 else "train"),
                )
                count += 1


def _official_parts(files: list[str]) -> dict[str | None, list[str]]:
    parts: dict[str | None, list[str]] = {}
    for file in files:
        named = PART_IN_FILE_NAME.search(file)
        parts.setdefault(named[1] if named else None, []).append(file)
    return parts if None not in parts and {"train", "test"} <= set(parts) else {None: files}


def _reader(source: Source) -> Any:
    import nltk.corpus

    if source.dataset is not None:
        _put_on_nltk_path(source.dataset, f"corpora/{source.dataset}")
    reader = getattr(nltk.corpus, source.given)
    try:
        reader.ensure_loaded()
    except LookupError as error:
        command = f"python -m nltk.downloader {source.given}"
        raise source.error(f"NLTK's corpus is not installed; try `{command}`") from error
    if not hasattr(reader, "tagged_sents"):
        raise source.error("this NLTK corpus has no tagged sentences")
    return reader


def _to_universal(reader: Any, source: Source) -> Callable[[str], str]:
    """The map that `tagged_sents(tagset=...)` applies, which would hide traces as `X`."""
    from nltk.tag import map_tag

    native = getattr(reader, "_tagset", None)
    if native == "universal":
        return str
    unmapped = source.error("NLTK has no map from this corpus's tags to the universal ones")
    if native in (None, "unknown"):
        raise unmapped
    _put_on_nltk_path("universal_tagset", "taggers/universal_tagset")
    try:
        map_tag(native, "universal", "")
    except (LookupError, OSError) as error:
        raise unmapped from error
    return lambda tag: str(map_tag(native, "universal", tag))


def _put_on_nltk_path(dataset: str, resource: str) -> None:
    """Prefer our copy, then one that NLTK has already; download only if there is neither."""
    import nltk.data

    from hmmdata import locate

    if locate(dataset) is None:
        try:
            nltk.data.find(f"{resource}/")
        except LookupError:
            pass
        else:
            return
    folder = str(fetch(dataset).parents[1])
    if folder not in nltk.data.path:
        nltk.data.path.insert(0, folder)
