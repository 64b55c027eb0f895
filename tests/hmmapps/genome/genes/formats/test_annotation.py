"""Reference annotations, as other programs write them."""

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.formats.annotation import read_annotation
from hmmapps.genome.genes.formats.matching import attach_reference

GENOME = Genome("in.fa", [Record("c", b"A" * 1000)])


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "labels").write_bytes(text.encode())
        [(_, reference)] = attach_reference([GENOME], Source(tmp_path / "labels"))
        return [(gene.parts, gene.strand) for gene in reference]

    return read


def gff(*rows):
    """Each row is given as type, start, end, strand, phase and attributes."""
    lines = ["c\tx\t{}\t{}\t{}\t.\t{}\t{}\t{}".format(*row.split(" ", 5)) for row in rows]
    return "\n".join(["##gff-version 3", *lines, ""])


def test_ncbi(read):
    text = gff(
        "region 1 1000 + . ID=c:1..1000;Is_circular=true",
        "gene 101 190 + . ID=gene-a",
        "CDS 101 190 + 0 ID=cds-WP_1;Parent=gene-a;product=tRNA (x%3B y) ligase",
        "CDS 201 230 - 0 ID=cds-b;exception=ribosomal slippage",
        "CDS 230 289 - 0 ID=cds-b;exception=ribosomal slippage",
        "CDS 301 390 + 0 ID=cds-c;pseudo=true",
        "pseudogene 401 490 + . ID=gene-d",
        "CDS 401 490 + 0 ID=cds-d;Parent=gene-d",
        "gene 601 690 + . ID=gene-e",
        "CDS 601 690 + 0 ID=cds-WP_1;Parent=gene-e",
        "CDS 971 1060 + 0 ID=cds-f",
    )
    assert read(text) == [
        (((100, 190),), 1),
        (((200, 230), (229, 289)), -1),
        (((600, 690),), 1),  # a second copy of one protein
        (((970, 1060),), 1),
    ]


@pytest.mark.parametrize(
    "respelt",
    [
        lambda text: text + "##FASTA\n>c\nACGT\n",
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("\t", "  "),
        lambda text: text.partition("\n")[2].replace("c\t", "%63\t"),
    ],
)
def test_spellings_of_gff(read, respelt):
    text = gff("CDS 101 190 - 0 ID=a;product=a b", "tRNA 301 370 + . ID=t")
    assert read(respelt(text)) == [(((100, 190),), -1)]


def test_a_transcripts_rows_are_one_gene(read):
    rows = "mRNA 11 99 + . ID=t", "CDS 11 20 + 0 ID=a;Parent=t", "CDS 80 99 + 2 ID=b;Parent=t"
    assert read(gff(*rows)) == read("c\t0\t120\tt\t0\t+\t10\t99\t0\t2\t20,41,\t0,79,\n")
    assert read(gff(*rows)) == [(((10, 20), (79, 99)), 1)]


def test_rows_are_joined_by_a_parent_that_has_no_row(read):
    rows = "CDS 11 20 + 0 ID=t.cds1;Parent=t", "CDS 80 99 + 2 ID=t.cds2;Parent=t"
    assert read(gff(*rows)) == [(((10, 20), (79, 99)), 1)]


def test_gtf_gets_its_stop_codons_even_if_an_intron_cuts_them(read):
    a, b = (f'gene_id "g"; transcript_id "{name}"; note "x=y";' for name in "ab")
    rows = [f"exon 1 200 + . {a}", f"CDS 11 20 + 0 {a}", f"CDS 80 96 + 2 {a}"]
    rows += [f"stop_codon 97 99 + 0 {a}", f"CDS 401 430 - 0 {b}"]
    rows += [f"stop_codon 400 400 - 0 {b}", f"stop_codon 301 302 - 2 {b}"]
    assert read(gff(*rows)) == [(((10, 20), (79, 99)), 1), (((300, 302), (399, 430)), -1)]


def test_a_long_intron_in_a_record_without_flanks_is_not_the_origin(tmp_path):
    genome = Genome("in.fa", [Record("c", b"ATGAAA" + b"GT" + b"C" * 84 + b"AG" + b"AAATAA")])
    (tmp_path / "labels").write_text(gff("CDS 1 6 + 0 ID=a", "CDS 95 100 + 0 ID=a"))
    [(_, [gene])] = attach_reference([genome], Source(tmp_path / "labels"))
    assert gene.parts == ((0, 6), (94, 100))


def genbank(tmp_path, location, **qualifiers):
    feature = SeqFeature(Location.fromstring(location, 1000), "CDS", qualifiers=qualifiers)
    pseudogene = SeqFeature(Location.fromstring("501..590"), "CDS", qualifiers={"pseudo": [None]})
    record = SeqRecord(Seq("A" * 1000), "c", "c", features=[feature, pseudogene])
    record.annotations["molecule_type"] = "DNA"
    SeqIO.write(record, tmp_path / "c.gb", "genbank")
    return (tmp_path / "c.gb").read_text()


