"""Part-of-speech tagging: `hmm pos`."""

from hmmapps.pos.app import PosAdapter
from hmmapps.pos.raw_text import split_text
from hmmapps.pos.sentence import Sentence

adapter = PosAdapter()

__all__ = ["Sentence", "adapter", "split_text"]
