"""The gene map: islands, regions and long genes."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.plot import draw_genes, keep_drawn_record


def annotate(size, parts, islands=(), offset=0):
    record = Record("chr", b"A" * size, offset, is_whole=not offset)
    gene = Gene("chr_1", record, parts, 1, False, False, 0.9, 0.9, 1, 0, (0.9,) * len(parts))
    rows = {name: np.array(islands) for name in ("chr", "other")} if islands else {}
    genome = Genome("input", [record, Record("other", b"ACGT")])
    return Annotation(genome, 1, [gene], is_spliced=True, islands=rows)


def draw(annotation, window=None):
    figure = Figure()
    draw_genes(figure, keep_drawn_record(annotation, window), window)
    return figure.axes[:-1]  # the last is the colour bar


def list_spans(axes):
    paths = [path for shapes in axes.collections for path in shapes.get_paths()]
    return {(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in paths}


@pytest.mark.parametrize("offset", [0, 5_000_000])
def test_genes_and_islands_are_drawn_in_the_positions_of_the_whole_sequence(offset):
    whole, row = draw(annotate(9_000, ((1000, 1300), (4000, 4600)), [(700, 1200)], offset))
    assert whole.get_xlim() == row.get_xlim() == (offset, offset + 9_000)
    for axes, spans in [
        (whole, [(700, 1200), (1000, 4600)]),
        (row, [(700, 1200), (1000, 1300), (1300, 4000), (4000, 4600)]),
    ]:
        assert list_spans(axes) == {(start + offset, end + offset) for start, end in spans}
        assert axes.get_yticklabels()[-1].get_text() == "islands"
    assert "1 gene under genetic code 1, and 1 CpG island." in whole.get_title("left")


def test_without_islands_there_is_no_lane():
    for axes in draw(annotate(9_000, ((1000, 1300),))):
        assert [label.get_text() for label in axes.get_yticklabels()] == ["forward", "reverse"]


def test_a_long_gene_is_enlarged_whole_and_numbered():
    _, *rows = draw(annotate(9_000_000, ((500_000, 500_100), (700_000, 700_100))))
    assert rows[0].get_xlim()[0] < 500_000 < 700_100 < rows[-1].get_xlim()[1] < 9_000_000
    assert [label.get_text() for row in rows for label in row.texts] == ["1"]


def test_only_the_islands_of_the_drawn_record_are_kept():
    annotation = annotate(9_000, ((1000, 1300),), [(700, 1200)])
    assert list(keep_drawn_record(annotation, None).islands) == ["chr"]
