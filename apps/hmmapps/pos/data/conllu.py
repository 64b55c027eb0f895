"""The columns and comments of a sentence in CoNLL-U."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hmmapps.pos.data.sentence import Column, Sentence

TAG_COLUMNS = {"upos": 3, "xpos": 4}
FEATS = 5
NO_SPACE = "SpaceAfter=No"
CONFIDENCE = "Confidence="
SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*\S)")
UPOS_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)


def select_tag_column(sentence: Sentence, column: Column) -> Sentence:
    """Return a CoNLL-U sentence with the tags of `column`, and any other sentence unchanged."""
    if sentence.conllu_lines is None or sentence.column == column:
        return sentence
    tags = [get_tag(row, column) for row in split_word_rows(sentence)]
    return replace(sentence, tags=tags, column=column)


def split_word_rows(sentence: Sentence) -> list[list[str]]:
    return [line.split("\t") for line in sentence.conllu_lines or () if is_word_line(line)]


def is_word_line(line: str) -> bool:
    """Whether the line is a word, and not a comment, a multiword token or an empty node."""
    return line.partition("\t")[0].isdigit()


def get_tag(row: list[str], column: Column) -> str | None:
    tag = row[TAG_COLUMNS[column]].strip()
    return None if tag in ("", "_") else tag


def find_sentence_id(sentence: Sentence) -> str | None:
    found = filter(None, map(SENTENCE_ID.match, sentence.conllu_lines or ()))
    return next((match[1] for match in found), None)


def keep_given_features(sentence: Sentence) -> Sentence:
    """Put the input's FEATS back in place of the model's, for `--keep-tags`.

    In a sentence that has any, a tagged word with `_` has none, and is not just unannotated.
    """
    if sentence.features is None:
        return sentence
    rows = split_word_rows(sentence)
    given = [None if row[FEATS].strip() in ("", "_") else row[FEATS] for row in rows]
    if not any(given):
        return sentence
    features = [
        own if own or get_tag(row, sentence.column) else guessed
        for row, own, guessed in zip(rows, given, sentence.features, strict=True)
    ]
    return replace(sentence, features=features)


def split_taggings(sentence: Sentence) -> Iterator[tuple[Sentence, str, str]]:
    """Yield a sentence for each of the n best taggings, its comments, and an end for its id.

    Features go with the best tagging, so a word that has another tag gets none.
    """
    for rank, (tags, probability) in enumerate(sentence.taggings or (), start=1):
        features = sentence.features and [
            own if tag == best else None
            for own, tag, best in zip(sentence.features, tags, sentence.tags, strict=True)
        ]
        yield (
            replace(sentence, tags=[*tags], features=features, taggings=None),
            f"# rank = {rank}\n# probability = {probability:.4g}\n",
            f"-rank{rank}" if rank > 1 else "",
        )
