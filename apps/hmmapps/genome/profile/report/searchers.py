"""Our search and pyhmmer's behind one face, for the report and the benchmark."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import hmmdata
from hmmapps import Source
from hmmapps.console.messages import hushed
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.formats.reading import batches_of
from hmmapps.genome.profile.model.alphabets import PROTEIN
from hmmapps.genome.profile.model.family import Family
from hmmapps.genome.profile.model.search.searching import Settings, search_targets
from hmmapps.genome.profile.model.targets import Targets

FAMILIES = "globins4", "fn3", "RRM_1", "Pkinase", "PF00171", "SMC_N"
STRONG = 1e-5


class Searcher(NamedTuple):
    build: Callable[[Path], Any]
    """A profile from an alignment."""
    prepare: Callable[[list[Targets]], Any]
    """Proteins in the searcher's own form."""
    search: Callable[[Any, Any], dict[str, float]]
    """The E-value of each hit of a profile among prepared proteins."""


def alignment(family: str) -> Path:
    return hmmdata.fetch(f"family-{family}")


def proteins() -> list[Targets]:
    return [Targets.of(PROTEIN, batch) for batch in batches_of(Source(hmmdata.fetch("proteins")))]


def decoys(targets: list[Targets], seed: int) -> list[Targets]:
    rng = np.random.default_rng(seed)
    return [batch.shuffled(rng) for batch in targets]


def agreement(found: dict[str, float], peers: dict[str, float]) -> dict[str, int]:
    """Counts of strong hits: each side's, those of both, and those that the other does not list."""
    own, theirs = ({name for name, e in hits.items() if e < STRONG} for hits in (found, peers))
    return {
        "ours": len(own),
        "theirs": len(theirs),
        "both": len(own & theirs),
        "missed": len(theirs - found.keys()),
        "unknown": len(own - peers.keys()),
    }


def ours(**options: Any) -> Searcher:
    """`options` are those of `train`."""

    def build(path: Path) -> list[Family]:
        with hushed():
            return adapter.train(path, **options)

    def search(model: list[Family], targets: list[Targets]) -> dict[str, float]:
        return {hit.target: hit.evalue for hit in search_targets(model, targets, Settings()).hits}

    return Searcher(build, list, search)


def pyhmmer() -> Searcher:
    from pyhmmer import easel, plan7

    amino = easel.Alphabet.amino()
    background = plan7.Background(amino)

    def build(path: Path) -> Any:
        with easel.MSAFile(path, digital=True, alphabet=amino) as file:
            rows = next(file)
        rows.name = "family"
        return plan7.Builder(amino).build_msa(rows, background)[0]

    def prepare(targets: list[Targets]) -> Any:
        texts = (
            easel.TextSequence(name=name, sequence=PROTEIN.decode(batch.forward.symbols[b:e]))
            for batch in targets
            for name, b, e in zip(
                batch.names, batch.forward.begins, batch.forward.ends, strict=True
            )
        )
        return easel.TextSequenceBlock(texts).digitize(amino)

    def search(model: Any, block: Any) -> dict[str, float]:
        hits = plan7.Pipeline(amino, background).search_hmm(model, block)
        return {hit.name: hit.evalue for hit in hits}

    return Searcher(build, prepare, search)
