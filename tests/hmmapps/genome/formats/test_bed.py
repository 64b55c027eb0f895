import pytest

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.bed import read_bed

CLEAN = "chr1\t100\t2000\nchr1\t100000\t100500\n2\t0\t7\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "known.bed").write_bytes(text.encode())
        found = read_bed(Source(tmp_path / "known.bed"))
        return {name: intervals.tolist() for name, intervals in found.items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        *(CLEAN.replace("\t", separator) for separator in [" ", "   ", ",", ", ", ";"]),
        CLEAN.replace("\n", "\tCpG: 5, or; so\t0\t+\n\t\t\t\n"),
        CLEAN.replace("chr1", '"chr1"'),
        CLEAN.replace("\t", ",").replace("\n", ",length=9;cpgs=2;gc=0.6\n"),
        CLEAN.replace("100500", "1.00500E+05"),
        CLEAN.replace("100000", "1e+05").replace("100500", "100,500").replace("2000", "2000.0"),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        CLEAN + "chr1\t150\t300\nchr1\t5000\t5000\n",
        'browser position chr1:1-9\ntrack name="a, b, c"\n# note\n' + CLEAN,
        "My islands\n\nChrom\tStart\tEnd\n" + CLEAN,
        "chrom\tfrom\tto\n" + CLEAN + "##FASTA\n>chr1\nACGT\n",
        "#chrom\tchromStart\tchromEnd\n" + CLEAN,
        "end,chr,start\n2000,chr1,100\n100500,chr1,100000\n7,2,0\n",
        "585\tchr1\t100\t2000\tCpG: 9\n585\tchr1\t100000\t100500\tCpG: 9\n2\t0\t7\n",
    ],
)
def test_spellings_of_one_bed_file_agree(read, text):
    assert read(text) == {"chr1": [[100, 2000], [100000, 100500]], "2": [[0, 7]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "holds no intervals"),
        ("chr1\t5\n" + CLEAN, "line 1: .*a start and an end"),
        (CLEAN + "chr1\t9\t5\n", "line 4: the start, 9, lies after"),
        (CLEAN + "chr1\t-1\t5\n", "line 4: '-1' is not a position"),
        (CLEAN + "chr1\t\t5\t9\n", "line 4: '' is not a position"),
        (CLEAN + "\t5\t9\t12\n", "line 4: .*a sequence name"),
        (CLEAN + "chr1\t1.200\t5000\n", "line 4: '1.200'"),
        (CLEAN + "chr1\t5\t1.23E+07\n", "line 4: .*lost digits"),
        ("##gff-version 3\nchr1\tme\tCpG\t1\t9\t.\t+\t.\tID=a\n", "line 2: .*GFF"),
    ],
)
def test_errors_name_line_and_cause(read, text, message):
    with pytest.raises(BadInputError, match=message):
        read(text)
