"""The tag columns of a sentence that was read from CoNLL-U."""

from dataclasses import replace

from hmmapps.pos.data.sentence import Column, Sentence

TAG_COLUMNS = {"upos": 3, "xpos": 4}
UPOS_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)


def select_tag_column(sentence: Sentence, column: Column) -> Sentence:
    """Return a CoNLL-U sentence with the tags of `column`, and any other sentence unchanged."""
    if sentence.conllu_lines is None or sentence.column == column:
        return sentence
    rows = (line.split("\t") for line in sentence.conllu_lines if is_word_line(line))
    return replace(sentence, tags=[get_tag(row, column) for row in rows], column=column)


def is_word_line(line: str) -> bool:
    """Whether the line is a word, and not a comment, a multiword token or an empty node."""
    return line.partition("\t")[0].isdigit()


def get_tag(row: list[str], column: Column) -> str | None:
    tag = row[TAG_COLUMNS[column]].strip()
    return None if tag in ("", "_") else tag
