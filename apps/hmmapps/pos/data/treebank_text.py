"""The raw text behind a sentence that was read from CoNLL-U."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hmmapps.pos.data.conllu import NO_SPACE
from hmmapps.pos.data.sentence import Sentence

TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")
NEW_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)\b")


class Token(NamedTuple):
    """A token's span in a text, and its words: several if it is a multiword token."""

    start: int
    end: int
    words: list[str]


class SentenceText(NamedTuple):
    """A sentence as it was written.

    Attributes:
        text: Its characters, with no white space at either end.
        tokens: Its tokens, with spans in `text`.
        starts_paragraph: Whether a `# newpar` or `# newdoc` comment stands before it.
        space_after: Whether a space parts it from the next sentence.
    """

    text: str
    tokens: list[Token]
    starts_paragraph: bool
    space_after: bool


def has_raw_text(sentence: Sentence) -> bool:
    """Whether the sentence says how it was written, by `# text` or `SpaceAfter=No`."""
    return any(NO_SPACE in line or TEXT_COMMENT.match(line) for line in sentence.conllu_lines or ())


def rebuild_text(sentence: Sentence) -> SentenceText:
    """Return the `# text` of a sentence if its tokens spell that, or else join the tokens."""
    forms: list[str] = []
    words: list[list[str]] = []
    joined, comment, starts_paragraph, last_in_token = [], "", False, 0
    for line in sentence.conllu_lines or ():
        if line.startswith("#"):
            starts_paragraph |= bool(NEW_PARAGRAPH.match(line))
            comment = found[1].strip() if (found := TEXT_COMMENT.match(line)) else comment
            continue
        number, form, *_, notes = line.rstrip("\t").split("\t")
        first, is_range, last = number.partition("-")
        if "." in number:
            continue
        if words and int(first) <= last_in_token:
            words[-1].append(form)
            continue
        last_in_token = int(last or first)
        words.append([] if is_range else [form])
        forms.append(form.strip())
        joined += [forms[-1], "" if NO_SPACE in notes else " "]
    text = comment
    if (spans := find_spans(forms, text)) is None:
        text = "".join(joined).strip()
        spans = find_spans(forms, text) or []
    tokens = [Token(*span, own) for span, own in zip(spans, words, strict=True) if own]
    return SentenceText(text, tokens, starts_paragraph, joined[-1:] != [""])


def find_spans(forms: Iterable[str], text: str) -> list[tuple[int, int]] | None:
    """Return each form's span, or None unless the text is these forms and white space."""
    spans, end = [], 0
    for form in forms:
        start = text.find(form, end)
        if start < 0 or text[end:start].strip():
            return None
        spans.append((start, end := start + len(form)))
    return None if text[end:].strip() else spans
