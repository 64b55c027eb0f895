"""Split a region into domains by clustering those of sampled paths, as HMMER3 does."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.model.scoring import MULTIHIT_PROBABILITY
from hmmcore import Profile, Spans, inlined, kernel
from hmmcore.arrays import Array, Floats, Ints

_N_PATHS = 200
_SEED = 1265258399  # where HMMER's default seed, 42, starts its generator
_MIN_OVERLAP, _MAX_DIAGONAL_SHIFT = 0.8, 4  # of two sampled domains that are the same one
_MIN_POSTERIOR = 0.25  # of a domain
_MIN_ENDPOINT_POSTERIOR = 0.02  # of an envelope's first or last residue, given the domain
# The columns of a table of sampled domains. Ranges include both ends.
_PATH, _FIRST, _LAST, _FIRST_COLUMN, _LAST_COLUMN = range(5)


class Ensemble(NamedTuple):
    """A region's envelopes, as starts and ends within it, and each residue's null2 log odds."""

    envelopes: list[tuple[int, int]]
    null2: Floats


def split_region(profile: Profile, odds: Floats, region: Spans, loop: float) -> Ensemble:
    """`odds` is (columns, symbols): what a residue in each column adds to null2's composition."""
    states, opens = profile.sample_paths(region, loop, MULTIHIT_PROBABILITY, _N_PATHS, _SEED)
    domains, ratios = np.empty((np.count_nonzero(opens), 5), np.int64), np.zeros(states.shape[1])
    symbols = region.symbols[region.begins[0] : region.ends[0]]
    _collect_domains(states, opens, symbols, odds, np.empty(odds.shape[1]), domains, ratios)
    domains = domains[domains[:, _FIRST].argsort(kind="stable")]
    _link_domains(domains, roots := np.arange(len(domains)))
    found = []
    for root in np.flatnonzero(np.bincount(roots) >= _MIN_POSTERIOR * _N_PATHS):
        members = domains[roots == root]
        n_paths = len(set(members[:, _PATH].tolist()))
        if n_paths >= _MIN_POSTERIOR * _N_PATHS:
            first = _find_endpoints(members[:, _FIRST], n_paths)[0]
            last = _find_endpoints(members[:, _LAST], n_paths)[-1]
            if first <= last:
                found.append((first, last + 1, n_paths))
    return Ensemble(_drop_dominated(sorted(found)), np.log(ratios / _N_PATHS))


def _find_endpoints(positions: Ints, n_paths: int) -> list[int]:
    """Return the positions that enough paths chose or, failing that, the commonest."""
    counts = np.bincount(positions)
    needed = min(_MIN_ENDPOINT_POSTERIOR * n_paths, counts.max())
    return [int(position) for position in np.flatnonzero(counts >= needed)]


def _drop_dominated(clusters: list[tuple[int, int, int]]) -> list[tuple[int, int]]:
    """Of two clusters that cover much the same residues, keep the more probable."""
    dominated = set()
    for a, (start, end, support) in enumerate(clusters):
        for b, (later_start, later_end, later_support) in enumerate(clusters[a + 1 :], a + 1):
            shorter = min(end - start, later_end - later_start)
            if later_start >= end:
                break
            if min(end, later_end) - later_start >= _MIN_OVERLAP * shorter:
                dominated.add(b if support > later_support else a)
    return [(start, end) for a, (start, end, _) in enumerate(clusters) if a not in dominated]


@kernel
def _collect_domains(
    states: Array,
    opens: Array,
    symbols: Array,
    odds: Floats,
    sums: Floats,
    domains: Ints,
    ratios: Floats,
) -> None:
    """List the paths' domains, and add each residue's odds under each path's null2 to `ratios`.

    A domain's null2 is the mean of its columns. As in HMMER, an insertion counts for its column,
    and the domain's first residue is left to the null model.
    """
    n, length = 0, len(ratios)
    for path in range(len(states)):
        first = 0
        while first < length:
            end = first + 1
            if not opens[path, first]:
                ratios[first] += 1
                first = end
                continue
            while end < length and states[path, end] >= 0 and not opens[path, end]:
                end += 1
            for symbol in range(len(sums)):
                sums[symbol] = 0
            for step in range(first, end):
                column = np.uint64(states[path, step] >> 1)
                for symbol in range(len(sums)):
                    sums[symbol] += odds[column, symbol]
            scale = 1 / (end - first)
            ratios[first] += 1
            for step in range(first + 1, end):
                ratios[step] += sums[symbols[step]] * scale
            domains[n, _PATH], domains[n, _FIRST], domains[n, _LAST] = path, first, end - 1
            domains[n, _FIRST_COLUMN] = states[path, first] >> 1
            domains[n, _LAST_COLUMN] = states[path, end - 1] >> 1
            n, first = n + 1, end


@inlined
def _do_overlap(domains: Ints, a: int, b: int, first: int, last: int, extra: int) -> bool:
    shared = min(domains[a, last], domains[b, last]) - max(domains[a, first], domains[b, first])
    shorter = min(domains[a, last] - domains[a, first], domains[b, last] - domains[b, first]) + 1
    return bool(shared + extra >= _MIN_OVERLAP * shorter)


@inlined
def _share_diagonal(domains: Ints, a: int, b: int, residue: int, column: int) -> bool:
    shift = domains[a, residue] - domains[a, column] - domains[b, residue] + domains[b, column]
    return bool(abs(shift) <= _MAX_DIAGONAL_SHIFT)


@inlined
def _find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _link_domains(domains: Ints, parents: Ints) -> None:
    """Cluster by single linkage, and leave each domain's root in `parents`. Starts must ascend."""
    for a in range(len(domains)):
        for b in range(a + 1, len(domains)):
            if domains[b, _FIRST] > domains[a, _LAST]:
                break
            if (
                parents[a] != parents[b]
                and _do_overlap(domains, a, b, _FIRST, _LAST, 1)
                and _do_overlap(domains, a, b, _FIRST_COLUMN, _LAST_COLUMN, 0)  # 0, as in HMMER
                and (
                    _share_diagonal(domains, a, b, _FIRST, _FIRST_COLUMN)
                    or _share_diagonal(domains, a, b, _LAST, _LAST_COLUMN)
                )
            ):
                root = _find_root(parents, a)
                parents[_find_root(parents, b)] = root
                parents[a] = parents[b] = root
    for a in range(len(domains)):
        parents[a] = _find_root(parents, a)
