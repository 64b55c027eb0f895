"""Introns from RNA-seq, as aligners and AUGUSTUS write them."""

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError
from hmmapps.genome.genes import adapter

RECORD = SeqRecord(Seq("ACGT" * 250), "c")
INTRONS = [[100, 200, 1, 7], [300, 380, -1, 2], [300, 400, 0, 1]]
FILES = {
    "augustus": "# hints\nc b2h exonpart 1 50 0 . . mult=9\nc b2h intron 301 400 0 . . src=E\n"
    "c b2h intron 101 200 0 + . mult=7;src=E\nc b2h intron 301 380 9 - . pri=4;mult=2\n",
    "scores": "c x intron 101 200 3 + . ID=a\nc x intron 301 380 2 - . ID=a\n"
    "c x intron 101 200 4 + . ID=b\nc x intron 301 400 . . . ID=b\nd x intron 1 90 5 + . ID=b\n",
    "bed6": "chrom start end name score strand\n"
    "c 100 200 a 7 +\nc 300 380 b 2 -\nc 300 400 c 0 .\n",
    "bed12": "track name=junctions\nc 80 230 J1 7 + 80 230 255,0,0 2 20,30 0,120\n"
    "c 290 385 J2 2 - 290 385 0 2 10,5, 0,90,\nc 299 401 J3 1 ? 299 401 0 2 1,1 0,101\n",
    "star": "c 101 200 1 1 0 7 3 40\nc 301 380 2 2 1 2 0 9\nc 301 400 0 0 0 1 0 9\n"
    "c 501 600 1 1 0 0 4 9\n",
}


def read(hints, *inputs, **options):
    batches = adapter.read_inputs(inputs or (RECORD,), {"hints": hints, **options})
    return [record.introns.tolist() for batch in batches for record in batch.records]


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(("separator", "newline"), [("\t", "\n"), ("\t", "\r\n\r\n"), (" ", "\n")])
def test_each_format_gives_the_same_introns(tmp_path, kind, separator, newline):
    text = FILES[kind].replace(" ", separator).replace("\n", newline)
    (tmp_path / "hints").write_bytes(text.encode())
    assert read(tmp_path / "hints") == [INTRONS]


def test_bed_as_r_saves_it(tmp_path):
    (tmp_path / "hints").write_text(
        '"chr","start","end","n","s","strand"\n"c",1e+02,200,"a",7,"+"\n'
    )
    assert read(tmp_path / "hints") == [INTRONS[:1]]


def test_stray_spaces_and_tabs_lose_no_row(tmp_path):
    (tmp_path / "hints").write_text(" " + FILES["star"].replace(" ", "\t").replace("\n", "\t\n"))
    assert read(tmp_path / "hints") == [INTRONS]


def test_a_region_keeps_the_introns_within_it():
    assert read({"c": INTRONS}, region="c:151-390") == [[[150, 230, -1, 2]]]


def test_one_file_serves_several_inputs():
    other = SeqRecord(Seq("ACGT"), "other")
    assert read({"c": INTRONS[::-1]}, other, RECORD, other[:2]) == [[], INTRONS, []]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected introns"),
        ("c x exon 1 90 . + . ID=a\n", "no introns"),
        ("chrc 100 200 a 7 +\n", "'chrc', match none .* 'c'"),
        ("d 100 200 a 7 +\n", "'d', match none .* 'c'"),
        ("c 100 2000 a 7 +\n", "another assembly"),
        ("c 100 200 +\n", "line 1: expected introns"),
        ("c 100 200 a 7 +\nc 200 100 a 7 +\n", "line 2: an intron must start"),
        ("c 100 200 a 7 +\nc NA 300 a 7 +\n", "line 2: 'NA' is not a position"),
        ("c 100 200 a 7 +\nc 100\n", "line 2: expected introns"),
        ("c 100 200 a many +\n", "line 1: 'many' is not a number of reads"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, message):
    (tmp_path / "hints").write_text(text.replace(" ", "\t"))
    with pytest.raises(BadInputError, match=message):
        read(tmp_path / "hints")


@pytest.mark.parametrize("hints", [[1], {"c": [(1, 90)]}, {"c": [(90, 1, 1, 1)]}])
def test_bad_hints_in_python_are_refused(hints):
    with pytest.raises(BadInputError, match="start, end, strand, reads"):
        read(hints)
