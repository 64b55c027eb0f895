"""The derivatives of each step's log-likelihood, carried forward with the filter."""

import math

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.jit import kernel


@kernel
def propagate_gradients(
    edges: tuple[Ints, Ints],
    moves: tuple[Floats, Floats],
    densities: tuple[Floats, Floats],
    tangents: tuple[Floats, Floats],
    filtered: Floats,
    results: tuple[Floats, Floats, Floats],
) -> None:
    """Differentiate the filter in forward mode. With d for a derivative by the parameters:

        c_t = sum_j p_t(j) b_j(t)         f_t(j) = p_t(j) b_j(t) / c_t
        u(j) = dp_t(j) b_j(t) / c_t + f_t(j) d log b_j(t)
        d log c_t = sum_j u(j)            df_t(j) = u(j) - f_t(j) d log c_t
        p_t+1(j) = sum_i a_ij f_t(i)      dp_t+1(j) = sum_i a_ij (df_t(i) + f_t(i) d log a_ij)

    `edges` has the sources and targets (E,). `moves` has a (steps, E) and d log a (Q, steps, E).
    `densities` has log b (steps, n) and d log b (P, steps, n). `results` gets log c (steps,), p
    (steps + 1, n) and d log c (steps, P + Q); it must hold zeros, and pi as the first row of p.
    `tangents`, two arrays of zeros (n, P + Q), and `filtered` (n,) are buffers.
    """
    (sources, targets), (a, d_log_a), (log_b, d_log_b) = edges, moves, densities
    (dp, df), (log_c, p, d_log_c) = tangents, results
    (n, width), first_move = dp.shape, len(d_log_b)
    for t in range(len(log_b)):
        top, total = -math.inf, 0.0
        for j in range(n):
            if p[t, j] > 0:
                top = max(top, log_b[t, j])
        for j in range(n):
            filtered[j] = math.exp(log_b[t, j] - top) if p[t, j] > 0 else 0.0
            total += p[t, j] * filtered[j]
        log_c[t] = top + math.log(total)
        for j in range(n):
            ratio = filtered[j] / total
            filtered[j] = posterior = ratio * p[t, j]
            for k in range(width):
                df[j, k] = ratio * dp[j, k]
                dp[j, k] = 0.0
            for k in range(first_move):
                df[j, k] += posterior * d_log_b[k, t, j]
            for k in range(width):
                d_log_c[t, k] += df[j, k]
        for j in range(n):
            for k in range(width):
                df[j, k] -= filtered[j] * d_log_c[t, k]
        for edge in range(len(sources)):
            i, j, weight = sources[edge], targets[edge], a[t, edge]
            flow = weight * filtered[i]
            p[t + 1, j] += flow
            for k in range(width):
                dp[j, k] += weight * df[i, k]
            for k in range(len(d_log_a)):
                dp[j, first_move + k] += flow * d_log_a[k, t, edge]
