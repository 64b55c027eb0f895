"""Score rows of record, start, end and strand. Genes match if they share a strand and a 3' end."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hmmapps import Metrics, calibration, precision_recall_f1, ratio
from hmmapps.genome.genes.finder.corpus import Specimen
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import GeneCalls

SCORES = "precision", "recall", "f1", "exact_starts"
LENGTHS = {"under 150": 0, "150-299": 150, "300-599": 300, "600 or more": 600}


class Matches(NamedTuple):
    """Calls against known genes. Known genes that share a 3' end count as one.

    Attributes:
        known_lengths: In bases, shape (known,).
        is_found: Whether a call matches the known gene, shape (known,).
        called_lengths: In bases, shape (calls,).
        is_right: Whether the call matches a known gene, shape (calls,).
        is_exact: Whether it also has that gene's 5' end, shape (calls,).
    """

    known_lengths: Array
    is_found: Array
    called_lengths: Array
    is_right: Array
    is_exact: Array


def match_genes(specimen: Specimen, calls: Array) -> Matches:
    sizes = np.array([len(record.letters) for record in specimen.records])
    known_stops, known_lengths = _locate_stops(specimen.genes, sizes)
    stops, lengths = _locate_stops(calls, sizes)
    known = set(zip(known_stops.tolist(), known_lengths.tolist(), strict=True))
    is_exact = [call in known for call in zip(stops.tolist(), lengths.tolist(), strict=True)]
    known_stops, firsts = np.unique(known_stops, return_index=True)
    is_first = np.zeros(len(stops), bool)  # a second call of one gene is wrong
    is_first[np.unique(stops, return_index=True)[1]] = True
    return Matches(
        known_lengths[firsts],
        np.isin(known_stops, stops),
        lengths,
        is_first & np.isin(stops, known_stops),
        is_first & np.array(is_exact, bool),
    )


def _locate_stops(genes: Array, sizes: Array) -> tuple[Array, Array]:
    """Return one number for each gene's record, strand and 3' end, and the gene's length."""
    records, starts, ends, strands = genes.astype(np.int64).T
    stops = np.where(strands > 0, ends - 1, starts) % sizes[records]
    return (records << 32 | stops) << 1 | (strands > 0), ends - starts


def join_matches(matches: Sequence[Matches]) -> Matches:
    return Matches(*map(np.concatenate, zip(*matches, strict=True)))


def score_matches(matches: Matches) -> Metrics:
    n_right = int(matches.is_right.sum())
    scores = precision_recall_f1(n_right, len(matches.is_right), len(matches.is_found))
    return {**scores, "exact_starts": ratio(int(matches.is_exact.sum()), n_right)}


def average_scores(scores: Sequence[Metrics]) -> Metrics:
    """Average over inputs. An input with no right call scores 0."""
    return {name: fmean(each[name] or 0 for each in scores) for name in SCORES}


def count_by_length(matches: Matches) -> Metrics:
    """Count errors by length: a known gene goes by its own length, and so does a call."""

    def count(lengths: Array) -> list[int]:
        return list(map(int, np.histogram(lengths, [*LENGTHS.values(), np.inf])[0]))

    columns = {
        "known": count(matches.known_lengths),
        "missed": count(matches.known_lengths[~matches.is_found]),
        "called": count(matches.called_lengths),
        "wrong": count(matches.called_lengths[~matches.is_right]),
    }
    return {name: {key: c[k] for key, c in columns.items()} for k, name in enumerate(LENGTHS)}


def calibrate_genes(calls: Sequence[GeneCalls], matches: Matches) -> Metrics:
    return calibration(np.concatenate([each.confidences for each in calls]), matches.is_right)


def calibrate_starts(calls: Sequence[GeneCalls], matches: Matches) -> Metrics:
    """Compare `start_confidence` with the exact starts of the matches that have a start codon."""
    kept = matches.is_right & ~np.concatenate([each.lacks_start for each in calls])
    confidences = np.concatenate([each.start_confidences for each in calls])
    return calibration(confidences[kept], matches.is_exact[kept])
