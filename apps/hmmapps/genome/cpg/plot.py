"""Plot one record's GC content, CpG density, posterior and islands."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from hmmapps import Source, warn
from hmmapps.genome.cpg.data.islands import Calls
from hmmapps.genome.cpg.data.track import PosteriorTrack
from hmmapps.genome.cpg.formats.labels import read_islands
from hmmapps.genome.formats.records import Record

MAX_BINS = 1_500
MIN_BIN_WIDTH = 100
CALLED, KNOWN, CURVE = "#d95f02", "#1b7f9e", "#444444"


def draw_islands(figure: Figure, calls: Calls, known: Source | None) -> None:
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
    panels = figure.subplots(4, sharex=True, height_ratios=[3, 3, 2, 1.2])
    gc_axes, cpg_axes, posterior_axes, track_axes = panels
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
    track_axes.set_xlabel(f"Position (curves in bins of about {width:,} bases)")
    gc_axes.set_title(f"CpG islands in {name}: {len(called):,} called", loc="left")


def _draw_posterior(axes: Axes, track: PosteriorTrack, first: int, record: Record) -> None:
    """Draw each bin's maximum, so that no island is lost. `first` is the record's offset."""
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
