"""Draw a gene map: one whole record, and below it an enlarged region with exons and introns.

CpG islands, if any were found, get a lane below the genes. Positions are the whole sequence's.
"""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from hmmapps import printable
from hmmapps.genome.formats.intervals import NO_INTERVALS, Intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.regions import list_region_names, select_region
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmcore.inspection.summary import format_count

WINDOW_BASES, PADDING, ROW_BASES, MAX_ROWS = 60_000, 500, 15_000, 4
WINDOW_GENES = 20  # where genes are long, the window is as wide as this many typical ones
MAX_TITLE_LENGTH = 50
DIGITS_ACROSS = 130  # of a gene's number, in a row
THIN = 1 / 300  # of a row: a piece this narrow is outlined in its own colour, or it would not show
ISLAND_LEVEL, ISLAND_COLOUR = -1.3, "#d95f02"

Span = tuple[float, float]


def check_window(window: str, batch: Genome) -> Genome:
    """Pass on an input's first batch. If it is the whole input, refuse a window outside it."""
    if batch.is_last:
        next(select_region(batch.records, window, batch.origin))
    return batch


def keep_drawn_record(annotation: Annotation, window: str | None) -> Annotation:
    """Drop the records that the map would not show, so that a large input need not be held."""
    records = annotation.genome.records
    if window is None:
        names = {_choose_window(annotation).name}
    else:  # The first record stays, as the example in the refusal of an unknown name.
        names = {records[0].name, *list_region_names(window)}
    kept = [record for record in records if record.name in names]
    return replace(
        annotation,
        genome=annotation.genome._replace(records=kept),
        genes=[gene for gene in annotation.genes if gene.sequence in names],
        codes={record.name: annotation.codes[record.name] for record in kept},
        islands={name: rows for name, rows in annotation.islands.items() if name in names},
    )


