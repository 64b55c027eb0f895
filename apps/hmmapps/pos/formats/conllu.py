"""CoNLL-U, the format of Universal Dependencies. Only a tag column is ever changed."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

from hmmapps import Source
from hmmapps.pos.data.conllu import TAG_COLUMNS, get_tag, is_word_line
from hmmapps.pos.data.sentence import Sentence

N_COLUMNS = 10
FORM = 1
MISC = 9
CONFIDENCE = "Confidence="
ID = re.compile(r"[0-9]+([-.][0-9]+)?")  # a word, a multiword token's range, or an empty node


def read_conllu(lines: Iterable[str], source: Source) -> Iterator[Sentence]:
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), start=1):
        if line.strip():
            block.append(line.rstrip("\n"))
        elif block:
            yield _parse_sentence(block, source, number - len(block))
            block = []


def _parse_sentence(block: list[str], source: Source, first_line: int) -> Sentence:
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
        if is_word_line(line):
            if row[0] == "1" and sentence.words:
                raise source.error("a sentence starts with no empty line before it", number)
            if not row[FORM]:
                raise source.error("the word is empty", number)
            sentence.words.append(row[FORM])
            sentence.tags.append(get_tag(row, sentence.column))
    return sentence


def write_conllu(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write CoNLL-U, with confidences in MISC.

    Each of the n best taggings is a sentence of its own, with comments for its rank and
    probability.
    """
    for sentence in sentences:
        if sentence.taggings is None or not sentence.words:
            _write_sentence(sentence, sentence.tag_strings, file)
            continue
        for rank, (tags, probability) in enumerate(sentence.taggings, start=1):
            file.write(f"# rank = {rank}\n# probability = {probability:.4g}\n")
            _write_sentence(sentence, tags, file)


def _write_sentence(sentence: Sentence, tags: list[str], file: TextIO) -> None:
    lines = list(sentence.conllu_lines or _make_blank_rows(sentence.words))
    indices = (index for index, line in enumerate(lines) if is_word_line(line))
    for word, index in enumerate(indices):
        row = lines[index].split("\t")
        row[TAG_COLUMNS[sentence.column]] = tags[word] or "_"
        if sentence.confidences is not None:
            notes = [n for n in row[MISC].split("|") if n != "_" and not n.startswith(CONFIDENCE)]
            row[MISC] = "|".join([*notes, f"{CONFIDENCE}{sentence.confidences[word]:.4f}"])
        lines[index] = "\t".join(row)
    if lines:
        file.write("\n".join(lines) + "\n\n")


def _make_blank_rows(words: list[str]) -> list[str]:
    return [f"{n}\t{word}" + "\t_" * (N_COLUMNS - 2) for n, word in enumerate(words, start=1)]
