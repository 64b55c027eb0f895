"""CoNLL-U made from raw text, with all that it takes to rebuild the text.

White space is written as UDPipe does. But the UD validator allows no `SpaceAfter=No` at the end of
a document, so there no space is the default, and a single one is `SpacesAfter=\\s`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import StringIO
from itertools import chain, groupby, pairwise, repeat
from typing import NamedTuple, TextIO

import numpy as np

from hmmapps.pos.data.batch import TextBatch, format_confidences, join_columns
from hmmapps.pos.data.conllu import CONFIDENCE, NO_SPACE, split_taggings
from hmmapps.pos.data.sentence import TOKENS_PER_BATCH, Sentence
from hmmapps.pos.formats.written import Written

SPACES = re.compile(r"[\s\0]*")  # NUL counts as white space.
EMPTY_LINE = re.compile(r"(?>\r\n|[\r\n])[\s\0]*?[\r\n]")
SPECIAL = re.compile(r"[\s\0|\\]")
ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
ID_COMMENT = "# sent_id = "
BEFORE_ID = re.compile(f"^{ID_COMMENT}0", re.MULTILINE)
EMPTY_COLUMNS = "\t_" * 7


class _Block(NamedTuple):
    """A sentence with its comments, its first token's SpacesBefore, and its last token's MISC."""

    sentence: Sentence
    comments: str
    before: str
    after: str


def write_text_conllu(sentences: Iterable[Sentence], ids: Iterator[int], file: TextIO) -> None:
    """Write sentences that have a passage, and take each one's `sent_id` from `ids`."""
    blocks = _make_blocks((sentence for sentence in sentences if sentence.words), ids)
    for is_written, run in groupby(blocks, lambda block: isinstance(block.sentence, Written)):
        if is_written:
            file.writelines(block.comments for block in run)
        else:
            _write_blocks(run, file)


def condense(sentences: list[Sentence]) -> list[Sentence]:
    """Format all but the outer two sentences, whose comments and spaces depend on their neighbours.

    The first and the last of the others remain, as the context of those two.
    """
    filled = [sentence for sentence in sentences if sentence.words]
    if len(filled) < 4:
        return filled
    _write_blocks(list(_make_blocks(filled, repeat(0)))[1:-1], text := StringIO())
    first, last = (
        Written(s.words, s.tags, passage=s.passage, layout=s.layout)
        for s in (filled[1], filled[-2])
    )
    first.parts, last.parts = BEFORE_ID.split(text.getvalue()), [""]
    return [filled[0], first, last, filled[-1]]


def _write_blocks(blocks: Iterable[_Block], file: TextIO) -> None:
    batch: list[_Block] = []
    size = 0
    for block in blocks:
        batch.append(block)
        if (size := size + len(block.sentence.words)) >= TOKENS_PER_BATCH:
            file.write(_format_blocks(batch))
            batch, size = [], 0
    if batch:
        file.write(_format_blocks(batch))


def _make_blocks(sentences: Iterable[Sentence], ids: Iterator[int]) -> Iterator[_Block]:
    starts_document, gap = True, ""
    for sentence, following in pairwise(chain(sentences, [None])):
        assert sentence is not None
        passage, layout = sentence.passage, sentence.layout
        assert passage is not None
        assert layout is not None
        text, origin = passage.text, passage.origin
        start, end = layout.item(0, 0) - passage.start, layout.item(-1, 1) - passage.start
        marks = before = ""
        if starts_document:
            name = origin.plain_name
            marks = f"# newdoc id = {name}\n# newpar\n" if name else "# newdoc\n# newpar\n"
            before = text[:start] if start and SPACES.fullmatch(text, 0, start) else ""
        elif len(gap) > 1 and EMPTY_LINE.search(gap):
            marks = "# newpar\n"
        gap = SPACES.match(text, end)[0]  # type: ignore[index]
        starts_document = not (following and following.passage) or (
            following.passage.origin.key != origin.key
        )
        if isinstance(sentence, Written):
            pairs = zip(sentence.parts[1:], ids, strict=False)
            numbered = [f"{ID_COMMENT}{number}{part}" for part, number in pairs]
            yield _Block(sentence, "".join([sentence.parts[0], *numbered]), "", "")
            continue
        after = _describe_gap(gap, starts_document)
        number, plain = next(ids), _collapse_spaces(text[start:end])
        if sentence.taggings is None:
            yield _Block(
                sentence, f"{marks}{ID_COMMENT}{number}\n# text = {plain}\n", before, after
            )
            continue
        for tagging, scores, suffix in split_taggings(sentence):
            comments = f"{marks}{ID_COMMENT}{number}{suffix}\n# text = {plain}\n{scores}"
            yield _Block(tagging, comments, before, after)
            marks = ""


