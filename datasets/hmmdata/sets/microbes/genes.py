"""Writes a genome's coding sequences as GFF3, in one form whatever their source."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from hmmdata.gff import GffRow, read_gff, write_gff
from hmmdata.sets.microbes.genbank import read_genbank
from hmmdata.sets.microbes.genomes import Genome

NAME_TAGS = "locus_tag", "protein_id", "Name"


class Cds(NamedTuple):
    """A coding sequence. Its `parts` run from the 5' end, and count from 1 as GFF3 does."""

    record: str
    strand: str
    parts: list[tuple[int, int]]
    phase: int
    is_partial: bool
    is_pseudo: bool
    name: str


def convert_genbank(genome: Genome, *paths: Path) -> None:
    *sources, target = paths
    genes = [
        _convert_feature(name, feature)
        for name, record in read_genbank(sources, genome).items()
        for feature in record.features
        if feature.type == "CDS" and feature.location is not None
    ]
    _write(genes, 1, target)


def convert_gff(genome: Genome, n_genes: int, source: Path, target: Path) -> None:
    """Nothing marks the end of GFF, so only `n_genes` tells that a file is whole."""
    genes = read_genes(source)
    if len(genome.records) == len({gene.record for gene in genes}) == 1:
        genes = [gene._replace(record=genome.records[0]) for gene in genes]
    _write(genes, n_genes, target)


def list_content(path: Path) -> Iterator[bytes]:
    """The genes in sorted order, without their names and without the pseudogenes."""
    yield from sorted(repr(gene[:5]).encode() for gene in read_genes(path) if not gene.is_pseudo)


def read_genes(path: Path) -> list[Cds]:
    """Read the CDS rows. Those of one ID are one gene."""
    genes, locus_tags = dict[object, Cds](), dict[str | None, str]()
    for number, row in enumerate(read_gff(path)):
        tags = row.parse_attributes()
        if row.kind == "gene" and "ID" in tags:
            locus_tags[tags["ID"]] = tags.get("locus_tag", "")
        if row.kind != "CDS":
            continue
        name = locus_tags.get(tags.get("Parent")) or next(
            filter(None, map(tags.get, NAME_TAGS)), ""
        )
        if "codon_start" in tags:  # BioPerl counts its column of phases from 1 too.
            phase = int(tags["codon_start"]) - 1
        else:
            phase = int(row.phase.replace(".", "0"))
        flags = "partial" in tags, "pseudo" in tags
        gene = Cds(row.record, row.strand, [(row.start, row.end)], phase, *flags, unquote(name))
        key = row.record, row.strand, tags.get("ID", number)
        genes[key] = _join_rows(genes[key], gene) if key in genes else gene
    return list(genes.values())


def _join_rows(first: Cds, second: Cds) -> Cds:
    parts = sorted(first.parts + second.parts, reverse=first.strand == "-")
    return (first if parts[0] in first.parts else second)._replace(parts=parts)


def _convert_feature(record: str, feature: Any) -> Cds:
    tags, location = feature.qualifiers, feature.location
    return Cds(
        record,
        "-" if location.strand == -1 else "+",
        [(int(part.start) + 1, int(part.end)) for part in location.parts],
        int(tags.get("codon_start", [1])[0]) - 1,
        not set("<>").isdisjoint(str(location)),
        "pseudo" in tags or "pseudogene" in tags,
        next((tags[tag][0] for tag in NAME_TAGS if tag in tags), ""),
    )


def _write(genes: list[Cds], min_genes: int, target: Path) -> None:
    if (found := sum(not gene.is_pseudo for gene in genes)) < min_genes:
        raise ValueError(f"it has {found:,} genes, fewer than {min_genes:,}")
    rows = []
    for number, gene in enumerate(genes, 1):
        tags = f"ID=cds{number}" + f";Name={quote(gene.name)}" * bool(gene.name)
        tags += ";pseudo=true" * gene.is_pseudo + ";partial=true" * gene.is_partial
        phase = gene.phase
        for start, end in gene.parts:
            rest = ".", gene.strand, str(phase), tags
            rows.append(GffRow(gene.record, "reference", "CDS", start, end, *rest))
            phase = (phase - (end - start + 1)) % 3
    write_gff(target, rows)
