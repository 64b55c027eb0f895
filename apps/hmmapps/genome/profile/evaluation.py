"""Score a search against known members, and its E-values against shuffled sequences."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hmmapps import BadInputError, Metrics, Table, precision_recall_f1, scores_by_label, warn
from hmmapps.genome.profile.formats.known import Member, members_of
from hmmapps.genome.profile.formats.reading import Batch
from hmmapps.genome.profile.model.family import Family
from hmmapps.genome.profile.model.hits import Hit
from hmmapps.genome.profile.model.search.searching import (
    BELIEVED,
    REPORTED,
    Settings,
    search_targets,
)
from hmmapps.genome.profile.model.targets import Targets

LEVELS = 0.1, 1.0, REPORTED


def score_search(
    families: list[Family], batches: Iterable[Batch], labels: Any, settings: Settings
) -> Metrics:
    members = None if labels is None else members_of(labels, [f.name for f in families])
    targets = [Targets.of(families[0].alphabet, batch) for batch in batches]
    threshold = settings.max_evalue or BELIEVED / len(families)
    hits = search_targets(families, targets, replace(settings, max_evalue=threshold)).hits
    names = {name for batch in targets for name in batch.names}
    scores: Metrics = {"sequences": len(names), "max_evalue": f"{threshold:g}", "hits": len(hits)}
    if members is not None:
        scores |= _against(hits, _present(members, names), threshold)
    rng = np.random.default_rng(0)
    decoys = (batch.shuffled(rng) for batch in targets)
    by_chance = search_targets(families, decoys, Settings(max(LEVELS), None, settings.prefilter))
    evalues = [hit.evalue for hit in by_chance.hits]
    rows = (
        {
            "evalue": level,
            "expected": level * len(families),
            "observed": sum(e <= level for e in evalues),
        }
        for level in LEVELS
    )
    return scores | {"shuffled": Table(rows)}


def _present(members: list[Member], names: set[str]) -> list[Member]:
    absent = sorted({member.target for member in members} - names)
    present = [member for member in members if member.target in names]
    if not present:
        raise BadInputError(f"the input has none of the labels' sequences, such as {absent[0]!r}")
    if absent:
        warn(f"the input lacks {len(absent)} of the labels' sequences, such as {absent[0]!r}")
    return present


def _against(hits: list[Hit], members: list[Member], threshold: float) -> Metrics:
    """A listed sequence whose own E-value is above the threshold counts neither way."""
    wanted = {(family, target) for target, family, evalue in members if evalue <= threshold}
    doubtful = {(family, target) for target, family, _ in members} - wanted
    found = {(hit.family, hit.target) for hit in hits} - doubtful
    counts = [Counter(family for family, _ in pairs) for pairs in (found & wanted, found, wanted)]
    return {
        "members": len(wanted),
        **precision_recall_f1(len(found & wanted), len(found), len(wanted)),
        "families": Table(scores_by_label(counts[0], counts[1], counts[2], "family"), shown=20),
    }
