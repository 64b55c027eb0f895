"""Annotated CpG islands in each format."""

import pytest
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError, Source
from hmmapps.genome.cpg import adapter
from hmmapps.genome.cpg.formats.labels import read_islands

GENE = "c1\tme\tgene\t500\t900\t.\t+\t.\tNote=binds CpG islands\n"


def gff(program, kind, notes):
    return f"c1\t{program}\t{kind}\t101\t300\t.\t.\t.\t{notes}\n"


def flat_file(kind):
    features = [
        SeqFeature(SimpleLocation(100, 300), "misc_feature", qualifiers={"note": ["CpG island"]}),
        SeqFeature(SimpleLocation(400, 450), "misc_feature", qualifiers={"note": ["a repeat"]}),
        SeqFeature(SimpleLocation(500, 900), "gene", qualifiers={"note": ["binds CpG islands"]}),
    ]
    record = SeqRecord(Seq("A" * 999), "c1", "c1", features=features)
    record.annotations["molecule_type"] = "DNA"
    return record.format(kind)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "known").write_text(text)
        return {k: v.tolist() for k, v in read_islands(Source(tmp_path / "known")).items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "c1\t100\t300\n",
        "#end\tstart\tchrom\n300\t100\tc1\n",
        "#bin\tchrom\tstart\tend\n585\tc1\t100\t300\tCpG: 9\t200\t9\t120\n",
        "##gff-version 3\n\n" + GENE + gff("me", "CpG_island", "ID=a") + "##FASTA\n>c1\nAC\n",
        "track name=x\n" + gff("hg19_cpgIslandExt", "exon", 'gene_id "CpG: 9";'),
        GENE + gff(".", "biological_region", "external_name=oe %3D 0.8;logic_name=cpg"),
        gff("me", "region", "Note=CpG%20island"),
        flat_file("genbank"),
        "\n" + flat_file("embl"),
    ],
)
def test_every_format_gives_the_same_islands(read, text):
    assert read(text) == {"c1": [[100, 300]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no intervals"),
        (GENE, "no feature has the type CpG_island"),
        (flat_file("genbank").replace("CpG", "an"), "no feature"),
        ("#\n" + GENE + "c1\tme\tCpG_island\t1\n", "line 3: .*nine columns"),
        (GENE + gff("me", "CpG_island", ".").replace("101", "0"), "line 2: '0' is not a position"),
        ("#\n\nc1\t1\t2\nc1\t9\t5\n", "line 4: the start"),
    ],
)
def test_errors_name_line_and_cause(read, text, message):
    with pytest.raises(BadInputError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["out.bed", "out.gff", "out.gff3.gz"])
def test_its_own_output_scores_perfectly_as_labels(tmp_path, name):
    adapter.label("sample-dna", output=tmp_path / name)
    assert adapter.evaluate("sample-dna", labels=tmp_path / name)["base"]["f1"] == 1
