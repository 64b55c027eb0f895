"""The corpora that benchmarks/tagging.py measures on."""

from dataclasses import dataclass
from functools import cached_property

from hmmapps import Source
from hmmapps.pos import adapter

Tagged = list[list[tuple[str, str]]]


def read(name: str, **options: str) -> Tagged:
    return [s.pairs for s in adapter.read(Source(name), **options) if s.words]


@dataclass
class Row:
    corpus: str
    """A name with `{}` has a file for each part."""
    tagset: str = "native"
    has_entities: bool = False

    @cached_property
    def train(self) -> Tagged:
        return self._part("train")

    @cached_property
    def test(self) -> Tagged:
        return self._part("test")

    def _part(self, part: str) -> Tagged:
        if "{}" in self.corpus:
            return read(self.corpus.format(part))
        return read(self.corpus, tagset=self.tagset, part=part)


ROWS = {
    "treebank": Row("treebank"),
    "conll2000": Row("conll2000"),
    "brown-universal": Row("brown", tagset="universal"),
    "brown": Row("brown"),
    "en_ewt": Row("en_ewt-{}"),
    "lt_alksnis": Row("lt_alksnis-{}"),
    "da_ddt": Row("da_ddt-{}", has_entities=True),
}
