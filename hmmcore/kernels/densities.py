"""Log densities and sufficient statistics of the built-in emission families."""

import numpy as np

from hmmcore.arrays import Floats, Pointers
from hmmcore.kernels.jit import inlined, kernel, summing_kernel, unsigned
from hmmcore.kernels.simd import (
    BUNDLE,
    LANES,
    allocate_aligned,
    fma,
    load_bundle,
    registers,
    store,
    zeros,
)

_CHUNK = 512  # Steps worked on at a time, so that all their features stay in the first-level cache.
_SLOTS_OF_ROWS = (0,) * (_CHUNK // LANES // 2)


def allocate_scratch(n_features: int) -> Floats:
    """Allocate the buffer of `compute_distances`: a bundle of steps, and their deviations."""
    return allocate_aligned(2 * n_features * BUNDLE)


@inlined
def _copy(source: Floats, target: Floats) -> None:
    """Copy the first bundle of numbers, or as many as both have."""
    count = min(len(source), len(target))
    if count >= BUNDLE * LANES:
        store(target, 0, load_bundle(zeros(BUNDLE), source, 0))
    else:
        for step in range(count):
            target[step] = source[step]


@kernel
def compute_distances(
    x: Floats,
    means: Floats,
    whitening: Floats,
    factor: float,
    offsets: Floats,
    out: Floats,
    scratch: Floats,
) -> None:
    """Compute scaled squared Mahalanobis distances.

        out[j, t] = offsets[j] + factor * |whitening[j] @ (x[:, t] - means[j])|**2

    With a factor of -1/2 this is a Gaussian's log b_j(t). `x` is (features, steps), `means` is
    (states, features), `offsets` is (states,) and `out` is (states, steps). `whitening` holds the
    inverse Cholesky factors: lower triangular matrices, or their diagonals in the shape of `means`.
    """
    d, zero, width = len(x), zeros(BUNDLE), BUNDLE * LANES
    for begin in range(0, x.shape[1], width):
        for feature in range(d):
            _copy(x[feature, begin:], scratch[unsigned(feature * width) :])
        for state in range(len(means)):
            squares = zero
            for row in range(d):
                deviation = load_bundle(zero, scratch, row * BUNDLE) - means[state, row]
                if whitening.ndim == 2:
                    whitened = deviation * whitening[state, row]
                else:
                    store(scratch, (d + row) * BUNDLE, deviation)
                    whitened = deviation * whitening[state, row, row]
                    for feature in range(row):
                        earlier = load_bundle(zero, scratch, (d + feature) * BUNDLE)
                        whitened = fma(earlier, whitening[state, row, feature], whitened)
                squares = fma(whitened, whitened, squares)
            store(scratch, d * BUNDLE, fma(squares, factor, offsets[state]))
            _copy(scratch[d * width :], out[state, begin:])


@summing_kernel
def add_moments(
    x: Floats, weights: Floats, means: Floats, mass: Floats, first: Floats, second: Floats
) -> None:
    """Accumulate each state's weighted moments about its mean, with d = x[:, t] - means[j].

        mass[j] += sum_t gamma_t(j)
        first[j] += sum_t gamma_t(j) d
        second[j] += sum_t gamma_t(j) d d'

    `x` is (features, steps), `weights` is gamma as (states, steps), and `means` and `first` are
    (states, features). `second` is (states, features, features), of which the lower triangle is
    filled, or (states, features, 1) for the diagonal alone.
    """
    is_full = second.shape[2] > 1
    for begin in range(0, x.shape[1], _CHUNK):
        for state in range(len(means)):
            weight = weights[state, begin : begin + _CHUNK]
            for row in range(len(x)):
                values, mean = x[row, begin : begin + _CHUNK], means[state, row]
                total = deviations = squares = 0.0
                for step in range(len(values)):
                    weighted = weight[step] * (values[step] - mean)
                    total += weight[step]
                    deviations += weighted
                    squares += weighted * (values[step] - mean)
                mass[state] += 0.0 if row else total
                first[state, row] += deviations
                second[state, row, row if is_full else 0] += squares
                for column in range(row if is_full else 0):
                    others, other_mean = x[column, begin : begin + _CHUNK], means[state, column]
                    products = 0.0
                    for step in range(len(values)):
                        products += (
                            weight[step] * (values[step] - mean) * (others[step] - other_mean)
                        )
                    second[state, row, column] += products


@inlined
def _find_rows(codes: Floats, size: int, rows: Pointers) -> None:
    """Convert codes to integers, with `size` for any that is not below it."""
    for step in range(len(codes)):
        rows[step] = int(codes[step]) if 0 <= codes[step] < size else size


@kernel
def look_up(table: Floats, codes: Floats, out: Floats) -> None:
    """Look up categorical log probabilities: out[j, t] = log b_j(t) = table[codes[t], j].

    `table` is (symbols + 1, states), `codes` is (steps,) and `out` is (states, steps). A code
    outside the table reads its last row.
    """
    rows = registers(_SLOTS_OF_ROWS).view(np.int32)
    for begin in range(0, len(codes), _CHUNK):
        _find_rows(codes[begin : begin + _CHUNK], len(table) - 1, rows)
        for state in range(len(out)):
            scores = out[state, begin : begin + _CHUNK]
            for step in range(len(scores)):
                scores[step] = table[unsigned(rows[step]), state]


@kernel
def add_symbol_counts(codes: Floats, weights: Floats, counts: Floats) -> None:
    """Accumulate expected symbol counts: counts[codes[t], j] += gamma_t(j).

    `codes` is (steps,), `weights` is gamma as (states, steps), and `counts` is (symbols, states).
    Codes outside the table are skipped.
    """
    rows = registers(_SLOTS_OF_ROWS).view(np.int32)
    for begin in range(0, len(codes), _CHUNK):
        _find_rows(codes[begin : begin + _CHUNK], len(counts), rows)
        for state in range(len(weights)):
            weight = weights[state, begin : begin + _CHUNK]
            for step in range(len(weight)):
                if rows[step] < len(counts):
                    counts[unsigned(rows[step]), state] += weight[step]
