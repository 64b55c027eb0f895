"""Second-order forward-backward and Viterbi over a few candidate labels a step, in logarithms.

A state is a pair (b, c): a candidate c of this step and a candidate b of the step before. Step t
has the candidates from `offsets[t]`, and its pairs start at `pair_offsets[t]`, ordered by b and
then by c. A boundary label, the last of `rows`, stands twice before a sequence and once after it.
In the formulas, A(a, b, c) = `table[rows[a, b], c]` for the labels of three candidates.
"""

import math

from hmmcore.arrays import Array, Floats, Ints, Pointers
from hmmcore.kernels.jit import inlined, kernel, unsigned

Layout = tuple[Ints, Ints, Ints, Pointers]
"""Sequence bounds (sequences + 1,), `offsets` and `pair_offsets` (steps + 1,), and the labels."""

TransitionScores = tuple[Pointers, Array]
"""`rows` and `table`: label `c` after `a` and `b` scores `table[rows[a, b], c]`."""


@kernel
def lay_out(lengths: Ints, counts: Ints, layout: Layout) -> None:
    """Fill in the layout from `lengths` (sequences,) and the candidate `counts` (steps,).

    bounds = cumsum(lengths),  offsets = cumsum(counts)
    pair_offsets = cumsum(counts[t - 1] * counts[t]),  with a count of 1 before each sequence
    """
    bounds, offsets, pair_offsets, _ = layout
    bounds[0] = offsets[0] = pair_offsets[0] = 0
    for sequence in range(len(lengths)):
        bounds[sequence + 1], before = bounds[sequence] + lengths[sequence], 1
        for step in range(bounds[sequence], bounds[sequence + 1]):
            offsets[step + 1] = offsets[step] + counts[step]
            pair_offsets[step + 1] = pair_offsets[step] + before * counts[step]
            before = counts[step]


@inlined
def _candidate_range(offsets: Ints, step: int, begin: int) -> tuple[int, int]:
    """Return a step's first candidate and their number, which are (-1, 1) for the boundary."""
    if step < begin:
        return -1, 1
    return offsets[unsigned(step)], offsets[unsigned(step + 1)] - offsets[unsigned(step)]


@inlined
def _context_row(rows: Pointers, labels: Pointers, first: int, second: int) -> int:
    a = labels[unsigned(first)] if first >= 0 else len(rows) - 1
    b = labels[unsigned(second)] if second >= 0 else len(rows) - 1
    return int(rows[unsigned(a), unsigned(b)])


@inlined
def _score_end(
    layout: Layout, transitions: TransitionScores, forward: Floats, begin: int, last: int, pair: int
) -> float:
    """alpha_T(b, c) + A(b, c, boundary), for a pair of a sequence's last step."""
    _, offsets, pair_offsets, labels = layout
    rows, table = transitions
    earlier, _ = _candidate_range(offsets, last - 1, begin)
    later, count = _candidate_range(offsets, last, begin)
    row = _context_row(rows, labels, earlier + pair // count, later + pair % count)
    return float(forward[pair_offsets[last] + pair] + table[row, len(rows) - 1])


@kernel
def sweep_pairs(
    summing: bool,
    layout: Layout,
    transitions: TransitionScores,
    scores: Floats,
    pair_scores: Floats,
    beam: float,
    forward: Floats,
    totals: Floats,
) -> float:
    """Run the forward recursion or, unless `summing`, Viterbi's, which has max for logsumexp.

        alpha_t(b, c) = scores[c] + pair_scores[b, c] + logsumexp_a (alpha_t-1(a, b) + A(a, b, c))
        totals[s] = logsumexp_b,c (alpha_T(b, c) + A(b, c, boundary))

    `scores` is (candidates,), `forward` is alpha as (pairs,), `pair_scores` is (pairs,) or empty,
    and `totals` is (sequences,). A pair more than `beam` below its step's best is dropped. Returns
    the sum of the totals.
    """
    bounds, offsets, pair_offsets, labels = layout
    rows, table = transitions
    total = 0.0
    for sequence in range(len(totals)):
        begin, end = bounds[sequence], bounds[sequence + 1]
        totals[sequence] = 0.0
        oldest, n_oldest, middle, n_middle, previous = -1, 1, -1, 1, -1
        for step in range(begin, end):
            newest, n_newest = _candidate_range(offsets, step, begin)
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
                                unsigned(_context_row(rows, labels, oldest + a, middle + b)), label
                            ]
                            if summing:
                                best, mass = _add_log_term(best, mass, path)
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
                best, mass = _add_log_term(
                    best, mass, _score_end(layout, transitions, forward, begin, end - 1, last)
                )
            totals[sequence] = best + math.log(mass) if summing else best
            total += totals[sequence]
    return total