@lru_cache(256)
def _describe_gap(gap: str, ends_document: bool = False) -> str:
    """Return the MISC of the token before this white space."""
    if gap == ("" if ends_document else " "):
        return "_"
    return f"SpacesAfter={_escape(gap)}" if gap else NO_SPACE


def _collapse_spaces(text: str) -> str:
    is_plain = text.isprintable() and "  " not in text
    return text if is_plain else " ".join(text.replace("\0", " ").split())


def _escape(text: str) -> str:
    return SPECIAL.sub(lambda found: ESCAPES.get(found[0], f"\\u{ord(found[0]):04X}"), text)


def _add_note(misc: str, note: str) -> str:
    return note if misc == "_" else f"{misc}|{note}"


def _format_blocks(blocks: list[_Block]) -> str:
    batch = TextBatch([block.sentence for block in blocks])
    numbers = np.arange(len(batch.words)) - batch.firsts.repeat(batch.lengths) + 1
    # A row starts with the line break of the row before, which saves a column.
    leads = np.array([f"\n{n}\t" for n in range(batch.lengths.max() + 1)], object)[numbers].tolist()
    misc = _describe_gaps(batch, blocks)
    tokens = batch.find_multiword_tokens()
    last_words = dict(tokens)
    for row, block in zip(batch.firsts.tolist(), blocks, strict=True):
        if block.before:
            last = last_words.get(row, row)
            misc[last] = _add_note(misc[last], f"SpacesBefore={_escape(block.before)}")
    if rewritten := batch.find_rewritten():
        in_tokens = {row for first, last in tokens for row in range(first, last + 1)}
        for row in rewritten.keys() - in_tokens:
            misc[row] = _add_note(misc[row], f"SpacesInToken={_escape(rewritten[row])}")
    for first, last in tokens:
        text = batch.text[batch.places.item(first, 0) : batch.places.item(last, 1)]
        form, number = _collapse_spaces(text), numbers.item(first)
        note = (
            misc[last] if form == text else _add_note(misc[last], f"SpacesInToken={_escape(text)}")
        )
        span = f"{number}-{number + last - first}"
        leads[first] = f"\n{span}\t{form}{EMPTY_COLUMNS}\t{note}{leads[first]}"
        misc[first : last + 1] = ["_"] * (last + 1 - first)
    for row, block in zip(batch.firsts.tolist(), blocks, strict=True):
        leads[row] = ("\n\n" if row else "") + block.comments + leads[row][1:]
    if batch.confidences is not None:
        pairs = zip(misc, format_confidences(batch.confidences), strict=True)
        misc = [_add_note(note, CONFIDENCE + confidence) for note, confidence in pairs]
    is_upos = blocks[0].sentence.column == "upos"
    before_tag, after_tag = ("\t_\t", "\t_\t") if is_upos else ("\t_\t_\t", "\t")
    tags = Sentence(batch.words, batch.tags).tag_strings
    columns: list[list[str] | str] = [leads, batch.words, before_tag, tags]
    if batch.features is None:
        columns.append(f"{after_tag}_\t_\t_\t_\t")
    else:
        columns += [after_tag, [features or "_" for features in batch.features], "\t_\t_\t_\t"]
    return join_columns(*columns, misc) + "\n\n"


def _describe_gaps(batch: TextBatch, blocks: list[_Block]) -> list[str]:
    """Return each word's MISC for the white space after it."""
    codes = np.frombuffer(batch.text.encode("utf-32-le", "surrogatepass"), np.uint32)
    lasts = batch.firsts + batch.lengths - 1
    ends, nexts = batch.places[:, 1], np.roll(batch.places[:, 0], -1)
    nexts[lasts] = ends[lasts]
    sizes = nexts - ends
    misc = np.array(["_", NO_SPACE], object)[(sizes == 0).view(np.uint8)]
    odd = np.flatnonzero((sizes > 1) | ((sizes == 1) & (codes.take(ends, mode="clip") != ord(" "))))
    misc[odd] = list(map(_describe_gap, batch.cut(ends[odd], nexts[odd])))
    misc[lasts] = [block.after for block in blocks]
    return list(misc.tolist())
