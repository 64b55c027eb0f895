"""Conditioning a Gaussian with a full covariance on the features that a step has.

With the precision matrix P, a step's missing features m and its observed ones o,

    E[x_m | x_o] - mean_m = -inv(P_mm) P_mo (x_o - mean_o)
    Cov[x_m | x_o] = inv(P_mm)
    det C_oo = det C * det P_mm

so the work is in the number of missing features. Steps with equally many are taken in *groups* of
`LANES`, one in each lane of a vector.
"""

from hmmcore.arrays import Bools, Floats, Ints, Pointers
from hmmcore.kernels.elementary import log
from hmmcore.kernels.jit import inlined, kernel, summing_kernel, unsigned
from hmmcore.kernels.simd import LANES, Vector, fma, load, minimum, splat, store

MIN_PIVOT = 1e-4
"""A pivot that is a smaller fraction of its diagonal entry has lost too many digits."""


@kernel
def group_steps(rows: Floats, features: Pointers, ends: Ints, groups: Ints) -> int:
    """List each step's missing features, and group the steps. Return the number of groups.

    `rows` is (steps, D). `features` (steps, D + 1) gets the missing features of each step first,
    and their number last. `ends` (D + 1,) must be zeros. `groups` (steps // LANES + D, LANES) gets
    the steps that miss any, and a group that is not full repeats its last.
    """
    d = rows.shape[1]
    for step in range(len(rows)):
        count = 0
        for feature in range(d):
            features[step, unsigned(count)] = feature
            count += rows[step, feature] != rows[step, feature]
        features[step, d] = count
        ends[unsigned(count)] += 1
    total = 0
    for count in range(1, d + 1):
        ends[count], total = total, total + (ends[count] + LANES - 1) // LANES * LANES
    for step in range(len(rows)):
        if features[step, d]:
            place = ends[features[step, d]]
            groups[place // LANES, place % LANES] = step
            ends[features[step, d]] += 1
    for count in range(1, d + 1):
        for lane in range(ends[count] % LANES or LANES, LANES):
            groups[ends[count] // LANES, lane] = groups[ends[count] // LANES, lane - 1]
    return total // LANES


@inlined
def _invert(block: Floats, column: Floats, m: int) -> tuple[Vector, int]:
    """Replace P_mm, whose diagonal is ones, by minus its inverse, with the sweep operator.

    `block` has a vector for each entry of the lower triangle, row by row. Returns log det P_mm,
    and a bit for each lane whose pivots were all large enough.
    """
    log_det, least = splat(0.0), splat(1.0)
    for k in range(m):
        for i in range(m):
            store(column, i, load(block, _find_slot(i, k)))
        pivot = load(column, k)
        least, reciprocal = minimum(pivot, least), 1.0 / pivot
        if k:
            log_det = log_det + log(pivot)
        for i in range(m):
            first, factor = _find_slot(i, 0), load(column, i) * reciprocal * -1.0
            for j in range(i + 1):
                store(block, first + j, fma(factor, load(column, j), load(block, first + j)))
        for i in range(m):
            store(block, _find_slot(i, k), load(column, i) * reciprocal)
        store(block, _find_slot(k, k), reciprocal * -1.0)
    return log_det, least > MIN_PIVOT


@inlined
def _find_slot(i: int, j: int) -> int:
    return ((max(i, j) * (max(i, j) + 1)) >> 1) + min(i, j)


@inlined
def _is_like_previous(features: Pointers, groups: Ints, group: int) -> bool:
    """Whether each lane misses the same features as it does in the group before."""
    if not 0 < group < len(groups):
        return False
    for lane in range(LANES):
        step, other = groups[group, lane], groups[group - 1, lane]
        differences = features[step, -1] ^ features[other, -1]
        for i in range(features[step, -1]):
            differences |= features[step, i] ^ features[other, i]
        if differences:
            return False
    return True


@summing_kernel
def impute(
    x: tuple[Floats, Floats, Pointers, Ints],
    state: tuple[Floats, Floats, Floats, Floats],
    weights: Floats,
    out: tuple[Floats, Floats, Floats, Bools],
    scratch: Floats,
) -> None:
    """Condition one state's Gaussian on each step, with z = (x - mean) * scales.

        deviations[:, t] = E[z | x_o]
        half_log_dets[t] = log(det C_oo / det C) / 2
        covariance += weights[t] * Cov[z | x_o], in the lower triangle

    `x` holds the observations as (D, steps) and as (steps, D), and the features and the groups
    from `group_steps`. `state` holds the mean, the scales and their logarithms, each (D,), and the
    precision of z (D, D), whose diagonal is ones. `weights` is (steps,), or empty for no
    covariance. `out` holds the three results, and flags (steps,) to set where P_mm is too
    ill-conditioned; such a step adds no covariance. `scratch` is (4, D * D * LANES).
    """
    columns, rows, features, groups = x
    mean, scales, log_scales, precision = state
    deviations, half_log_dets, covariance, is_unsafe = out
    block, vectors, row, sums = scratch[0], scratch[1], scratch[2], scratch[3]
    d = len(mean)
    for feature in range(d):
        centre, scale = mean[feature], scales[feature]
        for step in range(len(rows)):
            deviations[feature, step] = (columns[feature, step] - centre) * scale
    # The slots of `sums`: the weights since `block` was made, and its half log determinant.
    is_known, safe = False, 0
    for group in range(len(groups)):
        m = features[groups[group, 0], d]
        if not is_known:
            for lane in range(LANES):
                step, slot, total = unsigned(groups[group, lane]), lane, 0.0
                for i in range(m):
                    feature = unsigned(features[step, i])
                    total += log_scales[feature]
                    for j in range(i + 1):
                        block[unsigned(slot)] = precision[feature, unsigned(features[step, j])]
                        slot += LANES
                sums[lane], sums[LANES + lane] = 0.0, total
            log_det, safe = _invert(block, vectors, m)
            store(sums, 1, fma(log_det, 0.5, load(sums, 1)))
        for lane in range(LANES):
            step = unsigned(groups[group, lane])
            for k in range(d):
                z = (rows[step, k] - mean[k]) * scales[k]
                row[k] = z if z == z else 0.0
            for i in range(m):
                feature, total = unsigned(features[step, i]), 0.0
                for k in range(d):
                    total += precision[feature, k] * row[k]
                vectors[unsigned(i * LANES + lane)] = total
            half_log_dets[step] = sums[LANES + lane]
            if not safe >> lane & 1:
                is_unsafe[step] = True
            elif len(weights) and (lane == 0 or groups[group, lane] != groups[group, lane - 1]):
                sums[lane] += weights[step]
        for i in range(m):
            imputed = splat(0.0)
            for j in range(m):
                imputed = fma(load(block, _find_slot(i, j)), load(vectors, j), imputed)
            store(row, 0, imputed)
            for lane in range(LANES):
                step = unsigned(groups[group, lane])
                deviations[unsigned(features[step, i]), step] = row[lane]
        is_known = _is_like_previous(features, groups, group + 1)
        for lane in range(LANES if len(weights) and not is_known else 0):
            step, slot, weight = unsigned(groups[group, lane]), lane, sums[lane]
            for i in range(m if weight else 0):
                feature = unsigned(features[step, i])
                for j in range(i + 1):
                    other = unsigned(features[step, j])
                    covariance[feature, other] -= weight * block[unsigned(slot)]
                    slot += LANES
