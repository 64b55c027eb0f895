"""The second-order recursion over a few candidate labels a step, in logarithms.

A state is a pair: a candidate of this step and one of the step before. Step `t` has the
candidates from `offsets[t]`, and its pairs start at `pair_offsets[t]`, ordered by the earlier
candidate first. Before a sequence stands a single boundary label, the last of `rows`.
"""

import math

from hmmcore.arrays import Array, Floats, Ints, Pointers
from hmmcore.kernels.jit import inlined, kernel, unsigned

Shape = tuple[Ints, Ints, Ints, Pointers]
"""The bounds of the sequences, `offsets`, `pair_offsets`, and each candidate's label."""

Moves = tuple[Pointers, Array]
"""`rows` and `table`: label `c` after `a` and `b` scores `table[rows[a, b], c]`."""


@kernel
def lay_out(lengths: Ints, counts: Ints, shape: Shape) -> None:
    """Fill in the bounds and both kinds of offsets."""
    bounds, offsets, pair_offsets, _ = shape
    bounds[0] = offsets[0] = pair_offsets[0] = 0
    for sequence in range(len(lengths)):
        bounds[sequence + 1], before = bounds[sequence] + lengths[sequence], 1
        for step in range(bounds[sequence], bounds[sequence + 1]):
            offsets[step + 1] = offsets[step] + counts[step]
            pair_offsets[step + 1] = pair_offsets[step] + before * counts[step]
            before = counts[step]


@inlined
def _candidates(offsets: Ints, step: int, begin: int) -> tuple[int, int]:
    """The first and how many; the first is -1 for the boundary."""
    if step < begin:
        return -1, 1
    return offsets[unsigned(step)], offsets[unsigned(step + 1)] - offsets[unsigned(step)]


@inlined
def _row(rows: Pointers, labels: Pointers, first: int, second: int) -> int:
    a = labels[unsigned(first)] if first >= 0 else len(rows) - 1
    b = labels[unsigned(second)] if second >= 0 else len(rows) - 1
    return int(rows[unsigned(a), unsigned(b)])


