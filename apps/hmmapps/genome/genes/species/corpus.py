"""The annotated DNA of each shipped species, cut between genes into stretches of four folds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.intervals import (
    count_overlaps,
    crop_intervals,
    merge_intervals,
    split_at,
)
from hmmapps.genome.formats.records import Record, crop_introns
from hmmapps.genome.genes.app import adapter
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.formats.matching import attach_by_batch
from hmmapps.genome.genes.model.spliced.training.fitting import N_FOLDS

DATA_SETS = {"human": ["human-chrX", "human-chr21"], "fly": ["fly-2R", "fly-2L"]}
"""The catalogue's names, where they are not the species'."""
HINTED = "fly-2L", "worm", "arabidopsis"
SMALL_SPECIES = "worm", "arabidopsis", "plasmodium"
"""These have a few hundred genes. Their tables borrow from those of the others."""
TEST_FOLD, TEST_SPECIES = 0, "arabidopsis"
"""That fold of each species, and all of that species, play no part in fitting the networks."""

_SAMPLE_SET, _SAMPLE_SPAN = "human-chrX", (48_000_000, 49_000_000)
_GAP_LENGTH, _DRAFT_CONTIG = 10, 3_000
_N_STRETCHES, _STRETCH_RANGE = 40, (30_000, 2_000_000)


class Stretch(NamedTuple):
    """A piece of a chromosome with its genes, whose `record` is 0. Its record has the hints."""

    record: Record
    reference: list[ReferenceGene]
    fold: int

    def with_record(self, **fields: Any) -> "Stretch":
        return self._replace(record=self.record._replace(**fields))


def list_data_sets(species: str) -> list[str]:
    """Return the catalogue's names of all that `load_stretches` reads."""
    return [
        name + suffix
        for name in DATA_SETS.get(species, [species])
        for suffix in ("", "-genes", "-introns")[: 2 + (name in HINTED)]
    ]


def load_stretches(species: str) -> list[Stretch]:
    chromosomes = [pair for name in DATA_SETS.get(species, [species]) for pair in _read(name)]
    total = sum(len(record.letters) for record, _ in chromosomes)
    size = min(max(total // _N_STRETCHES, _STRETCH_RANGE[0]), _STRETCH_RANGE[1])
    pieces = (piece for record, genes in chromosomes for piece in _cut(record, genes, size))
    return [Stretch(*piece, number % N_FOLDS) for number, piece in enumerate(pieces)]


def pool_stretches(stretches: Sequence[Stretch]) -> tuple[list[Record], list[ReferenceGene]]:
    reference = [
        gene._replace(record=number)
        for number, stretch in enumerate(stretches)
        for gene in stretch.reference
    ]
    return [stretch.record for stretch in stretches], reference


def fragment(stretch: Stretch) -> Stretch:
    """Put assembly gaps into a stretch, as in a draft. The exons that they cut end there."""
    letters = bytearray(stretch.record.letters)
    rng, n_tiles = np.random.default_rng(0), len(letters) // _GAP_LENGTH
    tiles = np.flatnonzero(rng.random(n_tiles) < _GAP_LENGTH / _DRAFT_CONTIG)
    gaps = merge_intervals(np.add.outer(tiles, [0, 1]) * _GAP_LENGTH)
    for begin, end in gaps.tolist():
        letters[begin:end] = b"N" * (end - begin)

    def cut_exons(gene: ReferenceGene) -> ReferenceGene:
        pieces = split_at(np.array(gene.exons), gaps.ravel())
        parts = pieces[count_overlaps(pieces, gaps) == 0].tolist()
        return ReferenceGene(0, tuple(map(tuple, parts)), gene.strand)

    reference = [gene for gene in map(cut_exons, stretch.reference) if gene.parts]
    return Stretch(stretch.record._replace(letters=bytes(letters)), reference, stretch.fold)


def _read(name: str) -> Iterator[tuple[Record, list[ReferenceGene]]]:
    batches = adapter.read_inputs((name,), {"hints": f"{name}-introns" if name in HINTED else None})
    for batch, reference in attach_by_batch(batches, Source(f"{name}-genes")):
        for number, record in enumerate(batch.records):
            genes = [gene for gene in reference if gene.record == number]
            yield _hide_sample(record, genes) if name == _SAMPLE_SET else (record, genes)


def _hide_sample(record: Record, genes: list[ReferenceGene]) -> tuple[Record, list[ReferenceGene]]:
    """Blank out `sample-dna`, so that the examples show the model on DNA that it has not seen."""
    begin, end = _SAMPLE_SPAN
    letters = record.letters[:begin] + b"N" * (end - begin) + record.letters[end:]
    outside = [gene for gene in genes if gene.parts[-1][1] <= begin or gene.parts[0][0] >= end]
    return record._replace(letters=letters), outside


def _cut(
    record: Record, genes: list[ReferenceGene], size: int
) -> Iterator[tuple[Record, list[ReferenceGene]]]:
    spans = merge_intervals([(gene.parts[0][0], gene.parts[-1][1]) for gene in genes])
    cuts = [len(record.letters) - len(record.letters.lstrip(b"N"))]
    for middle in ((spans[1:, 0] + spans[:-1, 1]) // 2).tolist():
        if middle - cuts[-1] >= size and len(record.letters) - middle > size / 3:
            cuts.append(middle)
    for begin, end in pairwise([*cuts, len(record.letters)]):
        piece = Record(
            f"{record.name}_{begin + 1}",
            bytes(record.letters[begin:end]),
            repeats=crop_intervals(record.repeats, begin, end),
            introns=crop_introns(record.introns, begin, end),
        )
        inside = [
            gene._replace(record=0, parts=tuple((a - begin, b - begin) for a, b in gene.parts))
            for gene in genes
            if begin <= gene.parts[0][0] < end
        ]
        yield piece, inside
