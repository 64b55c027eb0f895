"""The unknown-word model, and the choice of each word type's candidate tags.

The model's distribution q(tag | word) is called the prior, because it also smooths the counts of
known words. A feature has weights only for the tags that it occurred with: those of feature `f` are
`tags[offsets[f]:offsets[f + 1]]`.
"""

import math

from hmmapps.pos.model.hybrid.kernels.folds import N_FOLDS, adagrad_step_folds, add_folds
from hmmapps.pos.model.hybrid.kernels.hashing import find, hash_key
from hmmapps.pos.model.hybrid.kernels.word_features import AMBIGUITY_CLASS, BEST_TAG
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

FeatureRows = tuple[Array, Array]
"""`offsets`, (n_features + 1,), and `tags`, (n_entries,)."""

UnknownWordArrays = tuple[FeatureRows, Array, Array, int, float]
"""An `UnknownWordModel`'s rows, `weights`, `type_smoothing`, `outside` and `min_ratio`."""

TagCounts = tuple[Array, Array, Array]
"""The words x tags counts in CSR form: offsets, tags and counts."""

MAX_CANDIDATES, CHUNK_SIZE = 6, 8
N_FREQUENCY_BINS, N_COUNT_BINS = 6, 7

LOG_PROB, LOG_PRIOR, COUNT_BIN = range(3)
"""The columns of `tag_stats`: -log p and -log q in units of `LOG_STEP`, and the binned counts."""
LOG_STEP = 1 / 16

_MIN_GRADIENT = 0.005
_PRIOR_WEIGHT = 2.0  # The unknown-word model counts as this many occurrences of the word.
_TYPE_SMOOTHING = 0.3  # The fraction of a tag's probability that is spread over its entity type.


@kernel
def look_up_features(table: Array, features: Array, counts: Array) -> None:
    """Replace feature keys by their ids in place, dropping the keys that `table` lacks.

    features[w, i] = find(table, features[w, i]) for i < counts[w], and `counts` is updated.
    `features` is (n_words, MAX_FEATURES) and `counts` is (n_words,).
    """
    for word in range(len(counts)):
        for index in range(counts[word]):
            features[word, index] = find(table, features[word, index]) + 1
        kept = 0
        for row in features[word, : counts[word]]:
            features[word, unsigned(kept)] = row - 1
            kept += row > 0
        counts[word] = kept


@inlined
def predict_tags(features: Array, model: UnknownWordArrays, fold: int, prior: Array) -> None:
    """Set prior[y] = softmax_y(sum over the word's features f of weights[fold, f, y])."""
    (offsets, tags), weights = model[0], model[1][fold]
    for tag in range(len(prior)):
        prior[tag] = 0.0
    for row in features:
        for entry in range(unsigned(offsets[row]), unsigned(offsets[row + unsigned(1)])):
            prior[unsigned(tags[entry])] += weights[entry]
    _softmax(prior)


@inlined
def _softmax(prior: Array) -> None:
    """Turn scores into probabilities in place. A score 14 or more below the best gives zero."""
    peak, total = prior[0], 0.0
    for tag in range(len(prior)):
        peak = max(peak, prior[tag])
    for tag in range(len(prior)):
        prior[tag] = math.exp(prior[tag] - peak) if prior[tag] > peak - 14 else 0.0
        total += prior[tag]
    for tag in range(len(prior)):
        prior[tag] *= 1 / total


@inlined
def _list_entries(features: Array, offsets: Array, entry_buffer: Array) -> int:
    """List the features' entries in `entry_buffer`, and return how many there are.

    They are written in fixed chunks, since the branch at a row's end is hard to predict.
    """
    count = 0
    for row in features:
        first, last = offsets[row], offsets[row + unsigned(1)]
        while True:
            for step in range(CHUNK_SIZE):
                entry_buffer[unsigned(count) + unsigned(step)] = first + step
            count, first = count + min(last - first, CHUNK_SIZE), first + CHUNK_SIZE
            if first >= last:
                break
    return count