@pytest.mark.parametrize(("sign", "strand"), [("+", 1), ("-", -1)])
def test_joins_across_the_origin(read, tmp_path, sign, strand):
    location = "join(970..1000,1..59)" if strand > 0 else "complement(join(970..1000,1..59))"
    for text in [
        gff(f"CDS 970 1000 {sign} 0 ID=a", f"CDS 1 59 {sign} 2 ID=a"),
        f"track name=x\nc 969 1000 a 0 {sign}\nc 0 59 a 0 {sign}\n",
        genbank(tmp_path, location),
        genbank(tmp_path, location).partition("ORIGIN")[0] + "CONTIG      join(A1.1:1..1000)\n//\n",
    ]:
        assert read(text) == [(((969, 1059),), strand)]


def test_bed_rows_that_all_have_one_name_stay_apart(read):
    assert len(read("c 0 90 CDS 0 +\nc 300 390 CDS 0 +\nc 910 1000 CDS 0 +\n")) == 3


def test_partial_genes_are_cut_to_whole_codons(read, tmp_path):
    for text in [
        gff("CDS 1 92 + 2 ID=a;partial=true"),
        "c\t0\t92\ta\t0\t+\n",
        genbank(tmp_path, "<1..92", codon_start=["3"]),
    ]:
        assert read(text) == [(((2, 92),), 1)]
    assert read(genbank(tmp_path, "complement(<1..92)")) == [(((2, 92),), -1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no genes"),
        (gff("gene 1 90 + . ID=a"), "no CDS"),
        (">c\nACGT\n", "this is FASTA"),
        (gff("CDS 0 90 + 0 ID=a"), "line 2: '0' is not a position"),
        (gff("CDS 90 1 + 0 ID=a"), "line 2: the start"),
        (gff("CDS 1 90 . 0 ID=a"), "line 2: .*strand"),
        (gff("CDS 1 90 + 0 ID=a") + "c\tx\tCDS\t5", "line 3: .*nine columns"),
        (gff("CDS 971 1060 + 0 ID=a"), "another assembly"),
        (gff(*(f"CDS {k}01 {k}90 + 0 ID={k}" for k in range(1, 7))), "0 of 6 .* stop codon"),
        ("c\t0\t90\n", "line 1: .*six columns"),
        ("c.1\t0\t90\ta\t0\t+\n", "'c.1', match none .* 'c'"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(BadInputError, match=message):
        read(text)


def test_a_sequence_named_chr_is_no_header(tmp_path):
    (tmp_path / "known").write_text("chr\t10\t100\ta\t0\t+\nchr\t1e+05\t100090\tb\t0\t+\n")
    assert len(read_annotation(Source(tmp_path / "known"))) == 2


def test_bed_may_start_with_ucscs_bin_column(read):
    assert read("c 100 190 a 0 +\n") == read("track x\n#bin chrom start end\n9 c 100 190 a 0 +\n")


@pytest.mark.parametrize(
    "text",
    [
        "chrom,start,end,name,score,strand\nc,1000,100000,7,0,-\n,,,,,\n",
        "c;1000;100000;7;0;-\n",
        '"c" "1000" "100000" "7" "0" "-"\n',
        "c,1000,100000,gene 1 2 x,0,-\n",
        'c\t1000\t100000\t5"\t0\t-\n',
        'c\t1000\t100000\t"7\t0\t-\n',
        "c\t1000\t100000\t7\t0\t-\t.\t.\n",
        "track name=x\n# chrom start end name score strand\nc 1000 100000 7 0 -\n",
        "chrom\tfrom\tto\tname\tscore\tstrand\nc\t1000\t100000\t7\t0\t-\n>c\nACGT\n",
        "My genes\nend,chr,start,name,score,strand\n100000,c,1000,7,0,-\n",
        'c, "1,000", 1e+05, 7, 0, -\n',
        "c\t1000.0\t100,000\t7\t0\t-\n",
    ],
)
def test_bed_as_a_spreadsheet_or_r_saves_it(tmp_path, text):
    (tmp_path / "known").write_text(text)
    [gene] = read_annotation(Source(tmp_path / "known"))
    assert gene[:3] == ("c", ((1000, 100_000),), -1)


@pytest.mark.parametrize("start", ["100", "100.0", "1e+02"])
def test_gff_as_a_data_frame_saves_it(read, start):
    text = gff(f"CDS {start} 189 + 0 ID=a", "cds 301 390 - 0 ID=b")
    assert read(text) == [(((99, 189),), 1), (((300, 390),), -1)]


def test_a_bad_start_in_the_first_row_is_named(read):
    with pytest.raises(BadInputError, match="line 2: 'NA' is not a position"):
        read(gff("CDS NA 189 + 0 ID=a"))
