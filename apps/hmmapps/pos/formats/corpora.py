"""NLTK's tagged corpora by name, each with a fixed training and test part."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from hmmapps import Source
from hmmapps.io.sources import fetch
from hmmapps.light_imports import import_nltk
from hmmapps.pos.formats.sentence import Sentence

Tagset = Literal["native", "universal", "upos"]
Tokens = Iterable[tuple[str, str | None]]
Reading = Callable[[list[str]], Iterable[Tokens]]
"""From a corpus's files to their sentences."""

TRACE = "-NONE-"  # the Penn Treebank's mark for a word that is not there
SENTENCE_ENDS = (".", "?", "!")
PART_IN_FILE_NAME = re.compile(r"(?<![a-z])(train|dev|test)")
UNDECLARED_TAGSETS = dict.fromkeys(["dependency_treebank", "semcor", "treebank_chunk"], "en-ptb")
# NLTK gives a word's whole analysis as its tag: reading, lemma, part of speech, and more.
PART_OF_SPEECH_FIELDS = {"jeita": ("\t", 2), "knbc": (" ", 2)}


def is_corpus(source: Source) -> bool:
    from hmmdata import CATALOGUE

    if source.dataset is not None:
        return CATALOGUE[source.dataset].path.startswith("nltk_data/corpora/")
    if not source.is_missing or not source.given.isidentifier():
        return False
    import_nltk()
    import nltk.corpus

    loader_or_reader = nltk.corpus.LazyCorpusLoader | nltk.corpus.CorpusReader
    return isinstance(vars(nltk.corpus).get(source.given), loader_or_reader)


def read_corpus(
    source: Source, tagset: Tagset, categories: Sequence[str] = (), wants_spans: bool = False
) -> Iterator[Sentence]:
    """Without an official split, every tenth sentence that is not empty is a test sentence."""
    if tagset == "upos":
        raise source.error("NLTK has no map to UPOS; --tagset universal gives its own twelve tags")
    reader = _reader(source)
    rename = _to_universal(reader, source) if tagset == "universal" else str
    read = _chunk_reading(reader, source) if wants_spans else _tag_reading(reader, source)
    count = 0
    for part, files in _official_parts(_files(reader, categories, source)).items():
        for tokens in read(files):
            # The corpora in XML keep some of its layout in their words.
            stripped = ((word.strip(" \t\n"), tag) for word, tag in tokens if word)
            kept = [(word, tag) for word, tag in stripped if word and tag != TRACE]
            if kept:
                yield Sentence(
                    [word for word, _ in kept],
                    [rename(tag) if tag else None for _, tag in kept],
                    part or ("test" if count % 10 == 9 else "train"),
                )
                count += 1


def _files(reader: Any, categories: Sequence[str], source: Source) -> list[str]:
    """A category is NLTK's own or, failing those, how file names start: `esp` in conll2002."""
    files: list[str] = reader.fileids() if hasattr(reader, "fileids") else []
    if not categories:
        return files
    is_categorized = hasattr(reader, "categories")
    known = reader.categories() if is_categorized else sorted(set(map(_first_name, files)))
    for category in categories:
        if category not in known:
            raise source.error(f"no category {category!r}; there are {', '.join(known):.500}")
    if is_categorized:
        return list(reader.fileids(categories=list(categories)))
    return [file for file in files if _first_name(file) in categories]


def _first_name(file: str) -> str:
    return re.split(r"[./_]", file)[0]


def _tag_reading(reader: Any, source: Source) -> Reading:
    if source.given in PART_OF_SPEECH_FIELDS:
        separator, place = PART_OF_SPEECH_FIELDS[source.given]
        return lambda files: (
            [(word, _field(tag.split(separator), place)) for word, tag in sentence]
            for sentence in reader.tagged_sents(files)
        )
    if hasattr(reader, "tagged_posts"):  # nps_chat
        return lambda files: reader.tagged_posts(files)
    if hasattr(reader, "tagged_turns"):  # switchboard, which has one file
        return lambda _: reader.tagged_turns()
    if hasattr(reader, "tagged_sents"):
        return lambda files: map(_tagged_leaves, reader.tagged_sents(files))
    if hasattr(reader, "tagged_words"):
        return lambda files: (s for file in files for s in _cut(reader.tagged_words(file)))
    raise source.error("this NLTK corpus has no tagged words")


def _field(fields: list[str], place: int) -> str | None:
    return fields[place] if place < len(fields) else None


def _tagged_leaves(tokens: Any) -> Tokens:
    """semcor has trees for tokens."""
    for token in tokens:
        if hasattr(token, "leaves"):
            yield from ((word, token.label()) for word in token.leaves())
        else:
            yield token


def _cut(tokens: Tokens) -> Iterator[Tokens]:
    sentence = []
    for token in tokens:
        sentence.append(token)
        if token[0] in SENTENCE_ENDS:
            yield sentence
            sentence = []
    yield sentence


def _chunk_reading(reader: Any, source: Source) -> Reading:
    is_conll = hasattr(reader, "iob_sents")
    if is_conll and "chunk" in reader._colmap:
        return lambda files: ([(w, tag) for w, _, tag in s] for s in reader.iob_sents(files))
    if hasattr(reader, "chunked_sents") and not is_conll:
        return lambda files: map(_chunk_tags, reader.chunked_sents(files))
    if hasattr(reader, "parsed_docs"):  # ieer
        return lambda files: (
            s for d in reader.parsed_docs(files) for s in _cut(_chunk_tags(d.text))
        )
    raise source.error("this NLTK corpus has no chunks or entities")


def _chunk_tags(tree: Any) -> Tokens:
    for child in tree:
        is_chunk = hasattr(child, "leaves")
        for place, leaf in enumerate(child.leaves() if is_chunk else [child]):
            word = leaf if isinstance(leaf, str) else leaf[0]
            yield word, f"{'I' if place else 'B'}-{child.label()}" if is_chunk else "O"


def _official_parts(files: list[str]) -> dict[str | None, list[str]]:
    parts: dict[str | None, list[str]] = {}
    for file in files:
        named = PART_IN_FILE_NAME.search(file)
        part = "dev" if file.endswith(".testa") else named[1] if named else None  # CoNLL's names
        parts.setdefault(part, []).append(file)
    return parts if None not in parts and {"train", "test"} <= set(parts) else {None: files}


def _reader(source: Source) -> Any:
    import_nltk()
    import nltk.corpus

    if source.dataset is not None:
        _put_on_nltk_path(source.dataset, f"corpora/{source.dataset}")
    reader = getattr(nltk.corpus, source.given)
    try:
        reader.ensure_loaded()
    except LookupError as error:
        command = f"python -m nltk.downloader {source.given}"
        raise source.error(f"NLTK's corpus is not installed; try `{command}`") from error
    return reader


def _to_universal(reader: Any, source: Source) -> Callable[[str], str]:
    """The map that `tagged_sents(tagset=...)` applies, which would hide traces as `X`."""
    from nltk.tag import map_tag

    native = UNDECLARED_TAGSETS.get(source.given) or getattr(reader, "_tagset", None)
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
