"""The first-order and trigram taggers: generative HMMs, trained by counting or by Baum-Welch."""

from hmmapps.pos.model.textbook.counting import train_textbook
from hmmapps.pos.model.textbook.model import TextbookHMM
from hmmapps.pos.model.textbook.semi_supervised import ReestimationResult, reestimate

__all__ = ["ReestimationResult", "TextbookHMM", "reestimate", "train_textbook"]
