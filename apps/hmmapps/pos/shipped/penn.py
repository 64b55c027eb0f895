"""Converts MASC and EWT to the tokenisation and tags of the classic Penn Treebank."""

import re
from collections.abc import Iterator

from hmmapps.pos.data.sentence import Sentence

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


def to_classic_penn(sentence: Sentence) -> Sentence:
    """Convert a sentence, dropping tags with no counterpart and writing quotes as NLTK does."""
    words: list[str] = []
    tags: list[str | None] = []
    is_quoted = False
    for word, tag in _rejoin_tokens(sentence.pairs):
        word = QUOTES.get(word, word).replace("\u2019", "'")
        if word == '"':
            is_last = len(words) >= len(sentence.words) - 1
            closes = is_quoted or is_last or words[-1:] == ["."]
            word = "''" if closes and tag != "``" else "``"
        is_quoted = word == "``" or (is_quoted and word != "''")
        words.append("`" if (word, tag) == ("'", "``") else word)
        tags.append(_to_classic_tag(words[-1], tag))
    return Sentence(words, tags, column="xpos")


def _to_classic_tag(word: str, tag: str | None) -> str | None:
    for pattern, fixed in FIXED_TAGS.items():
        if re.fullmatch(pattern, word):
            return fixed
    if word == "'":
        return tag if tag in ("POS", "''") else None
    if not any(map(str.isalnum, word)):
        return "SYM"
    tag = NEWER_TAGS.get(tag or "", tag)
    return tag if tag in WORD_TAGS else None


def _rejoin_tokens(tokens: list[Token]) -> Iterator[Token]:
    """Undo the splits at hyphens, and mend MASC's at curly apostrophes and in `$5`."""
    position = 0
    while position < len(tokens):
        word, tag = tokens[position]
        position += 1
        while word[0].isalnum() and (
            size := _count_compound_tokens(word, tokens[position : position + 2])
        ):
            word += "".join(part for part, _ in tokens[position : position + size])
            position += size
            tag = _tag_compound(tag, tokens[position - 1][1], tokens[position : position + 1])
        following = [part for part, _ in tokens[position : position + 2]]
        if word.endswith("n") and following == ["\u2019", "t"]:
            yield from [(word[:-1], None)] * (len(word) > 1) + [("n't", "RB")]
            position += 2
        elif word == "\u2019" and following and following[0] in CLITICS:
            yield word + following[0], None
            position += 1
        elif re.fullmatch(r"\$[\d.,]+", word):
            yield from [("$", "$"), (word[1:], "CD")]
        else:
            yield word, tag


def _count_compound_tokens(word: str, following: list[Token]) -> int:
    """Return how many of the following tokens continue a hyphenated compound.

    EWT splits it as `long`, `-`, `term`, and MASC as `Gore-`, `Bush`.
    """
    if not following or not following[-1 if following[0][0] == "-" else 0][0][0].isalnum():
        return 0
    return 2 if following[0] in [("-", "HYPH"), ("-", "-")] else int(word.endswith("-"))


def _tag_compound(first: str | None, last: str | None, following: list[Token]) -> str | None:
    if first == last and last in ("NNP", "CD"):
        return last
    if following and (following[0][1] or "").startswith(("NN", "JJ")):
        return "JJ"
    return last if last in ("NN", "NNS", "NNP", "JJ") else "JJ" if last == "VBN" else None
