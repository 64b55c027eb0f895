"""Inner loops of the built-in emission families. Observations are (features, steps)."""

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import kernel, summing_kernel, unsigned

CHUNK = 512
"""Steps worked on at a time, so that all their features stay in the first-level cache."""


@kernel
def diagonal_distances(
    x: Floats, means: Floats, whitening: Floats, factor: float, offsets: Floats, out: Floats
) -> None:
    """`out[j, t] = offsets[j] + factor * |whitening[j] * (x[:, t] - means[j])|**2`."""
    for begin in range(0, x.shape[1], CHUNK):
        for state in range(len(means)):
            result, offset = out[state, begin : begin + CHUNK], offsets[state]
            for feature in range(len(x)):
                values = x[feature, begin : begin + CHUNK]
                mean, scale = means[state, feature], whitening[state, feature]
                for step in range(len(values)):
                    z = (values[step] - mean) * scale
                    result[step] = (result[step] if feature else offset) + factor * z * z


@kernel
def full_distances(
    x: Floats,
    means: Floats,
    whitening: Floats,
    factor: float,
    offsets: Floats,
    out: Floats,
    scratch: Floats,
) -> None:
    """As `diagonal_distances`, with a lower triangular matrix to whiten each state."""
    for begin in range(0, x.shape[1], CHUNK):
        for state in range(len(means)):
            result, offset = out[state, begin : begin + CHUNK], offsets[state]
            for row in range(len(x)):
                for feature in range(row + 1):
                    values = x[feature, begin : begin + CHUNK]
                    mean, scale = means[state, feature], whitening[state, row, feature]
                    for step in range(len(values)):
                        term = (values[step] - mean) * scale
                        scratch[step] = scratch[step] + term if feature else term
                for step in range(len(result)):
                    square = scratch[step] * scratch[step]
                    result[step] = (result[step] if row else offset) + factor * square


@summing_kernel
def add_moments(
    x: Floats, weights: Floats, means: Floats, mass: Floats, first: Floats, second: Floats
) -> None:
    """Add each state's weight, and its weighted deviations from `means` and their products.

    `second` is (states, features, features), of which the lower triangle is filled, or
    (states, features, 1) for the squares alone.
    """
    is_full = second.shape[2] > 1
    for begin in range(0, x.shape[1], CHUNK):
        for state in range(len(means)):
            weight = weights[state, begin : begin + CHUNK]
            for row in range(len(x)):
                values, mean = x[row, begin : begin + CHUNK], means[state, row]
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
                    others, other_mean = x[column, begin : begin + CHUNK], means[state, column]
                    products = 0.0
                    for step in range(len(values)):
                        products += (
                            weight[step] * (values[step] - mean) * (others[step] - other_mean)
                        )
                    second[state, row, column] += products


@kernel
def look_up(table: Floats, codes: Floats, out: Floats) -> None:
    """`out[j, t] = table[codes[t], j]`; a code outside the table reads its last row."""
    last = len(table) - 1
    for step in range(len(codes)):
        code = unsigned(int(codes[step]) if 0 <= codes[step] < last else last)
        for state in range(len(out)):
            out[state, step] = table[code, state]


@kernel
def add_symbol_counts(codes: Floats, weights: Floats, counts: Floats) -> None:
    """`counts[codes[t], j] += weights[j, t]`, passing over codes outside the table."""
    for step in range(len(codes)):
        if 0 <= codes[step] < len(counts):
            code = unsigned(int(codes[step]))
            for state in range(len(weights)):
                counts[code, state] += weights[state, step]
