"""Brings MASC and EWT to the tokens and tags of the classic Penn Treebank."""

import re
from collections.abc import Iterator

from hmmapps.pos.formats.sentence import Sentence

Token = tuple[str, str | None]

WORD_TAGS = """
    CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
    VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB
""".split()  # noqa: SIM905
# The first pattern that matches a whole token gives its tag, whatever the corpus says.
FIXED_TAGS = {
    r"[Tt][Oo]": "TO",
    r",": ",",
    r"[:;]|[-\u2013\u2014]+|\.\.+|\u2026": ":",
    r"[.?!]+": ".",
    r"[(\[{]": "-LRB-",
    r"[)\]}]": "-RRB-",
    r"``?|[\u2018\u201c]": "``",
    r"''|\u201d": "''",
    r"[A-Z]{0,2}[$\u00a3\u20ac\u00a5]": "$",
    r"#": "#",
    r"%": "NN",
    r"&": "CC",
    r"@": "IN",
}
QUOTES = {"\u201c": "``", "\u201d": "''", "\u2018": "`"}
# EWT's additions. A part of a misspelt word (GW) has no tag.
NEWER_TAGS = {"ADD": "NN", "AFX": "JJ", "NFP": "SYM"}
CLITICS = {"s", "t", "m", "d", "re", "ve", "ll"}


def classic(sentence: Sentence) -> Sentence:
    """A tag that has no counterpart is left out. Quotes are spelt as NLTK's tokeniser does."""
    words: list[str] = []
    tags: list[str | None] = []
    is_quoted = False
    for word, tag in _rejoined(sentence.pairs):
        word = QUOTES.get(word, word).replace("\u2019", "'")
        if word == '"':
            is_last = len(words) >= len(sentence.words) - 1
            word = (
                "``" if tag == "``" or not (is_quoted or is_last or words[-1:] == ["."]) else "''"
            )
        is_quoted = word == "``" or (is_quoted and word != "''")
        words.append("`" if (word, tag) == ("'", "``") else word)
        tags.append(_classic_tag(words[-1], tag))
    return Sentence(words, tags, column="xpos")


def _classic_tag(word: str, tag: str | None) -> str | None:
    for pattern, fixed in FIXED_TAGS.items():
        if re.fullmatch(pattern, word):
            return fixed
    if word == "'":
        return tag if tag in ("POS", "''") else None
    if not any(map(str.isalnum, word)):
        return "SYM"
    tag = NEWER_TAGS.get(tag or "", tag)
    return tag if tag in WORD_TAGS else None


def _rejoined(tokens: list[Token]) -> Iterator[Token]:
    """Undoes the splits at hyphens, and MASC's at curly apostrophes."""
    place = 0
    while place < len(tokens):
        word, tag = tokens[place]
        place += 1
        while word[0].isalnum() and (size := _rest_of_compound(word, tokens[place : place + 2])):
            word += "".join(part for part, _ in tokens[place : place + size])
            place += size
            tag = _compound_tag(tag, tokens[place - 1][1], tokens[place : place + 1])
        following = [part for part, _ in tokens[place : place + 2]]
        if word.endswith("n") and following == ["\u2019", "t"]:
            yield from [(word[:-1], None)] * (len(word) > 1) + [("n't", "RB")]
            place += 2
        elif word == "\u2019" and following and following[0] in CLITICS:
            yield word + following[0], None
            place += 1
        else:
            yield word, tag


def _rest_of_compound(word: str, following: list[Token]) -> int:
    """How many tokens: EWT has `long`, `-`, `term`, and MASC `Gore-`, `Bush`."""
    if not following or not following[-1 if following[0][0] == "-" else 0][0][0].isalnum():
        return 0
    return 2 if following[0] in [("-", "HYPH"), ("-", "-")] else int(word.endswith("-"))


def _compound_tag(first: str | None, last: str | None, following: list[Token]) -> str | None:
    if first == last and last in ("NNP", "CD"):
        return last
    if following and (following[0][1] or "").startswith(("NN", "JJ")):
        return "JJ"
    return last if last in ("NN", "NNS", "NNP", "JJ") else "JJ" if last == "VBN" else None
