"""Posterior probabilities of states (gamma) and transitions (xi), from the messages of sweeps.

`forward` and `backward` are messages (rows + 2, stride, LANES), `emission_probs` is
(rows, stride, LANES), and `normalisers` and `step_weights` are (rows, LANES); see `SweepTask`.
The formulas are those of `SCALED` arithmetic, and `LOG` computes the same in logarithms.
"""

import math

from hmmcore.arrays import Bytes, Floats
from hmmcore.kernels.elementary import LOG_NEGLIGIBLE, exp
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.simd import (
    BUNDLE,
    LANES,
    Vector,
    add_lane_sums,
    fma,
    load,
    load_apart,
    load_bundle,
    maximum,
    splat,
    store,
    sum_lanes,
    where,
    zeros,
)
from hmmcore.kernels.sweep.arithmetic import LOWEST, SCALED, Edges, normalise_logs
from hmmcore.kernels.sweep.layout import row_stride
from hmmcore.kernels.sweep.underflow import MAX_LOSS, SAFETY_FACTOR

_CACHED_ROWS = 48  # So many rows of a bundle stay in the first-level cache.


@kernel
def filter_states(
    arithmetic: int,
    forward: Floats,
    emission_probs: Floats,
    normalisers: Floats,
    filtered: Floats,
    scratch: Floats,
) -> None:
    """Fill `filtered` (n, places) with the probabilities given the steps so far.

    P(q_t = j | x_1 .. x_t) = alpha_t(j) = forward[t, j] b_j(t) / c_t
    """
    n, rows = filtered.shape[0], filtered.shape[1] // LANES
    for row in range(rows):
        total = load(normalisers, row)
        for state in range(n):
            predicted = load(forward, (row + 1) * row_stride(n) + state)
            emitted = load(emission_probs, row * row_stride(n) + state)
            if arithmetic == SCALED:
                store(filtered, state * rows + row, predicted * emitted / total)
            else:
                store(scratch, state, predicted + emitted)
        if arithmetic != SCALED:
            normalise_logs(scratch, n)
            for state in range(n):
                store(filtered, state * rows + row, exp(load(scratch, state)))


@kernel
def smooth_states(
    arithmetic: int,
    n: int,
    forward: Floats,
    backward: Floats,
    emission_probs: Floats,
    normalisers: Floats,
    cuts: Bytes,
    step_weights: Floats,
    smoothed: Floats,
    scratch: Floats,
) -> bool:
    """Fill `smoothed` (states, places) with gamma times each step's weight.

        gamma_t(j) = alpha_t(j) beta_t(j) / Z_t,  where Z_t = sum_i alpha_t(i) beta_t(i)

    Each row of `smoothed` sums an equal number of the `n` expanded states, which share their
    emission probabilities. The messages are overwritten with the two factors of xi:

        forward[t, i] = alpha_t(i), times the step's weight if `SCALED`; zero at a sequence's end
        backward[t, j] = b_j(t) beta_t(j) / (c_t Z_t)

    Returns False if underflow could change a `SCALED` result.
    """
    copies, rows, stride = n // len(smoothed), smoothed.shape[1] // LANES, row_stride(n)
    for row in range(rows):
        here = (row + 1) * stride
        weight, ends_sequence = load(step_weights, row), cuts[row + 1]
        if arithmetic == SCALED:
            scale, mass = 1.0 / load(normalisers, row), splat(0.0)
            for slot in range(here, here + n):
                emitted = load(emission_probs, slot - stride) * scale
                mass = mass + load(forward, slot) * emitted * load(backward, slot)
            error = (load(forward, here + n) + MAX_LOSS) * scale + load(backward, here + n)
            if mass < error * SAFETY_FACTOR:
                return False
            inverse, outgoing_weight = 1.0 / mass, where(ends_sequence, 0.0, weight)
            # One loop, since an inner one over the copies would cost more than the arithmetic.
            posterior, last_copy, target = splat(0.0), here + copies - 1, row
            for slot in range(here, here + n):
                emitted, beta = load(emission_probs, slot - stride) * scale, load(backward, slot)
                alpha = load(forward, slot) * emitted
                store(forward, slot, alpha * outgoing_weight)
                store(backward, slot, emitted * (beta * inverse))
                posterior = fma(alpha, beta, posterior)
                if slot == last_copy:
                    store(smoothed, target, posterior * inverse * weight)
                    posterior, last_copy, target = splat(0.0), slot + copies, target + rows
        else:
            total = maximum(load(normalisers, row), LOWEST)
            for state in range(n):
                emitted = load(emission_probs, here - stride + state) - total
                filtered = load(forward, here + state) + emitted
                store(scratch, state, filtered + load(backward, here + state))
                store(forward, here + state, where(ends_sequence, -math.inf, filtered))
                store(backward, here + state, emitted + load(backward, here + state))
            mass = maximum(normalise_logs(scratch, n), LOWEST)
            for state in range(len(smoothed)):
                posterior = splat(0.0)
                for expanded in range(state * copies, (state + 1) * copies):
                    posterior = posterior + exp(load(scratch, expanded))
                    store(backward, here + expanded, load(backward, here + expanded) - mass)
                store(smoothed, state * rows + row, posterior * weight)
    # The step after a lane's last is the next lane's first.
    for state in range(n):
        for lane in range(LANES):
            following = backward[(stride + state) * LANES + (lane + 1) % LANES]
            backward[((rows + 1) * stride + state) * LANES + lane] = following
    return True


