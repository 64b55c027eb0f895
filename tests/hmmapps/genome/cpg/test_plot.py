"""The plot, and the genes that it shows."""

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from matplotlib.figure import Figure

from hmmapps import BadInputError, Source
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.formats.genes import read_transcripts
from islands import BACKGROUND, ISLAND

GFF3 = """##gff-version 3
a . gene 2101 4000 . - . ID=gene:g1;Name=ABC1
a . mRNA 2101 4000 . - . ID=t1;Parent=gene:g1;Name=ABC1-201
a . CDS 2101 2400 . - 0 ID=c1;Parent=t1
a . CDS 3501 4000 . - 0 ID=c1;Parent=t1
b . CDS 1 90 . + 0 ID=c2
""".replace(" ", "\t")
GTF = "".join(
    f'a\t.\texon\t{span}\t.\t-\t.\tgene_id "g1"; transcript_id "t1"; gene_name "ABC1";\n'
    for span in ("2101\t2400", "3501\t4000")
)
BED12 = "a 2100 4000 ABC1 0 - 2100 4000 0 2 300,500, 0,1400,\n".replace(" ", "\t")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "genes.txt"


def draw(**options):
    record = SeqRecord(Seq(BACKGROUND + ISLAND + BACKGROUND), id="a")
    figure = Figure()
    adapter.draw(figure, adapter.label(record, region="a:1001-4500"), **options)
    return figure


@pytest.mark.parametrize("text", [GFF3, GTF, BED12])
def test_every_format_gives_the_same_lane(path, text):
    path.write_text(text)
    assert read_transcripts(Source(path), "a") == [("ABC1", True, [(2100, 2400), (3500, 4000)])]
    lane = draw(genes=str(path)).axes[-1]
    boxes = [
        (box.x0, box.x1, box.y1 < 0)
        for shapes in lane.collections
        for box in (outline.get_extents() for outline in shapes.get_paths())
    ]
    assert {(2100, 2400, True), (3500, 4000, True), (2000, 2502, False)} < set(boxes)
    assert [label.get_text() for label in lane.texts] == ["ABC1"]
    assert lane.get_xlim() == (1000, 4500)


def test_genes_of_another_sequence_are_mentioned(path, caplog):
    path.write_text(BED12.replace("a\t", "chr1\t"))
    draw(genes=str(path))
    assert "no gene on 'a'" in caplog.text


def test_bad_blocks_are_refused(path):
    path.write_text(BED12.replace("0,1400,", "0,"))
    with pytest.raises(BadInputError, match="sizes and starts do not fit together"):
        draw(genes=str(path))


def test_the_plot_passes_over_batches_without_islands():
    [bare], [first], [second] = (adapter.label(Seq(t)) for t in (BACKGROUND, ISLAND, ISLAND))
    kept = []
    for calls in bare, first, second, bare:
        kept = adapter.keep_for_plot(kept, calls)
    assert kept[0] is first
