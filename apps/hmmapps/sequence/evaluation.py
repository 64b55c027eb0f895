"""Labels against the truth: row by row, segment by segment, and as transcripts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hmmapps.errors import BadInputError
from hmmapps.metrics import (
    Metrics,
    Table,
    bootstrap_interval,
    precision_recall_f1,
    ratio,
    scores_by_label,
)
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Labelled, Segment, segments_of


def score_model(labeller: Labeller, results: list[Labelled]) -> Metrics:
    """`score_labels`, once any unnamed states are matched to the truth, and the likelihood."""
    if not results:
        raise BadInputError("the input has no observations to score")
    matching = None
    if not labeller.is_supervised:
        results, matching = match_states(results)
    x = [result.recording.observations for result in results]
    return {
        **score_labels(results),
        "log_likelihood_per_step": labeller.hmm.log_likelihood(x) / sum(map(len, x)),
        **({"matched_states": matching} if matching else {}),
    }


def score_labels(results: Iterable[Labelled]) -> Metrics:
    """The scores that the recordings' truth allows. Rows without a true label are left out."""
    pairs: Counter[tuple[str, str]] = Counter()
    rows, segments, transcripts = [], [], []
    for result in results:
        truth, transcript = result.recording.labels, result.recording.transcript
        if truth is not None:
            here = _pairs(result)
            pairs += here
            rows.append((sum(n for (a, b), n in here.items() if a == b), here.total()))
            segments.append(_segment_counts(truth, result.labels))
        if transcript is not None:
            transcripts.append((list(transcript), result.transcript))
    metrics: Metrics = {}
    if pairs:
        metrics |= _accuracy(*zip(*rows, strict=True)) | {"labelled_rows": pairs.total()}
        metrics["segments"] = precision_recall_f1(*map(sum, zip(*segments, strict=True)))
        metrics |= _tables(pairs)
    if transcripts:
        metrics["transcripts"] = _transcript_scores(transcripts)
    return metrics


def match_states(results: Sequence[Labelled]) -> tuple[list[Labelled], Table]:
    """Rename unnamed states as true labels, one to one, in the way that gets most rows right."""
    from scipy.optimize import linear_sum_assignment

    pairs = sum(map(_pairs, results), Counter[tuple[str, str]]())
    if not pairs:
        return list(results), Table()
    labels, states = (sorted(set(side)) for side in zip(*pairs, strict=True))
    counts = [[pairs[label, state] for label in labels] for state in states]
    chosen = zip(*linear_sum_assignment(counts, maximize=True), strict=True)
    names = {states[row]: labels[column] for row, column in chosen}
    renamed = [
        replace(result, labels=[names.get(x, f"(state {x})") for x in result.labels])
        for result in results
    ]
    return renamed, Table({"state": state, "label": label} for state, label in names.items())


def _pairs(result: Labelled) -> Counter[tuple[str, str]]:
    both = zip(result.recording.labels or (), result.labels, strict=False)
    return Counter(pair for pair in both if pair[0] is not None)


def _accuracy(right: Sequence[int], counted: Sequence[int]) -> Metrics:
    return {
        "accuracy": ratio(sum(right), sum(counted)),
        "accuracy_interval": bootstrap_interval(right, counted),
    }


def _tables(pairs: Counter[tuple[str, str]]) -> Metrics:
    correct, predicted, actual = Counter[str](), Counter[str](), Counter[str]()
    for (true, called), count in pairs.items():
        actual[true] += count
        predicted[called] += count
        correct[true] += count * (true == called)
    errors = (
        {"actual": a, "predicted": b, "rows": n} for (a, b), n in pairs.most_common() if a != b
    )
    return {
        "by_label": Table(scores_by_label(correct, predicted, actual), shown=20),
        "confusions": Table(errors, shown=5),
    }


def _segment_counts(truth: Sequence[str | None], labels: Sequence[str]) -> tuple[int, int, int]:
    """Right, predicted and true segments. A right one shares over half of its union with a true
    one of its label, so that neither can match twice."""
    true = segments_of(truth)
    called = segments_of([None if a is None else b for a, b in zip(truth, labels, strict=True)])
    owner: list[Segment | None] = [None] * len(truth)
    for segment in true:
        owner[segment.start : segment.end] = [segment] * (segment.end - segment.start)
    right = 0
    for label, start, end in called:
        other = owner[(start + end) // 2]  # a match must hold the middle row
        if other is not None and other.label == label:
            shared = min(end, other.end) - max(start, other.start)
            right += 2 * shared > max(end, other.end) - min(start, other.start)
    return right, len(called), len(true)


def _transcript_scores(transcripts: list[tuple[list[str], list[str]]]) -> Metrics:
    from nltk import edit_distance

    edits = [edit_distance(true, called) for true, called in transcripts]
    return _accuracy([int(count == 0) for count in edits], [1] * len(edits)) | {
        "label_error_rate": ratio(sum(edits), sum(len(true) for true, _ in transcripts)),
        "count": len(transcripts),
    }
