"""CoNLL-U, the format of Universal Dependencies. Only what the model predicts is changed."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, groupby
from typing import TextIO

from hmmapps import Source
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.conllu import (
    CONFIDENCE,
    FEATS,
    SENTENCE_ID,
    TAG_COLUMNS,
    get_tag,
    is_word_line,
    split_taggings,
)
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.formats.written import copy_written

with lazy_imports():
    from hmmapps.pos.formats.documents import conllu_output

N_COLUMNS = 10
FORM = 1
MISC = 9
UNREPEATABLE = re.compile(r"#\s*(newdoc|newpar|parallel_id|global\.\w+)\b")
OTHER_ID = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword token's range, or an empty node


def read_conllu(lines: Iterable[str], source: Source, first_line: int = 1) -> Iterator[Sentence]:
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), start=first_line):
        if line.strip():
            block.append(line.rstrip("\n"))
        elif block:
            yield _parse_sentence(block, source, number - len(block))
            block = []


def _parse_sentence(block: list[str], source: Source, first_line: int) -> Sentence:
    rows: list[list[str]] = []
    for number, line in enumerate(block, start=first_line):
        if line[0] == "#":
            continue
        row = line.rstrip("\t").split("\t")
        if len(row) != N_COLUMNS:
            cause = f"expected {N_COLUMNS} columns with tabs between, found {len(row)}"
            raise source.error(cause, number)
        if row[0].isdigit() and row[0].isascii():
            if row[0] == "1" and rows:
                raise source.error("a sentence starts with no empty line before it", number)
            if not row[FORM]:
                raise source.error("the word is empty", number)
            rows.append(row)
        elif not OTHER_ID.fullmatch(row[0]):
            raise source.error(f"{row[0]!r} is not a word number", number)
    tags = [get_tag(row, "upos") for row in rows]
    return Sentence([row[FORM] for row in rows], tags, conllu_lines=block)


def write_conllu(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write CoNLL-U, with confidences in MISC.

    Each of the n best taggings is a sentence of its own, with comments for its rank and
    probability.
    """
    ids = count(1)
    for is_tokenised, group in groupby(sentences, lambda sentence: sentence.passage is None):
        if is_tokenised:
            for run in copy_written(group, file):
                file.writelines(map(_format_taggings, run))
        else:
            conllu_output.write_text_conllu(group, ids, file)


def _format_taggings(sentence: Sentence) -> str:
    lines = sentence.conllu_lines or _make_blank_rows(sentence.words)
    if sentence.taggings is None or not sentence.words:
        return _format_sentence(sentence, list(lines))
    blocks = []
    for tagging, scores, suffix in split_taggings(sentence):
        own = [
            line.rstrip() + suffix if suffix and SENTENCE_ID.match(line) else line
            for line in lines
            if not (suffix and UNREPEATABLE.match(line))
        ]
        blocks.append(scores + _format_sentence(tagging, own))
    return "".join(blocks)


def _format_sentence(sentence: Sentence, lines: list[str]) -> str:
    """Fill the predictions into the lines."""
    column, tags = TAG_COLUMNS[sentence.column], sentence.tags
    features = None if sentence.features is None else list(sentence.features)
    for word, index in enumerate(compress(count(), map(is_word_line, lines))):
        row = lines[index].split("\t", FEATS + 1 if sentence.confidences is None else -1)
        row[column] = tags[word] or "_"
        if features is not None:
            row[FEATS] = features[word] or "_"
        if sentence.confidences is not None:
            notes = [n for n in row[MISC].split("|") if n != "_" and not n.startswith(CONFIDENCE)]
            row[MISC] = "|".join([*notes, f"{CONFIDENCE}{sentence.confidences[word]:.4f}"])
        lines[index] = "\t".join(row)
    return "\n".join(lines) + "\n\n" if lines else ""


def _make_blank_rows(words: list[str]) -> list[str]:
    return [f"{n}\t{word}" + "\t_" * (N_COLUMNS - 2) for n, word in enumerate(words, start=1)]
