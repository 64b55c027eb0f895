"""Learns from raw text too, and checks on held-out tagged sentences that it helps."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from hmmapps.pos.scorer import Corpus, Grammar, Scorer


@dataclass(frozen=True)
class Reestimated:
    model: Scorer
    before: float | None
    """Held-out accuracy without the raw text. None if there were no sentences to hold out."""
    after: float | None
    summary: str
    """One line for the user: whether it helped, and which model this is."""


def reestimate(
    tagged: Corpus | None,
    raw: Corpus,
    dictionary: Mapping[str, Collection[str]] | None = None,
    *,
    order: int = 2,
    grammar: Grammar | None = None,
    student: Callable[[Corpus, Grammar | None], Scorer] | None = None,
) -> Reestimated:
    """Baum-Welch on `raw`, starting from tagged text, a dictionary of words' tags, or both.

    The model is a `Textbook` of this `order`, unless a `student` such as `train_hybrid` is given:
    that is then trained on the tagged text plus the raw text's confident tags. The tags of `raw`
    are ignored. A `grammar` is for the tags of `tagged`, or else the dictionary's, sorted.
    """
    raise NotImplementedError
