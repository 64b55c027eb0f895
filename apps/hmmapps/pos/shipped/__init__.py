"""The English models that come with the package. `rebuild.py` trains them; see NOTICE.md."""

from functools import cache
from pathlib import Path
from typing import Literal

from hmmapps.pos.model.tagger import Tagger
from hmmcore import read_archive

Tags = Literal["native", "universal", "upos"]
"""The Penn Treebank's, NLTK's twelve, or those of Universal Dependencies."""


def path_of(tagset: Tags) -> Path:
    return Path(__file__).with_name(f"english-{'penn' if tagset == 'native' else tagset}.hmmz")


@cache
def english(tagset: Tags = "native") -> Tagger:
    return Tagger.unpack(read_archive(path_of(tagset), "pos"))
