"""The first-order and trigram taggers: generative HMMs, learnt by counting or by Baum-Welch."""

from hmmapps.pos.textbook.counting import train_textbook
from hmmapps.pos.textbook.model import Textbook
from hmmapps.pos.textbook.semi_supervised import Reestimated, reestimate

__all__ = ["Reestimated", "Textbook", "reestimate", "train_textbook"]
