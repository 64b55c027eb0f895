"""Tagging: `hmm pos`, and `hmm ner` in the module `ner`."""

from typing import TYPE_CHECKING, Any

from hmmapps.pos.app import PosAdapter
from hmmapps.pos.formats.raw_text import split_text
from hmmapps.pos.formats.sentence import Sentence

if TYPE_CHECKING:
    from hmmapps.pos.nltk_tagger import NltkTagger

adapter = PosAdapter()

__all__ = ["NltkTagger", "Sentence", "adapter", "split_text"]


def __getattr__(name: str) -> Any:
    """`NltkTagger` needs NLTK, which is slow to import."""
    if name != "NltkTagger":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hmmapps.pos.nltk_tagger import NltkTagger

    return NltkTagger