@kernel
def train_unknown_word_model(
    words: Array,
    features: Array,
    n_features: Array,
    rows: FeatureRows,
    tag_counts: TagCounts,
    cells: Array,
    errors: Array,
    entry_buffer: Array,
) -> None:
    """Run one epoch of AdaGrad on the cross-entropy, for all folds at once.

    For each word w, each fold k other than w % N_FOLDS, and each entry (f, y) of w's features:

        g = q_k(y | w) - count(w, y) / count(w)
        squares[f, y, k] += g**2
        weights[f, y, k] -= rate * g / sqrt(squares[f, y, k])

    Args:
        words: (n_words,) word ids in the order of training.
        features: (n_words, MAX_FEATURES) feature ids.
        n_features: (n_words,) how many each word has.
        rows: The entries of each feature.
        tag_counts: The lexicon's counts.
        cells: (n_entries, 2, N_FOLDS) weights and squares. Infinite squares freeze a weight.
        errors: (n_tags, N_FOLDS) work space for g.
        entry_buffer: Work space for one word's entries, and `CHUNK_SIZE` more.
    """
    offsets, tags = rows
    for word in words:
        for tag in range(len(errors)):
            for fold in range(N_FOLDS):
                errors[tag, fold] = 0.0
        entries = entry_buffer[
            : _list_entries(features[word, : n_features[word]], offsets, entry_buffer)
        ]
        for entry in entries:
            add_folds(errors[unsigned(tags[entry])], cells[entry, 0])
        total = 0.0
        for entry in range(tag_counts[0][word], tag_counts[0][word + 1]):
            total += tag_counts[2][entry]
        worst = 0.0
        for fold in range(N_FOLDS):
            column = errors[:, fold]
            if fold != word % N_FOLDS:
                _softmax(column)
            for entry in range(tag_counts[0][word], tag_counts[0][word + 1]):
                column[tag_counts[1][entry]] -= tag_counts[2][entry] / total
            for tag in range(len(column)):
                column[tag] *= fold != word % N_FOLDS
                worst = max(worst, abs(column[tag]))
        if worst < _MIN_GRADIENT:
            continue
        for tag in range(len(errors)):
            error = errors[tag]
            matters = abs(error[0]) + abs(error[1]) + abs(error[2]) + abs(error[3]) > _MIN_GRADIENT
            for fold in range(N_FOLDS):
                error[fold] *= matters
        for entry in entries:
            adagrad_step_folds(cells[entry, 0], cells[entry, 1], errors[unsigned(tags[entry])])


@inlined
def _quantise_log(probability: float) -> int:
    return int(0.5 - math.log(probability + 1e-6) / LOG_STEP)


@inlined
def _bin_counts(count: float, total: float) -> int:
    frequency = (total >= 1) + (total >= 2) + (total >= 4) + (total >= 10) + (total >= 40)
    own = (count >= 1) + (count >= 2) + (count >= 3) + (count >= 5) + (count >= 10) + (count >= 30)
    return frequency * N_COUNT_BINS + own


