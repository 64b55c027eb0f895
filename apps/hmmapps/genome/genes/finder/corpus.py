"""The annotated genomes, phages and plasmids on which the finder is fitted and validated."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.data.genetic_codes import (
    CODONS,
    STOP_CODONS,
    USUAL_CODE,
    list_amino_acids,
)
from hmmapps.genome.genes.data.genome import build_genome
from hmmapps.genome.genes.data.reference import as_rows
from hmmapps.genome.genes.data.translation import reverse_complement
from hmmapps.genome.genes.formats.matching import attach_reference
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.reports import is_available
from hmmdata.sets.microbes.genomes import GENOMES


class Specimen(NamedTuple):
    """Some annotated DNA: one organism's, or pieces of several.

    Attributes:
        name: Its name in the data.
        records: Its sequences.
        genes: Rows of record, start, end and strand, shape (genes, 4).
        kind: `genomes`, `phages` or `plasmids`.
        genus: What is left out together in validation. A phage goes with its host.
        is_archaeon: Whether it is one.
        code: Its genetic code.
    """

    name: str
    records: list[Record]
    genes: Array
    kind: str = "genomes"
    genus: str = ""
    is_archaeon: bool = False
    code: int = USUAL_CODE

    @property
    def n_bases(self) -> int:
        return sum(len(record.letters) for record in self.records)


@cache
def load_corpus() -> tuple[Specimen, ...]:
    """Read all the catalogue's microbes that have genes, but for any that a report must omit."""
    return tuple(
        Specimen(
            each.name,
            *read_annotated(each.dna_name, each.genes_name),
            each.kind,
            _name_genus(each.organism, each.kind),
            each.domain == "Archaea",
            int(each.code),
        )
        for each in GENOMES.values()
        if each.n_genes and is_available(each.dna_name, each.genes_name)
    )


def read_annotated(dna: str, labels: str) -> tuple[list[Record], Array]:
    """Return the records, and a row for each gene from its first base to its last."""
    genome = build_genome(dna, read_records(Source(dna)))
    [(_, reference)] = attach_reference([genome], Source(labels))
    spans = (gene._replace(parts=((gene.parts[0][0], gene.parts[-1][1]),)) for gene in reference)
    return genome.records, as_rows(spans)


def _name_genus(organism: str, kind: str) -> str:
    """Enterobacteria share their phages and plasmids, so these count as Escherichia's."""
    genus = organism.removeprefix("Candidatus ").split()[0]
    enteric = {"Shigella", "Salmonella", "Klebsiella", "Yersinia", "Erwinia", "Sodalis"}
    is_enteric = genus in enteric or (kind == "plasmids" and genus in ("IncN", "uncultured"))
    return "Escherichia" if is_enteric else genus


def split_by_genus(corpus: Iterable[Specimen], n_folds: int) -> list[set[str]]:
    """Deal the genera into folds, so that each has its part of the archaea and of the bacteria."""
    sizes = Counter[tuple[bool, str]]()
    for specimen in corpus:
        sizes[specimen.is_archaeon, specimen.genus] += len(specimen.genes)
    genera = [genus for _, genus in sorted(sizes, key=lambda key: (key[0], sizes[key], key[1]))]
    return [set(genera[first::n_folds]) for first in range(min(n_folds, len(genera)))]


def cut_pieces(specimen: Specimen, spans: Array, min_length: int = 60) -> Specimen:
    """Cut out rows of record, start and end, with the whole codons that are left of each gene.

    A gene is kept if `min_length` bases of it are left.
    """
    records = []
    keys = specimen.genes[:, 0] << 32 | specimen.genes[:, 1]
    reaches = np.maximum.accumulate(specimen.genes[:, 0] << 32 | specimen.genes[:, 2])
    for record, left, right in spans.tolist():
        name = f"{specimen.name}.{record}.{left}-{right}"
        records.append(Record(name, bytes(specimen.records[record].letters[left:right])))
    firsts = reaches.searchsorted(spans[:, 0] << 32 | spans[:, 1], "right")
    counts = (keys.searchsorted(spans[:, 0] << 32 | spans[:, 2]) - firsts).clip(min=0)
    pieces = np.repeat(np.arange(len(spans)), counts)
    which = np.arange(len(pieces)) + np.repeat(firsts - (counts.cumsum() - counts), counts)
    (_, starts, ends, strands), (_, lefts, rights) = specimen.genes[which].T, spans[pieces].T
    starts = np.where(starts < lefts, (starts - lefts) % 3, starts - lefts)
    ends = np.where(ends > rights, rights - (rights - ends) % 3, ends) - lefts
    genes = np.column_stack([pieces, starts, ends, strands])[ends - starts >= min_length]
    return specimen._replace(records=records, genes=genes)


def draw_spans(
    specimen: Specimen, shortest: int, longest: int, n_bases: int, rng: np.random.Generator
) -> Array:
    """Tile the records with pieces of log-uniform length, and draw about `n_bases` of them."""
    rows = []
    for index, record in enumerate(specimen.records):
        size = len(record.letters)
        logs = rng.uniform(np.log(shortest), np.log(longest), size // shortest + 1)
        cuts = np.append(0, np.rint(np.exp(logs)).astype(np.int64).cumsum()).clip(max=size)
        rows.append(np.column_stack([np.full(len(logs), index), cuts[:-1], cuts[1:]]))
    spans = np.concatenate(rows)
    spans = rng.permutation(spans[spans[:, 2] - spans[:, 1] >= shortest])
    lengths = spans[:, 2] - spans[:, 1]
    return np.asarray(spans[lengths.cumsum() - lengths < n_bases])


def mix(specimens: list[Specimen], rng: np.random.Generator) -> Specimen:
    """Shuffle the records of several specimens into one."""
    records = [record for specimen in specimens for record in specimen.records]
    offsets = np.cumsum([0] + [len(specimen.records) for specimen in specimens])
    genes = np.concatenate(
        [np.add(each.genes, [offsets[k], 0, 0, 0]) for k, each in enumerate(specimens)]
    )
    order = rng.permutation(len(records))
    genes[:, 0] = np.argsort(order)[genes[:, 0]]
    return Specimen("mixture", [records[k] for k in order], genes[np.lexsort(genes.T[::-1])])


def recode(specimen: Specimen, code: int, fraction: float, rng: np.random.Generator) -> Specimen:
    """Rewrite genes of the usual code in one that has a stop codon fewer, and the same proteins.

    That stop becomes TAA, and `fraction` of the codons of its new amino acid become it.
    """
    [codon] = set(STOP_CODONS[USUAL_CODE]) - set(STOP_CODONS[code])
    meanings = list_amino_acids(code)
    synonyms = {
        CODONS[k].encode() for k, letter in enumerate(meanings) if letter == meanings[codon]
    }
    new, sequences = CODONS[codon].encode(), [bytearray(r.letters) for r in specimen.records]
    for record, start, end, strand in specimen.genes.tolist():
        orient = bytes if strand > 0 else reverse_complement
        gene = orient(bytes(sequences[record][start:end]))
        triplets, draws = [gene[k : k + 3] for k in range(0, len(gene), 3)], rng.random(len(gene))
        rewritten = (
            b"TAA" if old == new else new if old in synonyms and draw < fraction else old
            for old, draw in zip(triplets, draws.tolist(), strict=False)
        )
        sequences[record][start:end] = orient(b"".join(rewritten))
    records = [
        r._replace(letters=bytes(s)) for r, s in zip(specimen.records, sequences, strict=True)
    ]
    return specimen._replace(records=records, code=code)
