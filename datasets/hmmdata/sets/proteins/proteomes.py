"""Writes collections of proteins as FASTA."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hmmdata.files import format_fasta, read_bytes, split_fasta, write_gzip
from hmmdata.sets.microbes.genbank import parse_genbank
from hmmdata.sets.microbes.genes import read_genes
from hmmdata.sets.microbes.genomes import Genome


def join(genomes: Sequence[Genome], fly: Path, globins: Path, entry: Path, *paths: Path) -> None:
    """Join the genomes' proteins to two FASTA files and a UniProt entry.

    `paths` are each genome's DNA and genes, and then the target.
    """
    from Bio import SeqIO

    *sources, target = paths
    groups = {
        genome.name: translate_genes(dna, genes, int(genome.code))
        for genome, dna, genes in zip(genomes, sources[::2], sources[1::2], strict=True)
    }
    record = SeqIO.read(entry, "swiss")  # type: ignore[no-untyped-call]
    groups["fly"], groups["globin"] = (split_fasta(path.read_bytes()) for path in (fly, globins))
    groups["sp"] = iter([(record.name, bytes(record.seq))])
    records = (format_fasta(f"{g}|{n}", letters) for g in groups for n, letters in groups[g])
    write_gzip(target, b"".join(records))


def translate_genes(dna: Path, genes: Path, code: int) -> Iterator[tuple[str, bytes]]:
    """Yield the name and protein of each CDS row that is a whole open reading frame."""
    from Bio.Data.CodonTable import TranslationError
    from Bio.Seq import reverse_complement, translate

    [(_, bases)] = split_fasta(read_bytes(dna))
    for gene in read_genes(genes):
        for start, end in [] if gene.is_pseudo else gene.parts:
            orf = bases[start - 1 : end].decode()
            if gene.strand == "-":
                orf = reverse_complement(orf)  # type: ignore[no-untyped-call]
            with suppress(TranslationError):
                yield gene.name, translate(orf, code, cds=True).encode()  # type: ignore[no-untyped-call]


def extract_translations(source: Path, target: Path) -> None:
    """Write the proteins that a GenBank file spells out, under their locus tags and products."""
    features = (feature for record in parse_genbank(source) for feature in record.features)
    proteins = [
        format_fasta(f"{tags['locus_tag'][0]} {tags['product'][0]}", letters.encode())
        for tags in (feature.qualifiers for feature in features)
        for letters in tags.get("translation", [])
    ]
    if not proteins:
        raise ValueError("it has no translations")
    write_gzip(target, b"".join(proteins))


def list_letters(path: Path) -> Iterator[bytes]:
    """Each protein's letters. Their names depend on which copy of an annotation was read."""
    return (letters for _, letters in split_fasta(read_bytes(path)))


def list_products(path: Path) -> Iterator[bytes]:
    """Each protein's whole header, which names its product, and its letters."""
    return (
        b"%s\n%s" % (header.encode(), letters) for header, letters in split_fasta(read_bytes(path))
    )
