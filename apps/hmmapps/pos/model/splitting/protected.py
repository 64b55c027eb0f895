"""Tokens that stay whole in any language, though a treebank has too few to teach them."""

import re
from collections.abc import Iterator
from functools import cache

import regex

# Scripts that run on after an address with no space, and their punctuation.
_RUN_ON = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\u3000-\u303f\uff00-\uffef"
_IN_URL = rf"""[^\s<>"()*\u2018-\u2026\xab\xbb\p{{Extended_Pictographic}}{_RUN_ON}]"""
_IN_ADDRESS = rf"[[\w.+-]--[{_RUN_ON}]]"
_IN_NAME = r"[\w--[\p{Han}\p{Hiragana}\p{Thai}]]"
_EXTENSIONS = (
    "pdf|txt|csv|docx?|xlsx?|pptx?|html?|json|xml|png|jpe?g|gif|zip|mp[34]|exe|py|com|org|gov|edu"
)
_KINDS = {
    "url": rf"""(?<![A-Za-z])(?i:(?:https?|ftp)://|www\.)(?:{_IN_URL}|\(\w+\))*
        (?:(?={_IN_URL})[\w/=\#]|\(\w+\))""",
    "e-mail address": rf"""(?<!{_IN_ADDRESS})[.+-]*+\K{_IN_ADDRESS}++
        @[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+""",
    "file or site": rf"""(?<![\w.-])\w[\w-]*+(?:\.[\w-]+)*?\.(?:{_EXTENSIONS})(?![\w@/]|\.\w)""",
    "handle": rf"(?<!\w)@(?=[\p{{L}}_]|\d++\w\w\w){_IN_NAME}+",
    "Chinese hashtag": r"\#\p{Han}\w{0,20}\#",
    "hashtag": rf"(?:(?<![\w&\#])|\G)\#(?=\d*+\p{{L}}){_IN_NAME}++(?<!\d(?:st|nd|rd|th))",
    "HTML tag": r"</?(?:br|p|b|i|u|em|strong|div|span|li|ul)\ ?/?>",
    "name with an ampersand": r"\b(?:[A-Z]{1,4}&[A-Z]{1,4}|[a-z]{1,2}&[a-z])\b",
    "HTML entity": r"&(?:amp|lt|gt|quot);",
    "smiley": r"(?<![\d:;])[:;][-^']?(?:\)++|\(++(?![\w\p{Quotation_Mark}\p{Sc}]))",
    "emoticon after a space": r"""(?<!\S)(?:[:;=][-']?(?:[)(\]DPpOoSs/\\|*3$@]|D++)|</?3+|\(:
        |\^[_.-]*\^|[->oOT;]_+[-<oOT;])(?=[.,!?]*+(?!\S))""",
    "flag": r"\p{Regional_Indicator}{1,2}",  # \X takes quadratic time over a run of these.
    "emoji": r"(?=\p{Extended_Pictographic}|[\d\#*]\ufe0f)\X",
}
# Every kind has one of these. Looking for them first spares most of the text the slow patterns.
_CLUE = re.compile(r"[@#&:;=<^_\ufe0f\u2190-\u2bff\U0001f000-\U0001faff](?<!\w[:;](?=[\s\d]))")
_NEXT_SPACE = re.compile(r" (?!/>)")
_DOT_AS_CLUE = re.compile(rf"\.(?:(?<=www\.)|(?=(?:{_EXTENSIONS})\b))")


def find_protected(text: str) -> Iterator[tuple[int, int]]:
    """Yield in order the spans of URLs, addresses, handles, hashtags, emoticons and the like."""
    marked, done = _DOT_AS_CLUE.sub("@", text), 0
    while clue := _CLUE.search(marked, done):
        start = max(text.rfind(" ", done, clue.start()), done)
        end = _NEXT_SPACE.search(text, clue.end())
        done = end.end() if end else len(text)
        yield from (found.span() for found in _compile_kinds().finditer(text, start, done))


@cache
def _compile_kinds() -> "regex.Pattern[str]":
    return regex.compile("|".join(_KINDS.values()), regex.VERBOSE | regex.VERSION1)