@inlined
def _count_bundle(
    zero: Vector,
    forward: Floats,
    backward: Floats,
    n: int,
    target: int,
    first_row: int,
    end: int,
    counts: Floats,
) -> None:
    """counts[i, j] += sum_t forward[t, i] backward[t + 1, j], for all i and a bundle of j."""
    stride = row_stride(n)
    for source in range(n):
        total = zero
        for row in range(first_row + 1, end + 1):
            arrivals = load_bundle(zero, backward, (row + 1) * stride + target)
            total = fma(load(forward, row * stride + source), arrivals, total)
        add_lane_sums(counts, source * n + target, total)


@kernel
def count_transitions(
    arithmetic: int,
    edges: Edges,
    forward: Floats,
    backward: Floats,
    step_weights: Floats,
    rows: int,
    counts: Floats,
) -> None:
    """Fill `counts` (edges,) with the expected transition counts, after `smooth_states`.

        counts[i -> j] = sum_t xi_t(i, j),  where xi_t(i, j) = forward[t, i] a_ij backward[t + 1, j]

    Each step counts with its weight. `edges` are grouped by source.
    """
    offsets, targets, weights = edges
    n = len(offsets) - 1
    stride = row_stride(n)
    for edge in range(len(counts)):
        counts[edge] = 0.0
    for first_row in range(0, rows, _CACHED_ROWS):
        end = min(first_row + _CACHED_ROWS, rows)
        done = 0
        if arithmetic == SCALED and len(weights) == n * n:
            while done + BUNDLE <= n:
                _count_bundle(zeros(BUNDLE), forward, backward, n, done, first_row, end, counts)
                done += BUNDLE
            if BUNDLE > 4 and done + 4 <= n:
                _count_bundle(zeros(4), forward, backward, n, done, first_row, end, counts)
                done += 4
        for source in range(n):
            for edge in range(offsets[source] + done, offsets[source + 1]):
                total, target, weight = splat(0.0), targets[edge], weights[edge]
                # Several rows at a time, since in one sum each term would wait for the last.
                sums = zeros(4)
                rest = end - (end - first_row) % 4 if arithmetic == SCALED else first_row
                for row in range(first_row + 1, rest + 1, 4):
                    departures = load_apart(sums, forward, row * stride + source, stride)
                    arrivals = load_apart(sums, backward, (row + 1) * stride + target, stride)
                    sums = fma(departures, arrivals, sums)
                for row in range(rest + 1, end + 1):
                    leaving = load(forward, row * stride + source)
                    arriving = load(backward, (row + 1) * stride + target)
                    if arithmetic == SCALED:
                        total = fma(leaving, arriving, total)
                    elif leaving + arriving + weight > LOG_NEGLIGIBLE:
                        posterior = exp(leaving + arriving + weight)
                        total = fma(posterior, load(step_weights, row - 1), total)
                counts[edge] += sum_lanes(sums) + sum_lanes(total)
    if arithmetic == SCALED:
        for edge in range(len(counts)):
            counts[edge] *= weights[edge]


@kernel
def count_transitions_by_step(
    arithmetic: int,
    edges: Edges,
    forward: Floats,
    backward: Floats,
    step_weights: Floats,
    counts: Floats,
) -> None:
    """Fill `counts` (edges, places) with the weighted xi of each step, after `smooth_states`.

        xi_t(i, j) = forward[t, i] a_ij(t) backward[t + 1, j]

    `edges` are grouped by source, with weights (rows, edges, LANES).
    """
    offsets, targets, weights = edges
    n, rows = len(offsets) - 1, len(weights)
    for source in range(n):
        for edge in range(offsets[source], offsets[source + 1]):
            for row in range(rows):
                leaving = load(forward, (row + 1) * row_stride(n) + source)
                weight = load(weights[row], edge)
                arriving = load(backward, (row + 2) * row_stride(n) + targets[edge])
                if arithmetic == SCALED:
                    store(counts, edge * rows + row, leaving * weight * arriving)
                else:
                    posterior = exp(leaving + weight + arriving)
                    store(counts, edge * rows + row, posterior * load(step_weights, row))


@kernel
def count_starts(smoothed: Floats, cuts: Bytes, counts: Floats) -> None:
    """Add the expected start counts: counts[j] += gamma_t(j) for each t that starts a sequence.

    `smoothed` is gamma as (n, places), `cuts` is (rows + 1,) and `counts` is (n,).
    """
    n, rows = smoothed.shape[0], smoothed.shape[1] // LANES
    for row in range(rows):
        if cuts[row]:
            for state in range(n):
                starting = where(cuts[row], load(smoothed, state * rows + row), 0.0)
                add_lane_sums(counts, state, starting)
