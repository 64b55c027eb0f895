"""Evaluation metrics that several apps share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hmmapps.lazy import lazy_imports

with lazy_imports():
    import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

RESAMPLES = 2000

Metrics = dict[str, Any]
"""Scores by name: numbers, strings, None (undefined), lists of those, Tables or nested Metrics."""


class Table(list[Metrics]):
    """A list of dicts with the same keys, which the command prints as a table.

    Put users' labels and words in the cells, which are printed unchanged, and not in the keys.

    Args:
        rows: A dict for each row.
        shown: How many rows to print, or None for all. `--json` always gives all.
    """

    def __init__(self, rows: Iterable[Metrics] = (), shown: int | None = None) -> None:
        super().__init__(rows)
        self.shown = shown


def ratio(part: float, whole: float) -> float | None:
    """Return `part / whole`, or None if `whole` is zero.

    Args:
        part: The numerator.
        whole: The denominator.
    """
    return float(part / whole) if whole else None


def precision_recall_f1(
    correct: float, predicted: float, actual: float, *, found: float | None = None
) -> Metrics:
    """Compute precision, recall and F1 from counts.

    Args:
        correct: The number of correct predictions (true positives).
        predicted: The number of predictions.
        actual: The number of true instances.
        found: The number of true instances that were matched, if it differs from `correct`. When
            matching is by overlap, two predictions can match one instance.

    Returns:
        A dict with `precision`, `recall` and `f1`. An undefined score is None.
    """
    precision = ratio(correct, predicted)
    recall = ratio(correct if found is None else found, actual)
    if precision and recall:
        f1: float | None = 2 * precision * recall / (precision + recall)
    else:
        f1 = 0.0 if predicted or actual else None
    return {"precision": precision, "recall": recall, "f1": f1}


def scores_by_label(
    correct: Counter[str], predicted: Counter[str], actual: Counter[str], heading: str = "label"
) -> list[Metrics]:
    """Compute precision, recall and F1 for each label.

    Args:
        correct: The number of correct predictions of each label.
        predicted: The number of predictions of each label.
        actual: The number of true instances of each label.
        heading: The key under which a row holds its label.

    Returns:
        A row for each label that is predicted or true, the commonest true label first.
    """
    labels = sorted(predicted | actual, key=lambda label: (-actual[label], label))
    return [
        {heading: label, "actual": actual[label], "predicted": predicted[label]}
        | precision_recall_f1(correct[label], predicted[label], actual[label])
        for label in labels
    ]


def bootstrap_interval(parts: ArrayLike, wholes: ArrayLike, *, seed: int = 0) -> list[float] | None:
    """Compute a 95% percentile bootstrap interval for `sum(parts) / sum(wholes)`.

    Accuracy is such a ratio, and so is F1: twice the correct predictions, over the predictions plus
    the true instances. If the units are all right or all wrong, every resample has the same value,
    so the exact binomial (Clopper-Pearson) interval for that many units is returned instead.

    Args:
        parts: The numerator of each independent unit, such as a sentence. Shape (units,).
        wholes: The denominator of each unit. Shape (units,).
        seed: The seed of the resampling.

    Returns:
        `[low, high]`, or None if there are fewer than two units or the interval has no width.
    """
    units = np.column_stack([parts, wholes])
    if (n_units := int(np.count_nonzero(units[:, 1]))) < 2:
        return None
    if (units[:, 0] == units[:, 1]).all():
        return [0.025 ** (1 / n_units), 1.0]
    if not units[:, 0].any():
        return [0.0, 1 - 0.025 ** (1 / n_units)]
    # Equal units are drawn together, so the cost hardly grows with their number.
    distinct, counts = np.unique(units, axis=0, return_counts=True)
    draw, weights = np.random.default_rng(seed).multinomial, counts / len(units)
    sums = np.array([draw(len(units), weights) @ distinct for _ in range(RESAMPLES)])
    part, whole = sums[sums[:, 1] != 0].T
    low, high = map(float, np.quantile(part / whole, [0.025, 0.975]))
    return [low, high] if low < high else None  # units that happen to agree give no width


def calibration(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> Metrics:
    """Compare confidence with accuracy, in equal-width bins of confidence.

    Args:
        confidences: The probability given to each prediction. Shape (predictions,).
        right: Whether each prediction is correct. Shape (predictions,).
        bins: The number of bins.

    Returns:
        A dict with `expected_error`, the expected calibration error (the gap between confidence and
        accuracy, averaged over the bins by their counts), and `reliability`, a row for each bin.
    """
    confidence, edges = np.asarray(confidences, float), np.arange(bins + 1) / bins
    bin_indices = np.digitize(confidence, edges[1:-1])
    counts = np.bincount(bin_indices, minlength=bins)
    expected, observed = (
        np.bincount(bin_indices, w, bins) for w in (confidence, np.asarray(right, float))
    )
    rows = (
        {
            "from": float(edges[index]),
            "to": float(edges[index + 1]),
            "count": int(counts[index]),
            "confidence": ratio(expected[index], counts[index]),
            "accuracy": ratio(observed[index], counts[index]),
        }
        for index in np.flatnonzero(counts)
    )
    error = ratio(np.abs(expected - observed).sum(), len(confidence))
    return {"expected_error": error, "reliability": Table(rows)}
