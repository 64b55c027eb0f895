"""Loads the shipped English models."""

from functools import cache
from pathlib import Path

from hmmapps.pos.formats.corpora import Tagset
from hmmapps.pos.model.tagger import Tagger
from hmmcore import read_archive

APP_NAME = "pos"


def get_model_path(tagset: Tagset) -> Path:
    return Path(__file__).with_name(f"english-{'penn' if tagset == 'native' else tagset}.hmmz")


@cache
def load_english(tagset: Tagset = "native") -> Tagger:
    """Load the model for Penn Treebank (`native`), NLTK's `universal` or UD's `upos` tags."""
    return Tagger.unpack(read_archive(get_model_path(tagset), APP_NAME))
