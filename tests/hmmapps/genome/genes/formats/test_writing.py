"""Names in the GFF3 of genes."""

from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from hmmapps.genome.genes import adapter


def test_a_name_keeps_only_the_characters_that_gff3_allows_in_a_seqid(tmp_path):
    record = SeqRecord(Seq("ACGT" * 30), id="a~b/é.:^*$@!+_?-|")
    adapter.label(record, output=tmp_path / "out.gff")
    lines = (tmp_path / "out.gff").read_text().splitlines()
    assert lines[1] == "##sequence-region a%7Eb%2F%C3%A9.:^*$@!+_?-| 1 120"
