"""The first-order and trigram taggers: generative HMMs, learnt by counting or by Baum-Welch."""

from hmmapps.pos.model.textbook.counting import train_textbook
from hmmapps.pos.model.textbook.model import Textbook
from hmmapps.pos.model.textbook.semi_supervised import Reestimated, reestimate

__all__ = ["Reestimated", "Textbook", "reestimate", "train_textbook"]
