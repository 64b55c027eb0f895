"""CoNLL-U, the format of Universal Dependencies. Only a tag column is ever changed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TextIO

from hmmapps import Source
from hmmapps.pos.formats.sentence import Column, Sentence

N_COLUMNS = 10
FORM = 1
MISC = 9
CONFIDENCE = "Confidence="
TAG_COLUMNS = {"upos": 3, "xpos": 4}
ID = re.compile(r"[0-9]+([-.][0-9]+)?")  # a word, a multiword token's range, or an empty node
UPOS_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)


def read_conllu(lines: Iterable[str], source: Source) -> Iterator[Sentence]:
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), start=1):
        if line.strip():
            block.append(line.rstrip("\n"))
        elif block:
            yield _sentence_of(block, source, number - len(block))
            block = []


def _sentence_of(block: list[str], source: Source, first_line: int) -> Sentence:
    sentence = Sentence([], [], conllu_lines=block)
    for number, line in enumerate(block, start=first_line):
        if line.startswith("#"):
            continue
        row = line.rstrip("\t").split("\t")
        if len(row) != N_COLUMNS:
            cause = f"expected {N_COLUMNS} columns with tabs between, found {len(row)}"
            raise source.error(cause, number)
        if not ID.fullmatch(row[0]):
            raise source.error(f"{row[0]!r} is not a word number", number)
        if _is_word(line):
            if row[0] == "1" and sentence.words:
                raise source.error("a sentence starts with no empty line before it", number)
            if not row[FORM]:
                raise source.error("the word is empty", number)
            sentence.words.append(row[FORM])
            sentence.tags.append(_tag_in(row, sentence.column))
    return sentence


def with_tags_from(sentence: Sentence, column: Column) -> Sentence:
    """A CoNLL-U sentence with the tags of `column`. Any other sentence is returned as it is."""
    if sentence.conllu_lines is None or sentence.column == column:
        return sentence
    rows = (line.split("\t") for line in sentence.conllu_lines if _is_word(line))
    return replace(sentence, tags=[_tag_in(row, column) for row in rows], column=column)


def write_conllu(sentences: Iterable[Sentence], file: TextIO) -> None:
    """A confidence goes to MISC. Each of the n best taggings is a sentence, with two comments."""
    for sentence in sentences:
        if sentence.taggings is None or not sentence.words:
            _write_sentence(sentence, sentence.written_tags, file)
            continue
        for rank, (tags, probability) in enumerate(sentence.taggings, start=1):
            file.write(f"# rank = {rank}\n# probability = {probability:.4g}\n")
            _write_sentence(sentence, tags, file)


def _write_sentence(sentence: Sentence, tags: list[str], file: TextIO) -> None:
    lines = list(sentence.conllu_lines or _bare_lines(sentence.words))
    places = (place for place, line in enumerate(lines) if _is_word(line))
    for word, place in enumerate(places):
        row = lines[place].split("\t")
        row[TAG_COLUMNS[sentence.column]] = tags[word] or "_"
        if sentence.confidences is not None:
            notes = [n for n in row[MISC].split("|") if n != "_" and not n.startswith(CONFIDENCE)]
            row[MISC] = "|".join([*notes, f"{CONFIDENCE}{sentence.confidences[word]:.4f}"])
        lines[place] = "\t".join(row)
    if lines:
        file.write("\n".join(lines) + "\n\n")


def _bare_lines(words: list[str]) -> list[str]:
    return [f"{n}\t{word}" + "\t_" * (N_COLUMNS - 2) for n, word in enumerate(words, start=1)]


def _is_word(line: str) -> bool:
    return line.partition("\t")[0].isdigit()


def _tag_in(row: list[str], column: Column) -> str | None:
    tag = row[TAG_COLUMNS[column]].strip()
    return None if tag in ("", "_") else tag