@inlined
def _ending(shape: Shape, moves: Moves, forward: Floats, begin: int, last: int, pair: int) -> float:
    """The score of ending the sequence on this pair of its last step."""
    _, offsets, pair_offsets, labels = shape
    rows, table = moves
    (earlier, _), (later, count) = (
        _candidates(offsets, last - 1, begin),
        _candidates(offsets, last, begin),
    )
    row = _row(rows, labels, earlier + pair // count, later + pair % count)
    return float(forward[pair_offsets[last] + pair] + table[row, len(rows) - 1])


@kernel
def sweep_pairs(
    summing: bool,
    shape: Shape,
    moves: Moves,
    scores: Floats,
    pair_scores: Floats,
    beam: float,
    forward: Floats,
    totals: Floats,
) -> float:
    """Score the paths into each pair, and each sequence's total: their sum, or else their best.

    A pair more than `beam` below its step's best is dropped. `pair_scores` may be empty.
    Returns the sum of the totals.
    """
    bounds, offsets, pair_offsets, labels = shape
    rows, table = moves
    total = 0.0
    for sequence in range(len(totals)):
        begin, end = bounds[sequence], bounds[sequence + 1]
        totals[sequence] = 0.0
        oldest, n_oldest, middle, n_middle, previous = -1, 1, -1, 1, -1
        for step in range(begin, end):
            newest, n_newest = _candidates(offsets, step, begin)
            here, peak = pair_offsets[unsigned(step)], -math.inf
            for b in range(n_middle):
                for c in range(n_newest):
                    label = unsigned(labels[unsigned(newest + c)])
                    best, mass = -math.inf, 0.0
                    for a in range(n_oldest if scores[unsigned(newest + c)] > -math.inf else 0):
                        path = (
                            forward[unsigned(previous + a * n_middle + b)] if previous >= 0 else 0.0
                        )
                        if path > -math.inf:
                            path += table[
                                unsigned(_row(rows, labels, oldest + a, middle + b)), label
                            ]
                            if summing:
                                best, mass = _log_added(best, mass, path)
                            else:
                                best = max(best, path)
                    pair = unsigned(here + b * n_newest + c)
                    best += scores[unsigned(newest + c)] + (math.log(mass) if mass > 1 else 0.0)
                    forward[pair] = best + pair_scores[pair] if len(pair_scores) else best
                    peak = max(peak, forward[pair])
            for pair in range(unsigned(here), unsigned(here + n_middle * n_newest)):
                forward[pair] = -math.inf if forward[pair] < peak - beam else forward[pair]
            oldest, n_oldest, middle, n_middle, previous = middle, n_middle, newest, n_newest, here
        if end > begin:
            best, mass = -math.inf, 0.0
            for last in range(n_oldest * n_middle):
                best, mass = _log_added(
                    best, mass, _ending(shape, moves, forward, begin, end - 1, last)
                )
            totals[sequence] = best + math.log(mass) if summing else best
            total += totals[sequence]
    return total


@inlined
def _log_added(peak: float, mass: float, score: float) -> tuple[float, float]:
    """Add `exp(score)` to a sum that is kept as `mass * exp(peak)`."""
    if peak == -math.inf:
        return score, 1.0
    if score > peak:
        return score, mass * math.exp(peak - score) + 1.0
    return peak, mass + math.exp(score - peak)


@kernel
def trace_pairs(shape: Shape, moves: Moves, forward: Floats, path: Pointers) -> None:
    """After a sweep for the best: the label that the best path takes at each step."""
    bounds, offsets, pair_offsets, labels = shape
    rows, table = moves
    for sequence in range(len(bounds) - 1):
        begin, end = bounds[sequence], bounds[sequence + 1]
        if end == begin:
            continue
        best, last = -math.inf, 0
        for pair in range(pair_offsets[end] - pair_offsets[end - 1]):
            score = _ending(shape, moves, forward, begin, end - 1, pair)
            if score > best:
                best, last = score, pair
        b, c = divmod(last, offsets[end] - offsets[end - 1])
        for step in range(end - 1, begin - 1, -1):
            path[step] = labels[offsets[step] + c]
            oldest, n_oldest = _candidates(offsets, step - 2, begin)
            middle, n_middle = _candidates(offsets, step - 1, begin)
            best, origin = -math.inf, 0
            for a in range(n_oldest if n_oldest > 1 else 0):
                score = forward[pair_offsets[step - 1] + a * n_middle + b]
                score += table[_row(rows, labels, oldest + a, middle + b), path[step]]
                if score > best:
                    best, origin = score, a
            b, c = origin, b


@kernel
def share_out(
    shape: Shape,
    moves: Moves,
    forward: Floats,
    totals: Floats,
    candidates: Floats,
    pairs: Floats,
    cells: Ints,
    counts: Floats,
    odds: Floats,
) -> int:
    """After a summing sweep: add up the posterior of each candidate and pair, from the end.

    If `cells` has room, each use of a cell of the table is listed in it, with its probability
    in `counts`. Returns how many were listed.
    """
    bounds, offsets, pair_offsets, labels = shape
    rows, table = moves
    listed, width = 0, table.shape[1]
    for sequence in range(len(totals)):
        begin, end = bounds[sequence], bounds[sequence + 1]
        for step in range(end - 1, begin - 1, -1):
            oldest, n_oldest = _candidates(offsets, step - 2, begin)
            middle, n_middle = _candidates(offsets, step - 1, begin)
            newest, n_newest = _candidates(offsets, step, begin)
            here, previous = pair_offsets[unsigned(step)], pair_offsets[unsigned(max(step - 1, 0))]
            for b in range(n_middle):
                for c in range(n_newest):
                    pair, label = unsigned(here + b * n_newest + c), labels[unsigned(newest + c)]
                    if step == end - 1:
                        ending = _ending(shape, moves, forward, begin, step, b * n_newest + c)
                        pairs[pair] = math.exp(ending - totals[sequence])
                        if len(cells):
                            row = _row(rows, labels, middle + b, newest + c)
                            cells[listed], counts[listed] = row * width + width - 1, pairs[pair]
                            listed += 1
                    chance = pairs[pair]
                    if not chance > 0:
                        continue
                    candidates[unsigned(newest + c)] += chance
                    odds[0] = mass = 1.0
                    if n_oldest > 1:
                        peak, mass = -math.inf, 0.0
                        for a in range(n_oldest):
                            row = _row(rows, labels, oldest + a, middle + b)
                            move = table[unsigned(row), unsigned(label)]
                            odds[a] = forward[unsigned(previous + a * n_middle + b)] + move
                            peak = max(peak, odds[a])
                        for a in range(n_oldest):
                            odds[a] = math.exp(odds[a] - peak) if odds[a] > -math.inf else 0.0
                            mass += odds[a]
                    for a in range(n_oldest):
                        share = chance * odds[a] / mass
                        if step > begin:
                            pairs[unsigned(previous + a * n_middle + b)] += share
                        if len(cells):
                            cell = _row(rows, labels, oldest + a, middle + b) * width + label
                            cells[unsigned(listed)], counts[unsigned(listed)] = cell, share
                            listed += 1
    return listed
