"""Entities and chunks as spans of words, and the schemes that write them as tags."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from hmmapps.errors import BadInputError

Scheme = Literal["IO", "IOB1", "IOB2", "BIOES", "BILOU"]

OUTSIDE = "O"
PREFIXES: dict[Scheme, str] = {  # of a span's first, inner, last and only word
    "IO": "IIII",
    "IOB1": "IIII",  # but B where a span touches an earlier one of its kind
    "IOB2": "BIIB",
    "BIOES": "BIES",
    "BILOU": "BILU",
}


class Span(NamedTuple):
    """The words `words[start:end]`."""

    start: int
    end: int
    kind: str


@lru_cache(maxsize=4096)
def split_tag(tag: str | None) -> tuple[str, str]:
    """`B-PER` is (`B`, `PER`). A missing tag is outside."""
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
    """Reads every scheme. As in CoNLL's scoring, an I that continues nothing starts a span."""
    spans = []
    start, open_kind = 0, None
    for place, (prefix, kind) in enumerate(map(split_tag, [*tags, OUTSIDE])):
        if open_kind is not None and (prefix not in "IEL" or kind != open_kind):
            spans.append(Span(start, place, open_kind))
            open_kind = None
        if open_kind is None and prefix != OUTSIDE:
            start, open_kind = place, kind
        if prefix in "ESLU":
            spans.append(Span(start, place + 1, kind))
            open_kind = None
    return spans


def tags_of(spans: Iterable[Span], length: int, scheme: Scheme = "IOB2") -> list[str]:
    """The tags of a sentence of `length` words, whose spans are given in order."""
    first, inner, last, only = list(PREFIXES[scheme])
    tags, touching = [OUTSIDE] * length, None
    for start, end, kind in spans:
        prefixes = only if end - start == 1 else first + inner * (end - start - 2) + last
        if scheme == "IOB1" and touching == (start, kind):
            prefixes = "B" + prefixes[1:]
        tags[start:end] = [join_tag(prefix, kind) for prefix in prefixes]
        touching = end, kind
    return tags


def in_iob2(before: str | None, tag: str | None) -> str | None:
    """A tag of any scheme in IOB2, which depends only on the tag before it."""
    return tag and tags_of(spans_of([before, tag]), 2)[1]


def scheme_of(neighbours: Mapping[tuple[str | None, str | None], int]) -> Scheme:
    """The scheme of a text, whatever a few slips say, from how often each tag follows each."""
    prefixes = {split_tag(tag)[0] for _, tag in neighbours}
    starts: Counter[str] = Counter()
    for (before, tag), count in neighbours.items():
        if split_tag(in_iob2(before, tag))[0] == "B":
            starts[split_tag(tag)[0]] += count
    if prefixes & {"L", "U"}:
        return "BILOU"
    if prefixes & {"E", "S"}:
        return "BIOES"
    if starts["B"] >= starts["I"]:
        return "IOB2"
    return "IOB1" if starts["B"] else "IO"
