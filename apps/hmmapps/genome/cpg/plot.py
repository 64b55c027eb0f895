"""Plot one record's GC content, CpG density, posterior and islands, and genes beside them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from hmmapps import Source, warn
from hmmapps.genome.cpg.data.islands import Calls
from hmmapps.genome.cpg.data.track import PosteriorTrack
from hmmapps.genome.cpg.formats.genes import Transcript, read_transcripts
from hmmapps.genome.cpg.formats.labels import read_islands
from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.formats.records import Record

MAX_BINS = 1_500
MIN_BIN_WIDTH = 100
CALLED, KNOWN, CURVE, GENE = "#d95f02", "#1b7f9e", "#444444", "#3b3b8f"
LETTERS_ACROSS = 170  # of a gene's name
MAX_NAME_LENGTH = 20


def draw_islands(figure: Figure, calls: Calls, known: Source | None, genes: Source | None) -> None:
    """Draw the batch's first record that has an island, or else its first."""
    name = calls.islands[0].sequence if calls.islands else calls.batch.records[0].name
    record = next(record for record in calls.batch.records if record.name == name)
    called = [(island.start, island.end) for island in calls.islands if island.sequence == name]
    tracks = {"called": (called, CALLED)}
    if known is not None:
        rows = read_islands(known).get(name, ())
        if not len(rows):
            warn(f"{known.name}: it has no island on {name!r}, the record drawn")
        tracks["known"] = ([(start, end) for start, end in rows], KNOWN)

    size = len(record.letters)
    width = max(size // MAX_BINS, MIN_BIN_WIDTH)
    edges = np.linspace(0, size, max(size // width, 1) + 1).astype(int)
    fractions = np.array([_measure_bin(record, *edges[i : i + 2]) for i in range(len(edges) - 1)])
    heights = [3, 3, 2, 1.2] + [2.6] * (genes is not None)
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    gc_axes, cpg_axes, posterior_axes, track_axes = panels[:4]
    if genes is not None:
        figure.set_figheight(6.2)
        if not (transcripts := read_transcripts(genes, name)):
            warn(f"{genes.name}: it has no gene on {name!r}, the record drawn")
        _draw_genes(panels[-1], transcripts, record.offset, record.offset + max(size, 1))
        bars = [(start, end - start) for start, end in called]
        panels[-1].broken_barh(bars, (-1.2, 2.4), color=CALLED, alpha=0.25, lw=0.6, zorder=0)
    for axes, percent, label in zip(
        (gc_axes, cpg_axes), 100 * fractions.T, ("G + C (%)", "CpGs in 100 bases"), strict=True
    ):
        axes.stairs(percent, edges + record.offset, baseline=None, color=CURVE, linewidth=0.7)
        axes.set_ylabel(label)
    cpg_axes.set_ylim(bottom=0)
    if size:
        first = int(calls.batch.bounds[calls.batch.records.index(record)])
        _draw_posterior(posterior_axes, calls.track, first, record)
    posterior_axes.set(ylabel="Posterior", ylim=(0, 1.05))
    for row, (islands, colour) in enumerate(tracks.values()):
        bars = [(start, end - start) for start, end in islands]
        # The outline keeps an island visible when it is narrower than a pixel.
        track_axes.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0.8)
    track_axes.set_yticks(range(len(tracks)), list(tracks))
    track_axes.set_ylim(len(tracks) - 0.5, -0.5)
    track_axes.set_xlim(record.offset, record.offset + max(size, 1))
    track_axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    panels[-1].set_xlabel(f"Position (curves in bins of about {width:,} bases)")
    gc_axes.set_title(f"CpG islands in {name}: {len(called):,} called", loc="left")


def _draw_genes(axes: Axes, transcripts: list[Transcript], left: int, right: int) -> None:
    """Draw each strand's genes on one line, with the names that fit, longest gene first."""
    shown = [gene for gene in transcripts if gene.start < right and gene.end > left]
    letter = (right - left) / LETTERS_ACROSS
    for level, is_reverse in (0.35, False), (-0.35, True):
        genes = [gene for gene in shown if gene.is_reverse == is_reverse]
        spans = merge_intervals([(gene.start, gene.end) for gene in genes])
        axes.hlines([level] * len(spans), spans[:, 0], spans[:, 1], color=GENE, linewidth=0.8)
        exons = merge_intervals([exon for gene in genes for exon in gene.exons]).tolist()
        bars = [(start, end - start) for start, end in exons]
        axes.broken_barh(bars, (level - 0.22, 0.44), color=GENE, linewidth=0.4)
        taken: list[tuple[float, float]] = []
        for gene in sorted(genes, key=lambda gene: gene.start - gene.end):
            start, end, text = max(gene.start, left), min(gene.end, right), gene.name
            text = text if len(text) <= MAX_NAME_LENGTH else "…" + text[1 - MAX_NAME_LENGTH :]
            reach = (len(text) + 2) * letter / 2
            middle = min(max((start + end) / 2, left + reach), right - reach)
            is_free = all(abs(middle - other) > reach + its_reach for other, its_reach in taken)
            if is_free and end - start > letter:  # or the name could be that of a neighbour
                taken.append((middle, reach))
                axes.text(middle, 2.4 * level, text, ha="center", va="center", size=7)
    axes.set_yticks([0.35, -0.35], ["forward", "reverse"])
    axes.set(ylim=(-1.2, 1.2), ylabel="Genes")


def _draw_posterior(axes: Axes, track: PosteriorTrack, first: int, record: Record) -> None:
    """Draw each bin's maximum, to lose no island. The record starts at `first` in `track`."""
    size = len(record.letters)
    bins = np.linspace(0, size, min(size, MAX_BINS) + 1).astype(int)
    lefts = track.edges.searchsorted(first + bins[:-1], side="right") - 1
    rights = track.edges.searchsorted(first + bins[1:], side="left")
    peaks = [track.percents[a:b].max() / 100 for a, b in zip(lefts, rights, strict=True)]
    axes.stairs(peaks, bins + record.offset, fill=True, color=CALLED, linewidth=0.6)


def _measure_bin(record: Record, start: int, end: int) -> tuple[float, float]:
    """Return the GC content and CpG density of the known bases, or NaN if most are N."""
    letters = np.frombuffer(record.letters, np.uint8)[start : end + 1]
    known = end - start - np.count_nonzero(letters[: end - start] == ord("N"))
    if 2 * known <= end - start:
        return np.nan, np.nan
    is_c, is_g = letters == ord("C"), letters == ord("G")
    gc = np.count_nonzero((is_c | is_g)[: end - start])
    return float(gc / known), float(np.count_nonzero(is_c[:-1] & is_g[1:]) / known)
