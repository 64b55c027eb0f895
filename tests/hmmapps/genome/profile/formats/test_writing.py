"""Hits as a table and as an alignment."""

import pytest
from Bio import AlignIO

from families import SimulatedFamily, label_to_rows, save_text, to_fasta
from hmmapps import Source
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.formats import reading


@pytest.mark.parametrize(("name", "format"), [("hits.sto", "stockholm"), ("hits.afa", "fasta")])
def test_hits_are_written_as_an_alignment(folder, search, tmp_path, name, format):
    label_to_rows(*search, "--alignment", tmp_path / name)
    [proteins] = reading.read_batches(Source(folder / "proteins.faa"))
    whole = dict(zip(proteins.names, proteins.letters, strict=True))
    rows = AlignIO.read(tmp_path / name, format)
    assert len(rows) == 14
    for row in rows:
        target, start, end = row.id.replace("/", " ").replace("-", " ").split()
        own = bytes(row.seq).translate(None, b"-.").upper()
        assert own == whole[target][int(start) - 1 : int(end)]
    [again] = adapter.train(tmp_path / name)
    assert SimulatedFamily(0).ancestor[3:-3] in again.consensus


def test_names_stay_text_in_a_spreadsheet(search, tmp_path):
    proteins = to_fasta(dict.fromkeys(["=SUM(1)", '"=1"'], SimulatedFamily(0).ancestor))
    rows = label_to_rows(save_text(tmp_path / "in.faa", proteins), *search[1:])
    assert [row["target"] for row in rows] == ["'=SUM(1)", '\'"=1"']