@inlined
def choose_candidates(
    model: UnknownWordArrays, scratch: Array, total: float, tags: Array, tag_stats: Array
) -> None:
    """List a word's most probable tags, best first and padded with -1.

        p(y) = (count(y) + _PRIOR_WEIGHT * q(y)) / (total + _PRIOR_WEIGHT)

    For span tags, p is then mixed with `p @ type_smoothing`, and O is always a candidate.
    `scratch` is (3, n_tags): q, the counts, and space for p. The results are `tags`,
    (MAX_CANDIDATES,), and `tag_stats`, (MAX_CANDIDATES, 3).
    """
    _, _, type_smoothing, outside, min_ratio = model
    prior, counts, probs = scratch[0], scratch[1], scratch[2]
    scale = 1 / (total + _PRIOR_WEIGHT)
    for tag in range(len(probs)):
        probs[tag] = (counts[tag] + _PRIOR_WEIGHT * prior[tag]) * scale
    for tag in range(len(type_smoothing)):
        pooled = 0.0
        for other in range(len(type_smoothing)):
            pooled += (counts[other] + _PRIOR_WEIGHT * prior[other]) * type_smoothing[other, tag]
        probs[tag] += _TYPE_SMOOTHING * (pooled * scale - probs[tag])

    for rank in range(MAX_CANDIDATES):
        tags[rank] = -1
        tag_stats[rank, LOG_PROB] = tag_stats[rank, LOG_PRIOR] = tag_stats[rank, COUNT_BIN] = 0
    threshold, lacks_outside = 0.0, outside >= 0
    for rank in range(MAX_CANDIDATES):
        best, peak = 0, probs[0]
        for tag in range(len(probs)):
            best, peak = tag if probs[tag] > peak else best, max(peak, probs[tag])
        threshold = threshold if rank else peak * min_ratio
        if lacks_outside and (peak <= threshold or rank == MAX_CANDIDATES - 1):
            best = outside
        elif peak <= threshold:
            break
        lacks_outside = lacks_outside and best != outside
        tags[rank] = best
        tag_stats[rank, LOG_PROB] = _quantise_log(probs[best])
        tag_stats[rank, LOG_PRIOR] = _quantise_log(prior[best])
        tag_stats[rank, COUNT_BIN] = _bin_counts(counts[best], total)
        probs[best] = -1.0


@kernel
def analyse_known_words(
    words: Array,
    left_out: Array,
    features: Array,
    n_features: Array,
    model: UnknownWordArrays,
    tag_counts: TagCounts,
    scratch: Array,
    tags: Array,
    tag_stats: Array,
) -> None:
    """Choose the candidates of known words, with leave-one-out counts.

    Row i is `choose_candidates` for the word w = words[i], with q from fold w % N_FOLDS and

        count(y) = count(w, y) - [y == left_out[i]].

    `words` and `left_out` (-1 for no tag) are (n,). The results are `tags`, (n, MAX_CANDIDATES),
    and `tag_stats`, (n, MAX_CANDIDATES, 3).
    """
    prior, counts = scratch[0], scratch[1]
    for type_id in range(len(words)):
        word = words[type_id]
        if type_id == 0 or word != words[type_id - 1]:
            predict_tags(features[word, : n_features[word]], model, word % N_FOLDS, prior)
        for tag in range(len(counts)):
            counts[tag] = 0.0
        total = 0.0
        for entry in range(tag_counts[0][word], tag_counts[0][word + 1]):
            counts[tag_counts[1][entry]] = tag_counts[2][entry] - (
                tag_counts[1][entry] == left_out[type_id]
            )
            total += counts[tag_counts[1][entry]]
        choose_candidates(model, scratch, total, tags[type_id], tag_stats[type_id])


@kernel
def assign_held_out_types(ids: Array, tags: Array, firsts: Array, left_out: Array) -> None:
    """Point each known token at the row of its word that leaves out its own tag.

    ids[t] = the first r >= firsts[ids[t]] with left_out[r] == tags[t], where ids[t] >= 0.
    `ids` and `tags` are (n_tokens,), `firsts` is (n_words,), and `left_out` is (n_rows,).
    """
    for token in range(len(ids)):
        if ids[token] >= 0:
            type_id = firsts[ids[token]]
            while left_out[type_id] != tags[token]:
                type_id += 1
            ids[token] = type_id


@kernel
def set_ambiguity_classes(tags: Array, tag_stats: Array, attributes: Array) -> None:
    """Fill in the attributes that tell neighbouring tokens a word's likely tags.

    BEST_TAG is tags[w, 0]. AMBIGUITY_CLASS is a hash of the set of the two best tags, or of the
    best alone if the second has log p < -2.5. The arrays are those of a `TypeTable`.
    """
    for type_id in range(len(attributes)):
        best, second = tags[type_id, 0], tags[type_id, 1]
        if second < 0 or tag_stats[type_id, 1, LOG_PROB] * LOG_STEP > 2.5:
            second = best
        attributes[type_id, BEST_TAG] = best
        attributes[type_id, AMBIGUITY_CLASS] = hash_key(0, min(best, second), max(best, second), 0)
