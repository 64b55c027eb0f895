"""GFF3 and GTF in the dialects of Ensembl, GENCODE, RefSeq, PomBase and the JGI."""

import pytest

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.formats.annotation import read_annotation
from hmmapps.genome.genes.formats.matching import attach_reference

GENE = ((10, 20), (79, 99))


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        """Each row is given as sequence, type, start, end, strand, phase and attributes."""
        lines = ["{}\tx\t{}\t{}\t{}\t.\t{}\t{}\t{}\n".format(*row.split(" ", 6)) for row in rows]
        (tmp_path / "labels").write_text("".join(lines))
        return Source(tmp_path / "labels")

    return write


def list_parts(source):
    return [(cds.parts, cds.is_partial) for cds in read_annotation(source)]


def test_ensembl_gff3(write):
    source = write(
        "1 mRNA 1 150 + . ID=transcript:a;Parent=gene:g;biotype=protein_coding",
        "1 CDS 11 20 + 0 ID=CDS:p;Parent=transcript:a",
        "1 CDS 80 99 + 2 ID=CDS:p;Parent=transcript:a",
        "1 mRNA 1 150 + . ID=transcript:b;Parent=gene:g;biotype=nonsense_mediated_decay",
        "1 CDS 11 40 + 0 ID=CDS:q;Parent=transcript:b",
        "1 mRNA 85 150 + . ID=transcript:c;Parent=gene:g;biotype=protein_coding",
        "1 CDS 86 99 + 2 ID=CDS:r;Parent=transcript:c",
        "1 V_gene_segment 201 290 + . ID=transcript:d;Parent=gene:h;biotype=IG_V_gene",
        "1 CDS 201 290 + 0 ID=CDS:s;Parent=transcript:d",
        "1 mRNA 301 391 + . ID=transcript:e;Parent=gene:i;biotype=protein_coding",
        "1 CDS 301 391 + 0 ID=CDS:t;Parent=transcript:e",
    )
    assert list_parts(source) == [(GENE, False), (((300, 391),), True)]


@pytest.mark.parametrize("tag", ["transcript_type", "transcript_biotype"])
def test_gencode_and_ensembl_gtf(write, tag):
    def tags(gene, name, kind="protein_coding"):
        return f'gene_id "{gene}"; transcript_id "{name}"; {tag} "{kind}"; tag "basic";'

    source = write(
        f"chr1 CDS 11 20 + 0 {tags('g', 'a')} exon_number 1;",
        f"chr1 Selenocysteine 14 16 + . {tags('g', 'a')}",
        f"chr1 CDS 80 96 + 2 {tags('g', 'a')} exon_number 2;",
        f"chr1 stop_codon 97 99 + 0 {tags('g', 'a')} exon_number 2;",
        f'chr1 CDS 11 19 + 0 {tags("g", "b")} tag "cds_end_NF"; tag "mRNA_end_NF";',
        f"chr1 CDS 11 40 + 0 {tags('g', 'c', 'nonsense_mediated_decay')}",
        f"chr1 CDS 201 290 + 0 {tags('h', 'd', 'TR_J_gene')}",
        f'chr1 CDS 301 390 + 0 {tags("i", "e")} tag "cds_start_NF";',
        f"chr1 CDS 401 490 + 0 {tags('j', 'f', 'polymorphic_pseudogene')}",
    )
    assert list_parts(source) == [(GENE, False), (((300, 390),), True)]


def test_copies_on_y_are_genes_of_their_own_unless_they_are_masked(write):
    rows = "CDS 11 20 + 0 ID=CDS:a;Parent=a", "CDS 80 99 + 2 ID=CDS:a;Parent=a"
    source = write(*(f"{name} {row}" for name in ("chrX", "chrY") for row in rows))
    for letter, expected in (b"A", [0, 1]), (b"N", [0]):
        genome = Genome("in", [Record("chrX", b"A" * 200), Record("chrY", letter * 200)])
        [(_, genes)] = attach_reference([genome], source)
        assert [gene[:2] for gene in genes] == [(index, GENE) for index in expected]


def test_refseq_gff3(write):
    source = write(
        "c mRNA 1 150 + . ID=rna-a;Parent=gene-a",
        "c CDS 11 20 + 0 ID=cds-a;Parent=rna-a;exception=annotated by transcript or proteomic data",
        "c CDS 80 99 + 2 ID=cds-a;Parent=rna-a;exception=annotated by transcript or proteomic data",
        "c gene 201 290 + . ID=gene-b;gene_biotype=V_segment",
        "c V_gene_segment 201 290 + . ID=id-b;Parent=gene-b",
        "c CDS 201 290 + 0 ID=cds-b;Parent=id-b;exception=rearrangement required for product",
        "c pseudogene 301 390 + . ID=gene-c;pseudo=true",
        "c mRNA 301 390 + . ID=rna-c;Parent=gene-c",
        "c CDS 301 390 + 0 ID=cds-c;Parent=rna-c",
        "c CDS 401 490 + 0 ID=cds-d;Parent=rna-d;partial=true;start_range=.,401",
    )
    assert list_parts(source) == [(GENE, False), (((400, 490),), True)]


def test_refseq_gtf(write):
    a, b, c, d = (f'gene_id "{name}"; transcript_id "unknown_transcript_1";' for name in "abcd")
    source = write(
        'c gene 11 99 + . gene_id "a"; transcript_id ""; gene_biotype "protein_coding";',
        f'c CDS 11 40 + 0 {a} exception "ribosomal slippage"; note "no; pseudogene here";',
        f'c CDS 40 96 + 0 {a} exception "ribosomal slippage";',
        f"c stop_codon 97 99 + 0 {a}",
        f"c CDS 201 287 + 0 {b}",
        f"c stop_codon 288 290 + 0 {b}",
        f'c CDS 301 390 + 0 {c} pseudo "true";',
        'c gene 401 490 + . gene_id "d"; transcript_id ""; gene_biotype "C_region";',
        f"c CDS 401 490 + 0 {d}",
    )
    assert list_parts(source) == [(((10, 40), (39, 99)), False), (((200, 290),), False)]


@pytest.mark.parametrize("kind", ["ncRNA", "tRNA", "snoRNA", "rRNA", "pseudogenic_transcript"])
def test_pombase_gives_cds_rows_to_rna_genes(write, kind):
    source = write(
        "I CDS 11 20 + 0 ID=a.1:exon:1;Parent=a.1",
        "I CDS 80 99 + 2 ID=a.1:exon:2;Parent=a.1",
        "I mRNA 1 150 + . ID=a.1;Parent=a",
        "I CDS 201 290 + 0 ID=b.1:exon:1;Parent=b.1",
        f"I {kind} 201 290 + . ID=b.1;Parent=b",
    )
    assert list_parts(source) == [(GENE, False)]


def test_jgi(write):
    source = write(
        's exon 1 20 + . name "same"; transcriptId 8',
        's CDS 11 20 + 0 name "same"; proteinId 7; exonNumber 1',
        's CDS 80 99 + 2 name "same"; proteinId 7; exonNumber 2',
        's stop_codon 97 99 + 0 name "same"',
        's CDS 201 290 + 0 name "same"; proteinId 9; exonNumber 1',
    )
    assert list_parts(source) == [(GENE, False), (((200, 290),), False)]
