"""Draw a gene map: one whole record, and below it an enlarged region with exons and introns."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from hmmapps import printable
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.regions import select_region
from hmmapps.genome.genes.data.gene import Annotation, Gene

WINDOW_BASES, PADDING, ROW_BASES, MAX_ROWS = 60_000, 500, 15_000, 4
MAX_TITLE_LENGTH = 50


def keep_drawn_record(annotation: Annotation, window: str | None) -> Annotation:
    """Drop the records that the map would not show, so that a large input need not be held."""
    records = annotation.genome.records
    if window is None:
        names = {_choose_window(annotation).name}
    else:  # The first record stays, as the example in the refusal of an unknown name.
        names = {records[0].name, window.strip(), window.strip().rpartition(":")[0]}
    kept = [record for record in records if record.name in names]
    return replace(
        annotation,
        genome=annotation.genome._replace(records=kept),
        genes=[gene for gene in annotation.genes if gene.sequence in names],
        codes={record.name: annotation.codes[record.name] for record in kept},
    )


def draw_genes(figure: Figure, annotation: Annotation, window: str | None) -> None:
    if window is None:
        shown = _choose_window(annotation)
    else:
        shown, *_ = select_region(annotation.genome.records, window, annotation.genome.origin)
    record, genes = next(pair for pair in annotation.by_record() if pair[0].name == shown.name)
    first, length = shown.offset, max(len(shown.letters), 1)
    n_rows = min(-(-length // ROW_BASES), MAX_ROWS)
    width = length / n_rows

    figure.set_figheight(1.9 + 0.95 * n_rows)
    whole, *rows = figure.subplots(1 + n_rows)
    lowest = min([0.5, *(min([g.confidence, *g.exon_confidences]) for g in genes)])
    scale = ScalarMappable(Normalize(lowest, 1), "viridis_r")
    _draw_row(whole, genes, 0, max(len(record.letters), 1), scale, has_arrows=False)
    whole.axvspan(first, first + length, facecolor="none", edgecolor="#d95f02", linewidth=1.5)
    whole.set_title(
        f"{printable(record.name)[:MAX_TITLE_LENGTH]}: "
        f"{len(genes):,} gene{'s' * (len(genes) != 1)} "
        f"under genetic code {annotation.codes[record.name]}. The boxed stretch is enlarged below.",
        loc="left",
    )
    for row, axes in enumerate(rows):
        _draw_row(axes, genes, first + row * width, width, scale, has_arrows=True)
    rows[-1].set_xlabel("Position (a gene's number ends its id)")
    figure.colorbar(scale, ax=[whole, *rows], label="Confidence", aspect=12 + 6 * n_rows, pad=0.02)


def _choose_window(annotation: Annotation) -> Record:
    if annotation.is_spliced and annotation.genes:
        return _find_densest_window(annotation)
    longest = max(annotation.genome.records, key=lambda record: len(record.letters))
    return longest._replace(letters=longest.letters[:WINDOW_BASES])


def _find_densest_window(annotation: Annotation) -> Record:
    """Return the region with the most exons, since most of a eukaryote's DNA has none."""

    def list_windows() -> Iterator[tuple[int, Record, int]]:
        for record, genes in annotation.by_record():
            ends = [end for gene in genes for _, end in gene.parts]
            last = max(len(record.letters) - WINDOW_BASES, 0)
            for gene in genes:
                first = min(max(gene.start - PADDING, 0), last)
                yield bisect(ends, first + WINDOW_BASES) - bisect(ends, first), record, first

    _, record, first = max(list_windows(), key=lambda window: window[0])
    return record._replace(letters=record.letters[first : first + WINDOW_BASES], offset=first)


def _draw_introns(axes: Axes, gene: Gene) -> None:
    level = gene.strand / 2
    for (_, start), (end, _) in pairwise(gene.parts):
        heights = [level, level + 0.3, level]
        axes.plot([start, (start + end) / 2, end], heights, color="#444444", linewidth=0.7)


def _draw_row(
    axes: Axes,
    genes: list[Gene],
    left: float,
    width: float,
    scale: ScalarMappable,
    has_arrows: bool,
) -> None:
    outlines, confidences = [], []
    for number, gene in enumerate(genes, start=1):
        level, pieces = gene.strand / 2, gene.pieces[:: gene.strand]
        if has_arrows and gene.start < left + width and gene.end > left:
            _draw_introns(axes, gene)
        piece_confidences = gene.exon_confidences[:: gene.strand] or [gene.confidence] * len(pieces)
        if gene.exon_confidences and not has_arrows:  # where an exon would be too thin to show
            pieces, piece_confidences = ((gene.start, gene.end),), [gene.confidence]
        widest = max(pieces, key=lambda span: min(span[1], left + width) - max(span[0], left))
        for piece, confidence in zip(pieces, piece_confidences, strict=True):
            start, end = max(piece[0], left), min(piece[1], left + width)
            if start >= end:
                continue
            tail, tip = piece[:: gene.strand]
            is_pointed = has_arrows and piece == pieces[-1] and not gene.lacks_stop
            neck = tip - gene.strand * min(width / 120, abs(tip - tail)) * is_pointed
            low, high = level - 0.38, level + 0.38
            outlines.append([(tail, low), (neck, low), (tip, level), (neck, high), (tail, high)])
            confidences.append(confidence)
            label_fits = end - start > width * (len(str(number)) + 1) / 130
            if has_arrows and piece == widest and label_fits:
                text_colour = "white" if confidence > sum(scale.get_clim()) / 2 else "black"
                middle = (start + end) / 2
                axes.text(
                    middle, level, str(number), ha="center", va="center", size=7, color=text_colour
                )
    shapes = PolyCollection(outlines, array=confidences, cmap=scale.cmap, norm=scale.norm)
    shapes.set(edgecolor="white", linewidth=0.5 if has_arrows else 0)
    axes.add_collection(shapes)
    axes.set(xlim=(left, left + width), ylim=(-1, 1))
    axes.set_yticks([0.5, -0.5], ["forward", "reverse"])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
