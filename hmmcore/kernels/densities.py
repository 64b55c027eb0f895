"""Log densities and sufficient statistics of the built-in emission families."""

from hmmcore.arrays import Floats
from hmmcore.kernels.jit import inlined, kernel, summing_kernel, unsigned
from hmmcore.kernels.simd import Vector, fma

CHUNK = 512
"""Steps worked on at a time, so that all their features stay in the first-level cache."""


@inlined
def add_gaussian_term(total: Vector, x: Vector, mean: float, scale: float, factor: float) -> Vector:
    """Add one feature's term of a diagonal Gaussian: `total + factor * ((x - mean) * scale)**2`.

    `total` and `x` are both numbers, or both bundles of vectors.
    """
    z = (x - mean) * scale
    return fma(factor * z, z, total)


@kernel
def compute_diagonal_distances(
    x: Floats, means: Floats, whitening: Floats, factor: float, offsets: Floats, out: Floats
) -> None:
    """Compute scaled squared Mahalanobis distances under diagonal covariances.

        out[j, t] = offsets[j] + factor * sum_f (whitening[j, f] * (x[f, t] - means[j, f]))**2

    With a factor of -1/2 this is a Gaussian's log b_j(t). `x` is (features, steps), `means` and
    `whitening` are (states, features), `offsets` is (states,) and `out` is (states, steps).
    """
    for begin in range(0, x.shape[1], CHUNK):
        for state in range(len(means)):
            result, offset = out[state, begin : begin + CHUNK], offsets[state]
            for feature in range(len(x)):
                values = x[feature, begin : begin + CHUNK]
                mean, scale = means[state, feature], whitening[state, feature]
                for step in range(len(values)):
                    total = result[step] if feature else offset
                    result[step] = add_gaussian_term(total, values[step], mean, scale, factor)


@kernel
def compute_full_distances(
    x: Floats,
    means: Floats,
    whitening: Floats,
    factor: float,
    offsets: Floats,
    out: Floats,
    scratch: Floats,
) -> None:
    """Compute scaled squared Mahalanobis distances under full covariances.

        out[j, t] = offsets[j] + factor * |whitening[j] @ (x[:, t] - means[j])|**2

    `whitening` (states, features, features) holds the inverse Cholesky factors, which are lower
    triangular, and `scratch` is (CHUNK,). The other shapes are as in the diagonal kernel above.
    """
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
    """Accumulate each state's weighted moments about its mean, with d = x[:, t] - means[j].

        mass[j] += sum_t gamma_t(j)
        first[j] += sum_t gamma_t(j) d
        second[j] += sum_t gamma_t(j) d d'

    `x` is (features, steps), `weights` is gamma as (states, steps), and `means` and `first` are
    (states, features). `second` is (states, features, features), of which the lower triangle is
    filled, or (states, features, 1) for the diagonal alone.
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
    """Look up categorical log probabilities: out[j, t] = log b_j(t) = table[codes[t], j].

    `table` is (symbols + 1, states), `codes` is (steps,) and `out` is (states, steps). A code
    outside the table reads its last row.
    """
    last = len(table) - 1
    for step in range(len(codes)):
        code = unsigned(int(codes[step]) if 0 <= codes[step] < last else last)
        for state in range(len(out)):
            out[state, step] = table[code, state]


@kernel
def add_symbol_counts(codes: Floats, weights: Floats, counts: Floats) -> None:
    """Accumulate expected symbol counts: counts[codes[t], j] += gamma_t(j).

    `codes` is (steps,), `weights` is gamma as (states, steps), and `counts` is (symbols, states).
    Codes outside the table are skipped.
    """
    for step in range(len(codes)):
        if 0 <= codes[step] < len(counts):
            code = unsigned(int(codes[step]))
            for state in range(len(weights)):
                counts[code, state] += weights[state, step]
