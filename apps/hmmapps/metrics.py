"""Scores that several apps share."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

RESAMPLES = 2000

Metrics = dict[str, Any]
"""Names to plain numbers, strings, None (undefined), lists of those, Tables or further Metrics."""


class Table(list[Metrics]):
    """Rows with the same names. The command prints the first `shown`, and all with --json.

    Users' labels and words belong in cells, which are printed as they are, and not in names.
    """

    def __init__(self, rows: Iterable[Metrics] = (), shown: int | None = None) -> None:
        super().__init__(rows)
        self.shown = shown


def ratio(part: float, whole: float) -> float | None:
    """`part / whole`, or None if `whole` is zero."""
    return float(part / whole) if whole else None


def precision_recall_f1(
    correct: float, predicted: float, actual: float, *, found: float | None = None
) -> Metrics:
    """Score `predicted` calls, of which `correct` are right, against `actual` true things.

    `found` counts the true things that were hit, where that differs from `correct`: with
    matching by overlap, two calls can hit one thing.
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
    """A row for each label that was predicted or is true, the commonest first."""
    labels = sorted(predicted | actual, key=lambda label: (-actual[label], label))
    return [
        {heading: label, "actual": actual[label], "predicted": predicted[label]}
        | precision_recall_f1(correct[label], predicted[label], actual[label])
        for label in labels
    ]


def bootstrap_interval(
    parts: "ArrayLike", wholes: "ArrayLike", *, seed: int = 0
) -> list[float] | None:
    """A 95% percentile interval for `sum(parts) / sum(wholes)`.

    Give a part and a whole for each independent unit, such as a sentence. Accuracy is such a
    ratio, and so is F1: twice the correct calls, over the calls plus the true things.

    Units that are all right, or all wrong, resample to one value. They get the exact binomial
    (Clopper-Pearson) interval for that many units instead, since a unit may fail as a whole.
    """
    import numpy as np

    units = np.column_stack([parts, wholes])
    if (counted := int(np.count_nonzero(units[:, 1]))) < 2:
        return None
    if (units[:, 0] == units[:, 1]).all():
        return [0.025 ** (1 / counted), 1.0]
    if not units[:, 0].any():
        return [0.0, 1 - 0.025 ** (1 / counted)]
    # Equal units are drawn together, so the cost hardly grows with their number.
    kinds, counts = np.unique(units, axis=0, return_counts=True)
    draw, shares = np.random.default_rng(seed).multinomial, counts / len(units)
    sums = np.array([draw(len(units), shares) @ kinds for _ in range(RESAMPLES)])
    part, whole = sums[sums[:, 1] != 0].T
    low, high = map(float, np.quantile(part / whole, [0.025, 0.975]))
    return [low, high] if low < high else None  # units that agree by chance show no spread


def calibration(confidences: "ArrayLike", right: "ArrayLike", bins: int = 10) -> Metrics:
    """Compare confidence with accuracy, in equally wide bins of confidence.

    The expected calibration error is the mean gap between the two, weighted by the bins' counts.
    """
    import numpy as np

    stated, edges = np.asarray(confidences, float), np.arange(bins + 1) / bins
    places = np.digitize(stated, edges[1:-1])
    counts = np.bincount(places, minlength=bins)
    expected, observed = (np.bincount(places, w, bins) for w in (stated, np.asarray(right, float)))
    rows = (
        {
            "from": float(edges[place]),
            "to": float(edges[place + 1]),
            "count": int(counts[place]),
            "confidence": ratio(expected[place], counts[place]),
            "accuracy": ratio(observed[place], counts[place]),
        }
        for place in np.flatnonzero(counts)
    )
    error = ratio(np.abs(expected - observed).sum(), len(stated))
    return {"expected_error": error, "reliability": Table(rows)}
