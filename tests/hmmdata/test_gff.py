import pytest

from hmmdata import content
from hmmdata.gff import GffRow, parse_gff, read_gff, write_gff
from hmmdata.sets.eukaryotes.tracks import read_rows
from hmmdata.sets.microbes.genes import read_genes

LINE = b"c\tref\tCDS\t3\t11\t.\t-\t0\tID=a;Note=x=y"
ROW = GffRow("c", "ref", "CDS", 3, 11, ".", "-", "0", "ID=a;Note=x=y")


def test_rows_are_found_among_comments_and_blank_lines():
    assert list(parse_gff([b"##gff-version 3\n", b" \r\n", LINE + b"\r\n", LINE])) == [ROW, ROW]
    assert ROW.parse_attributes() == {"ID": "a", "Note": "x=y"}


def test_written_rows_are_read_back(tmp_path):
    write_gff(path := tmp_path / "a.gff3.gz", [ROW])
    assert list(read_gff(path)) == [ROW]


@pytest.mark.parametrize("read", [content.genes, read_genes, lambda path: read_rows(["c"], path)])
@pytest.mark.parametrize("line", [LINE.rpartition(b"\t")[0], LINE.replace(b"11", b"end")])
def test_every_reader_refuses_a_bad_row_alike(read, line, tmp_path):
    (path := tmp_path / "a.gff3").write_bytes(line + b"\n")
    with pytest.raises(ValueError, match=r"the line 'c\\tref.* is not GFF"):
        list(read(path))
