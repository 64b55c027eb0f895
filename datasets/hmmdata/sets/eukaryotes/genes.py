"""Converters that write each source's genes in one form: gene, mRNA and CDS rows of GFF3."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from hmmdata.files import read_deb
from hmmdata.gff import GffRow, write_gff
from hmmdata.sets.eukaryotes.sequences import Lengths
from hmmdata.sets.eukaryotes.tracks import read_rows, select_rows


class Transcript(NamedTuple):
    """A coding sequence. Each exon is its first and last base, counted from 1."""

    gene: str
    record: str
    strand: str
    exons: list[tuple[int, int]]


def extract_genes(lengths: Lengths, source: Path, target: Path) -> None:
    """Keep the protein-coding genes of GFF3. PomBase gives CDS rows to RNA genes too."""
    rows = [(row, row.parse_attributes()) for row in read_rows(lengths, source)]
    features = {ids["ID"]: (row.kind, ids.get("Parent")) for row, ids in rows if "ID" in ids}
    coding = []
    for row, ids in rows:
        if row.kind == "CDS" and "Parent" in ids:
            name = ids["Parent"].partition(",")[0]
            # A source that was cut to a stretch lacks the mRNA rows that cross its end.
            kind, gene = features.get(name, ("mRNA", None))
            if kind == "mRNA":
                coding.append((gene or name, name, row))
    _write_within(lengths, coding, target)


def extract_jgi_genes(lengths: Lengths, source: Path, target: Path) -> None:
    """Read the Joint Genome Institute's GFF, which numbers proteins, from a Debian package."""
    packed = read_deb(source, re.compile(r"/Ztritici/.*\.gff\.gz$")).popitem()[1]
    rows = select_rows(lengths, gzip.decompress(packed).splitlines(keepends=True))
    coding = (row for row in rows if row.kind == "CDS")
    numbered = ((re.findall(r"proteinId (\d+)", row.attributes)[0], row) for row in coding)
    _write_within(lengths, ((number, f"t{number}", row) for number, row in numbered), target)


def write_genes(target: Path, transcripts: Mapping[str, Transcript]) -> None:
    """Of a gene's transcripts that differ only in their untranslated parts, keep the first."""
    genes = defaultdict[tuple[str, str, str], dict[str, list[tuple[int, int]]]](dict)
    for name, (gene, record, strand, exons) in transcripts.items():
        if sorted(exons) not in (isoforms := genes[record, strand, gene]).values():
            isoforms[name] = sorted(exons)
    blocks = []
    for (record, strand, gene), isoforms in genes.items():
        gene_id = f"gene:{gene.removeprefix('gene:')}"
        first = min(exons[0][0] for exons in isoforms.values())
        last = max(exons[-1][1] for exons in isoforms.values())
        rows = [("gene", first, last, ".", f"ID={gene_id}")]
        for name, exons in isoforms.items():
            rows.append(("mRNA", exons[0][0], exons[-1][1], ".", f"ID={name};Parent={gene_id}"))
            rows += [("CDS", *exon, f"Parent={name}") for exon in _add_phases(exons, strand)]
        blocks.append(
            [
                GffRow(record, "ref", kind, start, end, ".", strand, phase, ids)
                for kind, start, end, phase, ids in rows
            ]
        )
    blocks.sort(key=lambda block: (block[0].record, block[0].start))
    write_gff(target, (row for block in blocks for row in block))


def _write_within(
    lengths: Lengths, coding: Iterable[tuple[str, str, GffRow]], target: Path
) -> None:
    """Write the transcripts that lie within the stretches, given each CDS row with its owners."""
    transcripts: dict[str, Transcript] = {}
    for gene, name, row in coding:
        transcript = transcripts.setdefault(name, Transcript(gene, row.record, row.strand, []))
        transcript.exons.append((row.start, row.end))
    kept = {name: t for name, t in transcripts.items() if max(t.exons)[1] <= lengths[t.record]}
    if bare := lengths.keys() - {transcript.record for transcript in kept.values()}:
        raise ValueError(f"it has no genes of {min(bare)}")
    write_genes(target, kept)


def _add_phases(exons: list[tuple[int, int]], strand: str) -> list[tuple[int, int, str]]:
    """Count from a whole first codon, since GeneDB and PomBase write 0 for every exon."""
    phased, n_bases = [], 0
    for start, end in sorted(exons, reverse=strand == "-"):
        phased.append((start, end, str(-n_bases % 3)))
        n_bases += end - start + 1
    return sorted(phased)
