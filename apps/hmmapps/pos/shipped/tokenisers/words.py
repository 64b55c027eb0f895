"""Sentences as lists of words that are easy to edit, and each convention's way to split them."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.data.treebank_text import SentenceText, Token, rebuild_text

SPACE, NO_SPACE, SAME_TOKEN = " ", "", "+"

_SHORT_FORM = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]\.|(?i:etc|inc|corp|co|ltd|jr)\.")


class Word(NamedTuple):
    """A word, its UPOS, and what joins it to the word before."""

    form: str
    tag: str
    joint: str = SPACE


def to_words(sentence: Sentence) -> list[Word]:
    """Convert a sentence of EWT. An abbreviation at its end keeps the dot."""
    written, tags = rebuild_text(sentence), iter(sentence.tag_strings)
    words, done = [], -1
    for start, end, forms in written.tokens:
        joints = [NO_SPACE if start == done else SPACE] + [SAME_TOKEN] * (len(forms) - 1)
        words += [Word(form, next(tags), joint) for form, joint in zip(forms, joints, strict=True)]
        done = end
    if words[-1].joint == NO_SPACE and _SHORT_FORM.fullmatch(words[-2].form + words[-1].form):
        words[-2:] = [words[-2]._replace(form=words[-2].form + ".")]
    return words


def list_fusions(words: list[Word]) -> Iterator[tuple[int, tuple[str, str]]]:
    """Yield the place and the halves of each cut between two letters, as in `gonna` or `alot`."""
    for place, (before, word) in enumerate(pairwise(words), start=1):
        is_plain = word.joint != SPACE and word.form.isalpha()
        if is_plain and before.form[-1].isalpha():
            yield place, (before.form.lower(), word.form.lower())


def mend_typos(words: list[Word], usual: Container[tuple[str, str]]) -> list[Word]:
    """Supply the missing space or apostrophe, lest the model learn to cut `Athens` and `boys`."""
    words = list(words)
    for place, halves in list(list_fusions(words)):
        word = words[place]
        if halves not in usual:
            is_clitic = halves[1] in ("s", "d", "m", "ll", "ve")
            words[place] = (
                word._replace(form="'" + word.form) if is_clitic else word._replace(joint=SPACE)
            )
    return words


def parse_words(text: str, tag: str) -> list[Word]:
    """Read words of one tag, with `|` where no space parts them and `+` within a token."""
    joints = {"": SPACE, " ": SPACE, "|": NO_SPACE, "+": SAME_TOKEN}
    return [
        Word(form, tag if form[-1].isalnum() or form[0].isalnum() else "PUNCT", joints[joint])
        for joint, form in re.findall(r"([ |+]?)([^ |+]+)", text)
    ]


def to_text(words: list[Word], starts_paragraph: bool, space_after: bool = True) -> SentenceText:
    text, tokens = "", list[Token]()
    for form, _, joint in words:
        text += " " * (joint == SPACE and bool(tokens))
        start, _, forms = tokens.pop() if joint == SAME_TOKEN and tokens else (len(text), 0, [])
        text += form
        tokens.append(Token(start, len(text), [*forms, form]))
    return SentenceText(text, tokens, starts_paragraph, space_after)


def split_as_ud(words: list[Word]) -> list[Word]:
    """Give the dot of a final abbreviation to the sentence."""
    last = words[-1]
    if len(words) > 1 and last.form.endswith(".") and last.form[-2:-1].isalpha():
        return [*words[:-1], last._replace(form=last.form[:-1]), Word(".", "PUNCT", NO_SPACE)]
    return words


def split_as_penn(words: list[Word]) -> list[Word]:
    """Rejoin the compounds that UD splits at a hyphen or a slash, and numbers with their units."""
    joined: list[Word] = []
    for word, following in zip(words, [*words[1:], Word(" ", "")], strict=True):
        before = joined[-1].form if joined and word.joint == NO_SPACE else " "
        is_joiner = word.form in ("-", "/") and following.joint == NO_SPACE
        is_inner = before[-1].isalnum() or (before[-1] == "." and before[0].isalnum())
        starts_part = word.form[0].isalnum() and before[0].isalnum()
        if (is_joiner and is_inner and following.form[0].isalnum()) or (
            starts_part and (before[-1] in "-/" or before[-1].isdigit())
        ):
            joined[-1] = Word(before + word.form, word.tag, joined[-1].joint)
        else:
            joined.append(word)
    return joined
