"""Islands as BED and GFF3, and the posterior as bedGraph."""

import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError
from hmmapps.cli import main
from hmmapps.genome.cpg.app import adapter, find
from islands import (
    BACKGROUND,
    ISLAND,
    NAME,
    SECOND_HALF,
    label_to_rows,
    posterior_by_base,
)


def test_bed_row_of_a_planted_island(tmp_path):
    (tmp_path / "in.fa").write_text(f">none\n>a b\n{BACKGROUND}{ISLAND}{BACKGROUND}\n")
    assert main(["cpg", "label", str(tmp_path / "in.fa"), "-o", str(tmp_path / "out.bed")]) == 0
    [row] = (tmp_path / "out.bed").read_text().splitlines()
    name, start, end, measures, score, strand = row.split("\t")
    assert (name, start, end, strand) == ("a", "2000", "2502", ".")
    c, g = 251, 151
    assert measures == (
        f"length=502;cpgs=51;gc={(c + g) / 502:.3f};obs_exp={51 * 502 / (c * g):.3f};"
        f"posterior={int(score) / 1000:.3f}"
    )
    assert 900 < int(score) <= 1000


def test_gff_is_one_based_and_escapes_names(tmp_path):
    record = SeqRecord(Seq(BACKGROUND + ISLAND), id="#a;b%~é|1")
    version, region, row = label_to_rows(tmp_path / "out.gff", record)
    seqid = "%23a%3Bb%25%7E%C3%A9|1"
    assert version + region == ["##gff-version 3", f"##sequence-region {seqid} 1 2502"]
    assert row[:5] == [seqid, "hmmsuite", "CpG_island", "2001", "2502"]
    assert row[8].startswith("ID=island1;length=502;cpgs=51;")


@pytest.mark.skipif(not shutil.which("gt"), reason="needs genometools")
@pytest.mark.parametrize("region", [None, SECOND_HALF, f"{NAME}:1-100"])
def test_gff_is_valid(tmp_path, region):
    more = [] if region else [SeqRecord(Seq(ISLAND), id=">odd=name")]
    adapter.label("sample-dna", *more, region=region, output=tmp_path / "out.gff3")
    command = ["gt", "gff3validator", "-typecheck", "so", tmp_path / "out.gff3"]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("model", ["human", "textbook"])
def test_bedgraph_covers_each_record_with_its_posterior(tmp_path, model):
    texts = {"a": BACKGROUND + ISLAND, "b": "", "c": ISLAND + "N" * 50 + ISLAND, "d": "AT"}
    records = [SeqRecord(Seq(text), id=name) for name, text in texts.items()]
    header, *rows = label_to_rows(tmp_path / "out.bedGraph", records, model=model)
    assert header[0].startswith("track type=bedGraph")
    values = {name: [] for name in texts}
    for name, start, end, value in rows:
        assert len(values[name]) == int(start) < int(end)
        values[name] += [float(value)] * (int(end) - int(start))
    assert all(a[::3] != b[::3] for a, b in pairwise(rows))
    for name, text in texts.items():
        assert values[name] == (posterior_by_base(text, model=model) / 100).tolist()
    assert max(values["a"][:1500] + values["c"][502:552]) == 0
    islands = find(records, model=model)
    assert len(islands) == 3
    for island in islands:
        mean = np.mean(values[island.sequence][island.start : island.end])
        assert island.posterior == pytest.approx(mean)


def test_bedgraph_of_a_region_keeps_the_positions(tmp_path):
    _, *rows = label_to_rows(tmp_path / "out.bg", "sample-dna", region=SECOND_HALF)
    assert (rows[0][1], rows[-1][2]) == ("500000", "1000000")


def test_an_island_as_a_biopython_feature():
    dna = Seq(BACKGROUND + ISLAND + BACKGROUND)
    [island] = find(dna)
    assert island.to_feature().extract(dna) == ISLAND


def test_a_late_error_leaves_no_output(tmp_path, capsys, dna):
    (tmp_path / "in.fa").write_text(f">a\n{dna * 2}\n>b\n{dna * 2}\n>protein\nMKVLE\n")
    assert main(["cpg", "label", str(tmp_path / "in.fa"), "-o", str(tmp_path / "out.bed")]) == 2
    assert "in.fa, line 6" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.fa"]


def test_one_id_in_two_inputs_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="two of the inputs"):
        adapter.label(Seq(ISLAND), Seq(ISLAND), output=tmp_path / "out.bed")


@pytest.mark.parametrize("extension", ["bed", "bedgraph"])
@pytest.mark.parametrize("name", ["#1", "track"])
def test_a_name_that_bed_would_skip_is_refused(tmp_path, name, extension):
    record = SeqRecord(Seq(BACKGROUND + ISLAND), id=name)
    with pytest.raises(BadInputError, match="starts a comment"):
        adapter.label(record, output=tmp_path / f"out.{extension}")
