"""Forward-backward over tokens, each with a matrix that takes a message across all its steps.

A symbol's matrix is M[i, j] = a_ij b_j, and a word's is the product of those of its two parts. The
lanes of a vector hold states here, and not steps. A row of a matrix, or a message, is padded to
`len(vectors)` vectors, and all arrays of them are passed flat.
"""

import math

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import LANES, Lanes, fma, load_bundle, store, sum_lanes, zeros

_SMALL = 1e-30  # A message is rescaled only when its sum falls below this.


@inlined
def _add_product(
    total: Lanes, size: int, n: int, rows: Floats, row: int, matrices: Floats, token: int
) -> Lanes:
    """Return `total + rows[row] @ matrices[token]`, where a row has `size` vectors."""
    for state in range(n):
        own = load_bundle(total, matrices, (token * n + state) * size)
        total = fma(rows[unsigned(row * size * LANES + state)], own, total)
    return total


@kernel
def multiply_words(
    vectors: tuple[int, ...], n: int, pairs: Ints, matrices: Floats, flipped: Floats, scales: Floats
) -> None:
    """Fill in the words' matrices from the symbols', and `flipped` with the transposes of all.

    Each word's is divided by `scales[word, 0]`, so that no row sums to more than one.
    `scales[:, 1]` has the logarithm of all that a token's matrix was divided by.
    """
    size, zero, first = len(vectors), zeros(len(vectors)), len(scales) - len(pairs)
    for token in range(len(scales)):
        if token >= first:
            left, right, largest = pairs[token - first, 0], pairs[token - first, 1], 0.0
            for state in range(n):
                row = _add_product(zero, size, n, matrices, left * n + state, matrices, right)
                store(matrices, (token * n + state) * size, row)
                largest = max(largest, sum_lanes(row))
            for slot in range(token * n * size, (token + 1) * n * size, size):
                store(matrices, slot, load_bundle(zero, matrices, slot) * (1 / largest))
            scales[token, 0] = largest
            scales[token, 1] = math.log(largest) + scales[left, 1] + scales[right, 1]
        own, other = matrices[token * n * size * LANES :], flipped[token * n * size * LANES :]
        for i in range(n):
            store(other, i * size, zero)
            for j in range(n):
                other[unsigned(i * size * LANES + j)] = own[unsigned(j * size * LANES + i)]


@kernel
def smooth_tokens(
    vectors: tuple[int, ...],
    states: tuple[int, ...],
    text: tuple[Ints, Ints, Floats],
    tables: tuple[Floats, Floats, Floats],
    firsts: Floats,
    messages: Floats,
    gradients: Floats,
) -> float:
    """Return the weighted log-likelihood, and add its derivative by each token's matrix.

        alpha_t = alpha_{t-1} M_t,  beta_{t-1} = M_t beta_t,
        gradients[token t] += weight * outer(alpha_{t-1}, beta_t) / (alpha_{t-1} . beta_{t-1})

    `text` has the tokens, their bounds and the sequences' weights, and `tables` what
    `multiply_words` filled. `firsts` has each sequence's first alpha, which sums to one, and gets
    its first gamma times its weight. `messages` has room for one more than the longest sequence.
    """
    (tokens, bounds, weights), (matrices, flipped, scales) = text, tables
    n, size, zero, total = len(states), len(vectors), zeros(len(vectors)), 0.0
    for sequence in range(len(weights)):
        own, weight, score = tokens[bounds[sequence] : bounds[sequence + 1]], weights[sequence], 0.0
        alpha, last = load_bundle(zero, firsts, sequence * size), len(own)
        store(messages, 0, alpha)
        for t in range(1, last):
            alpha = _add_product(zero, size, n, messages, t - 1, matrices, own[t])
            score += scales[own[t], 1]
            mass = sum_lanes(alpha)
            if mass < _SMALL:
                alpha, score = alpha * (1 / mass), score + math.log(mass)
            store(messages, t * size, alpha)
        total += weight * (score + math.log(sum_lanes(alpha)))
        beta = zero + 1.0
        for t in range(last - 1, 0, -1):
            store(messages, last * size, beta)
            earlier = _add_product(zero, size, n, messages, last, flipped, own[t])
            alpha = load_bundle(zero, messages, (t - 1) * size)
            factor = beta * (weight / sum_lanes(alpha * earlier))
            for state in range(n):
                slot = (own[t] * n + state) * size
                source = messages[unsigned((t - 1) * size * LANES + state)]
                store(gradients, slot, fma(source, factor, load_bundle(zero, gradients, slot)))
            beta, mass = earlier, sum_lanes(earlier)
            if mass < _SMALL:
                beta = earlier * (1 / mass)
        gamma = load_bundle(zero, messages, 0) * beta
        store(firsts, sequence * size, gamma * (weight / sum_lanes(gamma)))
    return total


@kernel
def differentiate_words(
    vectors: tuple[int, ...],
    n: int,
    pairs: Ints,
    flipped: Floats,
    scales: Floats,
    gradients: Floats,
) -> None:
    """Pass each word's derivative G on to its parts: G R' to the left, and L' G to the right."""
    size, zero, first = len(vectors), zeros(len(vectors)), len(scales) - len(pairs)
    for word in range(len(scales) - 1, first - 1, -1):
        left, right = pairs[word - first, 0], pairs[word - first, 1]
        factor = 1 / scales[word, 0]
        for state in range(n):
            row = _add_product(zero, size, n, gradients, word * n + state, flipped, right)
            slot = (left * n + state) * size
            store(gradients, slot, fma(row, factor, load_bundle(zero, gradients, slot)))
            row = _add_product(zero, size, n, flipped, left * n + state, gradients, word)
            slot = (right * n + state) * size
            store(gradients, slot, fma(row, factor, load_bundle(zero, gradients, slot)))
