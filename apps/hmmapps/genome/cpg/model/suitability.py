"""Tell the records that are not depleted of CpGs, such as a phage, from a vertebrate's.

Two models of the number of CpGs are compared. Both are Poisson, with a mean in proportion to
Cs * Gs / length. The factor is 1 in undepleted DNA. In a vertebrate it is lower, and much lower
outside the islands that the HMM has decoded.
"""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, warn
from hmmapps.genome.cpg.data.islands import Calls, Verdict
from hmmapps.genome.cpg.model.island_model import IslandModel
from hmmapps.genome.cpg.model.steps.observations import measure_pieces
from hmmapps.genome.cpg.model.textbook import TextbookModel
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, count_overlaps

# The observed/expected CpG ratios of human DNA.
BACKGROUND_RATIO, ISLAND_RATIO = 0.22, 0.85
# An island is undepleted DNA too, so only its size tells it from a piece of a phage. Hardly any
# human island has more CpGs than this.
MAX_ISLAND_CPGS = 1_500
DECISIVE = np.log(1e6)  # a log-likelihood ratio
GENOME_BASES = 500_000  # about the smallest genome of a bacterium
N_NAMED = 3
ADVICE = "Train for the species with `hmm cpg train FILE -o my.hmmz` and add `-m my.hmmz`"


def judge_records(
    model: IslandModel | TextbookModel, batch: Batch, candidates: Intervals
) -> Verdict:
    """Decide which records are strays, given the DNA that the model decodes as island.

    Records that are too short to be judged alone are judged together.
    """
    cpgs, log_ratios = _compare_models(batch, candidates)
    is_short, is_stray = cpgs <= MAX_ISLAND_CPGS, np.zeros(len(cpgs), bool)
    for index in np.flatnonzero(~is_short & (log_ratios > 0)):
        is_stray[index] = model.misreads(Batch([batch.records[index]]))
    has_vertebrate = bool((log_ratios[~is_short] <= 0).any())
    log_ratio = float(log_ratios[~is_stray].sum())
    if cpgs[is_short].sum() > MAX_ISLAND_CPGS and log_ratios[is_short].sum() > 0:
        is_suspect = is_short & (cpgs > 0) & (log_ratios > -DECISIVE)
        if is_suspect.any() and model.misreads(Batch(list(compress(batch.records, is_suspect)))):
            is_stray |= is_suspect
    return Verdict(np.flatnonzero(is_stray), has_vertebrate, log_ratio)


def _compare_models(
    batch: Batch, candidates: Intervals
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each record's CpGs, and its log P(undepleted) - log P(vertebrate)."""
    edges = np.union1d(batch.bounds, candidates)
    c, g, cpgs, known = measure_pieces(batch, edges).T
    is_candidate = count_overlaps(np.column_stack([edges[:-1], edges[1:]]), candidates) > 0
    ratios = np.where(is_candidate & (cpgs <= MAX_ISLAND_CPGS), ISLAND_RATIO, BACKGROUND_RATIO)
    terms = -cpgs * np.log(ratios) - (1 - ratios) * c * g / known.clip(1)
    owners, n = batch.bounds.searchsorted(edges[:-1], side="right") - 1, len(batch.records)
    return np.bincount(owners, cpgs, n).astype(float), np.bincount(owners, terms, n).astype(float)


def report_strays(results: Iterable[Calls]) -> Iterator[Calls]:
    """Pass the results on. Then mention the strays, or refuse an input with no vertebrate DNA."""
    names: list[str] = []
    n_strays = n_records = stray_bases = 0
    has_vertebrate, log_ratio = False, 0.0
    for calls in results:
        strays = calls.verdict.strays
        names += [calls.batch.records[index].name for index in strays[: N_NAMED - len(names)]]
        n_strays += len(strays)
        stray_bases += int(np.diff(calls.batch.bounds)[strays].sum())
        n_records += len(calls.batch.records)
        has_vertebrate |= calls.verdict.has_vertebrate
        log_ratio += calls.verdict.log_ratio
        yield calls
        del calls  # it may be large, so free it before the next is computed
    if not n_strays:
        return
    listed = ", ".join(map(repr, names))
    if n_strays > len(names):
        listed += f" and {n_strays - len(names):,} more"
    # A short record that could be an island is taken for one beside a phage, but beside a whole
    # genome for its plasmid.
    limit = DECISIVE if stray_bases < GENOME_BASES else -DECISIVE
    if not has_vertebrate and (n_strays == n_records or log_ratio > limit):
        raise BadInputError(
            f"the model does not suit this DNA: CpGs are common throughout {listed}, "
            f"so islands do not stand out. {ADVICE}, or add --force"
        )
    warn(
        f"no islands are called in {listed}, where CpGs are common throughout, "
        "unlike in a vertebrate; --force calls them"
    )