def draw_genes(figure: Figure, annotation: Annotation, window: str | None) -> None:
    if window is None:
        shown = _choose_window(annotation)
    else:
        shown, *_ = select_region(annotation.genome.records, window, annotation.genome.origin)
    record, genes = next(pair for pair in annotation.by_record() if pair[0].name == shown.name)
    islands = annotation.islands.get(record.name, NO_INTERVALS) + record.offset
    first, length = shown.offset, max(len(shown.letters), 1)
    n_rows = min(-(-length // ROW_BASES), MAX_ROWS)
    width = length / n_rows

    figure.set_figheight(1.9 + 0.95 * n_rows + (0.2 * (1 + n_rows) if len(islands) else 0))
    whole, *rows = figure.subplots(1 + n_rows)
    lowest = min([0.5, *(min([g.confidence, *g.exon_confidences]) for g in genes)])
    scale = ScalarMappable(Normalize(lowest, 1), "viridis_r")
    extent = record.offset, record.offset + max(len(record.letters), 1)
    _draw_row(whole, genes, islands, extent, scale, is_enlarged=False)
    whole.axvspan(first, first + length, facecolor="none", edgecolor="black", linewidth=1.2)
    counted = f", and {format_count(len(islands), 'CpG island')}" if len(islands) else ""
    whole.set_title(
        f"{printable(record.name)[:MAX_TITLE_LENGTH]}: {format_count(len(genes), 'gene')} "
        f"under genetic code {annotation.codes[record.name]}{counted}. "
        "The boxed stretch is enlarged below.",
        loc="left",
    )
    for row, axes in enumerate(rows):
        span = first + row * width, first + (row + 1) * width
        _draw_row(axes, genes, islands, span, scale, is_enlarged=True)
    rows[-1].set_xlabel("Position (a gene's number ends its id)")
    figure.colorbar(scale, ax=[whole, *rows], label="Confidence", aspect=12 + 6 * n_rows, pad=0.02)


def _choose_window(annotation: Annotation) -> Record:
    if annotation.is_spliced and any(gene.is_spliced for gene in annotation.genes):
        return _find_densest_window(annotation)
    longest = max(annotation.genome.records, key=lambda record: len(record.letters))
    return longest._replace(letters=longest.letters[:WINDOW_BASES])


def _find_densest_window(annotation: Annotation) -> Record:
    """Return the region with the most exons, since most of a eukaryote's DNA has none."""
    typical = int(median(gene.end - gene.start for gene in annotation.genes if gene.is_spliced))
    size = max(WINDOW_BASES, WINDOW_GENES * typical)

    def list_windows() -> Iterator[tuple[int, Record, int]]:
        for record, genes in annotation.by_record():
            ends = sorted(end for gene in genes if gene.is_spliced for _, end in gene.parts)
            last = max(len(record.letters) - size, 0)
            for gene in genes:
                first = min(max(gene.start - PADDING * size // WINDOW_BASES, 0), last)
                yield bisect(ends, first + size) - bisect(ends, first), record, first

    _, record, first = max(list_windows(), key=lambda window: window[0])
    letters = record.letters[first : first + size]
    return record._replace(letters=letters, offset=record.offset + first)


def _draw_row(
    axes: Axes,
    genes: list[Gene],
    islands: Intervals,
    span: Span,
    scale: ScalarMappable,
    is_enlarged: bool,
) -> None:
    left, right = span
    outlines, confidences, edges = [], [], []
    introns: list[list[tuple[float, float]]] = []
    for number, gene in enumerate(genes, start=1):
        level, pieces = gene.strand / 2, _list_pieces(gene, is_enlarged)
        shown = [(piece, c) for piece, c in pieces if piece[0] < right and piece[1] > left]
        for piece, confidence in shown:
            tail, tip = piece[:: gene.strand]
            is_pointed = is_enlarged and piece == pieces[-1][0] and not gene.lacks_stop
            neck = tip - gene.strand * min((right - left) / 120, abs(tip - tail)) * is_pointed
            low, high = level - 0.38, level + 0.38
            outlines.append([(tail, low), (neck, low), (tip, level), (neck, high), (tail, high)])
            confidences.append(confidence)
            is_thin = gene.is_spliced and abs(tip - tail) < THIN * (right - left)
            edges.append(scale.to_rgba(np.array(confidence)) if is_thin else "white")
        if is_enlarged:
            introns += _trace_introns(gene, span)
            _write_number(axes, gene, str(number), shown, span, scale)
    shapes = PolyCollection(outlines, array=confidences, cmap=scale.cmap, norm=scale.norm)
    is_outlined = is_enlarged or any(gene.is_spliced for gene in genes)
    shapes.set(edgecolor=edges, linewidth=0.5 * is_outlined)
    axes.add_collection(shapes)
    axes.add_collection(LineCollection(introns, color="#444444", linewidth=0.7, zorder=0))
    lanes = {"forward": 0.5, "reverse": -0.5}
    if len(islands):
        lanes["islands"] = ISLAND_LEVEL
        bars = [(a, b - a) for a, b in islands.tolist() if a < right and b > left]
        axes.broken_barh(bars, (ISLAND_LEVEL - 0.2, 0.4), color=ISLAND_COLOUR, linewidth=0.5)
    axes.set(xlim=span, ylim=(ISLAND_LEVEL - 0.35 if len(islands) else -1, 1))
    axes.set_yticks(list(lanes.values()), list(lanes))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _list_pieces(gene: Gene, is_enlarged: bool) -> list[tuple[Span, float]]:
    """Return the boxes to draw, from 5' to 3', each with its confidence."""
    pieces, confidences = gene.pieces, gene.exon_confidences
    if gene.is_spliced and not is_enlarged:  # where an exon would be too thin to show
        pieces, confidences = ((gene.start, gene.end),), ()
    spans = [(start + gene.record.offset, end + gene.record.offset) for start, end in pieces]
    pairs = zip(spans, confidences or [gene.confidence] * len(spans), strict=True)
    return list[tuple[Span, float]](pairs)[:: gene.strand]


def _trace_introns(gene: Gene, span: Span) -> Iterator[list[tuple[float, float]]]:
    level = gene.strand / 2
    for (_, after), (before, _) in pairwise(gene.parts):
        start, end = after + gene.record.offset, before + gene.record.offset
        if start < span[1] and end > span[0]:
            yield [(start, level), ((start + end) / 2, level + 0.3), (end, level)]


def _write_number(
    axes: Axes,
    gene: Gene,
    text: str,
    pieces: list[tuple[Span, float]],
    span: Span,
    scale: ScalarMappable,
) -> None:
    """Write it in the gene's widest piece or, failing that, across its introns, if it fits."""
    left, right = span
    places = [
        (min(end, right) - max(start, left), max(start, left), confidence)
        for (start, end), confidence in pieces
    ]
    width, start, confidence = max(places, default=(0, 0, 0))
    needed = (right - left) * (len(text) + 1) / DIGITS_ACROSS
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 7}
    if width > needed:
        colour = "white" if confidence > sum(scale.get_clim()) / 2 else "black"
        axes.text(start + width / 2, gene.strand / 2, text, color=colour, **style)
    elif len(gene.parts) > 1:
        start = max(gene.start + gene.record.offset, left)
        end = min(gene.end + gene.record.offset, right)
        if end - start > needed:
            backing = {"facecolor": "white", "linewidth": 0, "alpha": 0.85, "pad": 0.5}
            axes.text((start + end) / 2, gene.strand / 2 - 0.24, text, bbox=backing, **style)
