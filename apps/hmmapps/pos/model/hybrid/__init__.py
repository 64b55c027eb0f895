"""The default tagger: a trigram HMM's estimates plus discriminatively trained feature weights.

The score of tags y_1..y_n is a sum over the tokens t of

    transition(y_{t-2}, y_{t-1}, y_t) + emission(t, y_t) + pair(t, y_{t-1}, y_t).

Transition scores start from trigram counts (`training/trigrams.py`). Emission scores combine the
lexicon and the unknown-word model (`lexicon.py`) with features of the neighbouring words
(`context.py`), which also give the pair scores. Training maximises the conditional likelihood, as
in a CRF (`training/crf.py`), so the scores are not log probabilities.
"""

from hmmapps.pos.model.hybrid.model import HybridModel
from hmmapps.pos.model.hybrid.training.crf import train_hybrid

__all__ = ["HybridModel", "train_hybrid"]