@inlined
def _add_log_term(peak: float, mass: float, score: float) -> tuple[float, float]:
    """Add `exp(score)` to a sum that is kept as `mass * exp(peak)`."""
    if peak == -math.inf:
        return score, 1.0
    if score > peak:
        return score, mass * math.exp(peak - score) + 1.0
    return peak, mass + math.exp(score - peak)


@kernel
def trace_pairs(
    layout: Layout, transitions: TransitionScores, forward: Floats, path: Pointers
) -> None:
    """Fill `path` (steps,) with the labels of the Viterbi path, from delta in `forward` (pairs,).

    the candidate before (b, c) = argmax_a (delta_t-1(a, b) + A(a, b, c))
    """
    bounds, offsets, pair_offsets, labels = layout
    rows, table = transitions
    for sequence in range(len(bounds) - 1):
        begin, end = bounds[sequence], bounds[sequence + 1]
        if end == begin:
            continue
        best, last = -math.inf, 0
        for pair in range(pair_offsets[end] - pair_offsets[end - 1]):
            score = _score_end(layout, transitions, forward, begin, end - 1, pair)
            if score > best:
                best, last = score, pair
        b, c = divmod(last, offsets[end] - offsets[end - 1])
        for step in range(end - 1, begin - 1, -1):
            path[step] = labels[offsets[step] + c]
            oldest, n_oldest = _candidate_range(offsets, step - 2, begin)
            middle, n_middle = _candidate_range(offsets, step - 1, begin)
            best, origin = -math.inf, 0
            for a in range(n_oldest if n_oldest > 1 else 0):
                score = forward[pair_offsets[step - 1] + a * n_middle + b]
                score += table[_context_row(rows, labels, oldest + a, middle + b), path[step]]
                if score > best:
                    best, origin = score, a
            b, c = origin, b


@kernel
def smooth_pairs(
    layout: Layout,
    transitions: TransitionScores,
    forward: Floats,
    totals: Floats,
    candidates: Floats,
    pairs: Floats,
    cells: Ints,
    counts: Floats,
    buffer: Floats,
) -> int:
    """Compute posteriors from alpha in `forward` (pairs,), going backwards with no need of beta.

        gamma_T(b, c) = exp(alpha_T(b, c) + A(b, c, boundary) - totals[s])
        xi_t(a, b, c) = gamma_t(b, c) * softmax_a (alpha_t-1(a, b) + A(a, b, c))
        gamma_t-1(a, b) = sum_c xi_t(a, b, c)

    `pairs` (pairs,) gets gamma and `candidates` (candidates,) its sums over b; both start at zero.
    Unless they are empty, `counts` lists each xi and `cells` its flat index in the table. `buffer`
    holds one step's candidates. Returns the number listed.
    """
    bounds, offsets, pair_offsets, labels = layout
    rows, table = transitions
    listed, width = 0, table.shape[1]
    for sequence in range(len(totals)):
        begin, end = bounds[sequence], bounds[sequence + 1]
        for step in range(end - 1, begin - 1, -1):
            oldest, n_oldest = _candidate_range(offsets, step - 2, begin)
            middle, n_middle = _candidate_range(offsets, step - 1, begin)
            newest, n_newest = _candidate_range(offsets, step, begin)
            here, previous = pair_offsets[unsigned(step)], pair_offsets[unsigned(max(step - 1, 0))]
            for b in range(n_middle):
                for c in range(n_newest):
                    pair, label = unsigned(here + b * n_newest + c), labels[unsigned(newest + c)]
                    if step == end - 1:
                        end_score = _score_end(
                            layout, transitions, forward, begin, step, b * n_newest + c
                        )
                        pairs[pair] = math.exp(end_score - totals[sequence])
                        if len(cells):
                            row = _context_row(rows, labels, middle + b, newest + c)
                            cells[listed], counts[listed] = row * width + width - 1, pairs[pair]
                            listed += 1
                    posterior = pairs[pair]
                    if not posterior > 0:
                        continue
                    candidates[unsigned(newest + c)] += posterior
                    buffer[0] = mass = 1.0
                    if n_oldest > 1:
                        peak, mass = -math.inf, 0.0
                        for a in range(n_oldest):
                            row = _context_row(rows, labels, oldest + a, middle + b)
                            transition = table[unsigned(row), unsigned(label)]
                            buffer[a] = forward[unsigned(previous + a * n_middle + b)] + transition
                            peak = max(peak, buffer[a])
                        for a in range(n_oldest):
                            buffer[a] = math.exp(buffer[a] - peak) if buffer[a] > -math.inf else 0.0
                            mass += buffer[a]
                    for a in range(n_oldest):
                        xi = posterior * buffer[a] / mass
                        if step > begin:
                            pairs[unsigned(previous + a * n_middle + b)] += xi
                        if len(cells):
                            cell = (
                                _context_row(rows, labels, oldest + a, middle + b) * width + label
                            )
                            cells[unsigned(listed)], counts[unsigned(listed)] = cell, xi
                            listed += 1
    return listed
