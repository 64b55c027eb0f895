"""`hmm speech`: small-vocabulary speech recognition, such as strings of digits."""

from hmm_speech.app import adapter
from hmm_speech.utterances import utterance

__all__ = ["adapter", "utterance"]
