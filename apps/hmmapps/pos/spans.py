"""Entities and chunks as token spans, and the tagging schemes (IOB2, BIOES, ...) for them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from hmmapps.errors import BadInputError

Scheme = Literal["IO", "IOB1", "IOB2", "BIOES", "BILOU"]

OUTSIDE = "O"
PREFIXES: dict[Scheme, str] = {  # of a span's first, inner, last and only token
    "IO": "IIII",
    "IOB1": "IIII",  # but B where a span directly follows another of the same type
    "IOB2": "BIIB",
    "BIOES": "BIES",
    "BILOU": "BILU",
}


class Span(NamedTuple):
    """An entity or chunk that covers the tokens `words[start:end]`.

    Attributes:
        start: The position of its first token, counted from 0.
        end: The position after its last token.
        kind: Its entity or chunk type, such as `PER` or `NP`.
    """

    start: int
    end: int
    kind: str


@lru_cache(maxsize=4096)
def split_tag(tag: str | None) -> tuple[str, str]:
    """Split a tag into prefix and type: `B-PER` gives (`B`, `PER`). None counts as `O`."""
    if tag is None or tag == OUTSIDE:
        return OUTSIDE, ""
    prefix, _, kind = tag.partition("-")
    if prefix not in ("B", "I", "E", "S", "L", "U"):
        raise BadInputError(
            f"the tag {tag!r} marks no span; expected O and tags such as B-PER and I-PER"
        )
    return prefix, kind


def join_tag(prefix: str, kind: str) -> str:
    return f"{prefix}-{kind}" if kind else prefix


def spans_of(tags: Sequence[str | None]) -> list[Span]:
    """Return the spans that a sentence's tags mark.

    As in conlleval, an `I` tag that continues no span starts one.

    Args:
        tags: A tag for each token, in any scheme. None counts as `O`.

    Returns:
        The spans, from left to right.
    """
    spans = []
    start, open_type = 0, None
    for position, (prefix, kind) in enumerate(map(split_tag, [*tags, OUTSIDE])):
        if open_type is not None and (prefix not in "IEL" or kind != open_type):
            spans.append(Span(start, position, open_type))
            open_type = None
        if open_type is None and prefix != OUTSIDE:
            start, open_type = position, kind
        if prefix in "ESLU":
            spans.append(Span(start, position + 1, kind))
            open_type = None
    return spans


def tags_of(spans: Iterable[Span], length: int, scheme: Scheme = "IOB2") -> list[str]:
    """Return the tags that encode a sentence's spans.

    Args:
        spans: Spans that do not overlap, from left to right.
        length: The number of tokens in the sentence.
        scheme: `IO`, `IOB1`, `IOB2`, `BIOES` or `BILOU`.

    Returns:
        A tag for each token.
    """
    first, inner, last, only = list(PREFIXES[scheme])
    tags, previous_end = [OUTSIDE] * length, None
    for start, end, kind in spans:
        prefixes = only if end - start == 1 else first + inner * (end - start - 2) + last
        if scheme == "IOB1" and previous_end == (start, kind):
            prefixes = "B" + prefixes[1:]
        tags[start:end] = [join_tag(prefix, kind) for prefix in prefixes]
        previous_end = end, kind
    return tags


def to_iob2(before: str | None, tag: str | None) -> str | None:
    """Convert a tag of any scheme to IOB2, for which the previous tag is context enough."""
    return tag and tags_of(spans_of([before, tag]), 2)[1]


def detect_scheme(bigram_counts: Mapping[tuple[str | None, str | None], int]) -> Scheme:
    """Infer a corpus's scheme from its tag bigram counts, tolerating a few annotation errors."""
    prefixes = {split_tag(tag)[0] for _, tag in bigram_counts}
    starts: Counter[str] = Counter()
    for (before, tag), count in bigram_counts.items():
        if split_tag(to_iob2(before, tag))[0] == "B":
            starts[split_tag(tag)[0]] += count
    if prefixes & {"L", "U"}:
        return "BILOU"
    if prefixes & {"E", "S"}:
        return "BIOES"
    if starts["B"] >= starts["I"]:
        return "IOB2"
    return "IOB1" if starts["B"] else "IO"
