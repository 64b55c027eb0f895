"""Write GFF and FASTA as Prodigal does, for the pipelines that parse its headers and comments.

The figures are this finder's own. Prodigal's `rscore`, `uscore`, `tscore` and `uses_sd` have no
counterpart here, and are left out.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

from hmmapps import BadInputError, printable, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Annotation, Gene, translate_genes
from hmmapps.genome.genes.data.translation import reverse_complement
from hmmapps.genome.genes.formats.writing import SIGNS, make_writer, wrap_letters
from hmmapps.genome.genes.model.kernels.start_sites import RBS_LENGTH

NUCLEOTIDE_WIDTH = 70

_VERSION = version("hmmsuite")
_IS_GC = bytes(letter in b"GCS" for letter in range(256))


def _number_records(annotation: Annotation) -> Iterator[tuple[int, tuple[Record, list[Gene]]]]:
    if n_spliced := sum(gene.is_spliced for gene in annotation.genes):
        warn(
            f"{printable(annotation.genome.origin)}: Prodigal's formats cannot hold introns, so "
            f"the {n_spliced:,} genes of its eukaryotic records are left out"
        )
        annotation = replace(annotation, genes=[g for g in annotation.genes if not g.is_spliced])
    return enumerate(annotation.by_record(), start=annotation.genome.n_earlier + 1)


def _format_gff(annotation: Annotation) -> Iterator[str]:
    for seqnum, (record, genes) in _number_records(annotation):
        name, header = record.name, f"{record.name} {record.description}".rstrip()
        if name.startswith("#"):
            raise BadInputError(f"the id {name!r} starts a comment in Prodigal's GFF; rename it")
        yield (
            f'# Sequence Data: seqnum={seqnum};seqlen={len(record.letters)};seqhdr="{header}"\n'
            f'# Model Data: version=hmmsuite.v{_VERSION};run_type=Metagenomic;model="Ab initio";'
            f"gc_cont={100 * _measure_gc(record.letters):.2f};"
            f"transl_table={annotation.codes[name]}\n"
        )
        for number, gene in enumerate(genes, start=1):
            score = gene.coding_score + gene.site_score
            yield (
                f"{name}\thmmsuite_v{_VERSION}\tCDS\t{gene.span[0] + 1}\t{gene.span[1]}\t"
                f"{score:.1f}\t{SIGNS[gene.strand]}\t0\tID={seqnum}_{number};"
                f"{_describe_gene(gene)};"
                f"conf={100 * gene.confidence:.2f};score={score:.2f};"
                f"cscore={gene.coding_score:.2f};sscore={gene.site_score:.2f};\n"
            )


def _list_fasta_entries(annotation: Annotation) -> Iterator[tuple[str, Gene]]:
    """Yield each gene that is written, after its header."""
    for seqnum, (_, genes) in _number_records(annotation):
        for number, gene in enumerate(genes, start=1):
            header = (
                f">{gene.id} # {gene.span[0] + 1} # {gene.span[1]} # {gene.strand} # "
                f"ID={seqnum}_{number};{_describe_gene(gene)}\n"
            )
            yield header, gene


def _format_proteins(annotation: Annotation) -> Iterator[str]:
    entries = list(_list_fasta_entries(annotation))
    proteins = translate_genes([gene for _, gene in entries])
    for (header, gene), protein in zip(entries, proteins, strict=True):
        yield header + wrap_letters(protein if gene.lacks_stop else protein + "*")


def _format_nucleotides(annotation: Annotation) -> Iterator[str]:
    for header, gene in _list_fasta_entries(annotation):
        yield header + wrap_letters(gene.nucleotides, NUCLEOTIDE_WIDTH)


def _describe_gene(gene: Gene) -> str:
    dna, (open_left, open_right) = gene.nucleotides, gene.open_ends
    motif = _extract_rbs(gene)
    spacer = f"{gene.rbs_spacer}bp" if motif else None
    return (
        f"partial={open_left:d}{open_right:d};start_type={'Edge' if gene.lacks_start else dna[:3]};"
        f"rbs_motif={motif};rbs_spacer={spacer};gc_cont={_measure_gc(dna.encode()):.3f}"
    )


def _extract_rbs(gene: Gene) -> str | None:
    """Return the bases of the ribosome-binding site, if one was found and lies in the record."""
    if gene.rbs_spacer < 0:
        return None
    letters, is_forward = gene.record.letters, gene.strand > 0
    left = gene.start - gene.rbs_spacer - RBS_LENGTH if is_forward else gene.end + gene.rbs_spacer
    if 0 <= left <= len(letters) - RBS_LENGTH:
        site = bytes(letters[left : left + RBS_LENGTH])
    elif gene.record.is_circular:
        site = bytes(letters[at % len(letters)] for at in range(left, left + RBS_LENGTH))
    else:
        return None
    return (site if is_forward else reverse_complement(site)).decode()


def _measure_gc(letters: bytes | bytearray) -> float:
    # Counting bits is several times faster than `count`, whose branches DNA defeats.
    return int.from_bytes(letters.translate(_IS_GC), "little").bit_count() / max(len(letters), 1)


# Parsers split a gene's id into its record's name and a whole number, so no suffix may follow.
write_gff = make_writer(_format_gff, "##gff-version  3\n", needs_unique_names=True)
write_proteins = make_writer(_format_proteins, needs_unique_names=True)
write_nucleotides = make_writer(_format_nucleotides, needs_unique_names=True)
