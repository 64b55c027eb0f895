"""Scores of candidate analyses and of pairs of them, and their AdaGrad updates.

Most weights belong to one feature value, such as Case=Dat, and every analysis with that value
shares them. The weight of a key for a value is at `(key + value) % size` of one table, and hash
collisions are ignored. Weights are in `WEIGHT_UNIT`: bytes once trained, so that the table stays in
the CPU's cache, and in training floats, each followed by the sum of its squared gradients.
"""

import math

from hmmapps.pos.model.hybrid.kernels.hashing import hash_key
from hmmapps.pos.model.morphology.kernels.proposals import (
    Counts,
    Proposals,
    find_relative,
    propose_analyses,
)
from hmmapps.pos.model.morphology.kernels.spelling import WORD
from hmmapps.pos.model.morphology.kernels.templates import N_BUNDLE_KEYS, N_KEYS, Text, fill_keys
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

Inventory = tuple[Array, Array, Array]
"""For each analysis, its value of each attribute or 0, (n_analyses, n_attributes); the number of
its attributes and then their columns, (n_analyses, n_attributes + 1); and each tag's role."""

Steps = tuple[Array, Array, Array, Array, Array, Array]
"""For each step of the lattice: its token, its number of candidates, and (N_KEYS + 2,) its keys,
the key for its relative, and that relative. For each candidate: its analysis, its score, and
(N_LEXICAL,) the keys of its counts."""

Scratch = tuple[Array, Array, Array, Array]
"""For each proposal, a score and its lexical keys; for each value, a sum and the token it is of."""

WEIGHT_UNIT = 1 / 32
MAX_CANDIDATES, N_LEXICAL = 10, 3
_MARGIN = 4.5  # A proposal that scores this much below the best is no candidate.
_BASE_WEIGHT = 0.7  # The weight of log P(analysis | word, tag) before any training.
_LEARNING_RATE, _PAIR_RATE, _MIN_GRADIENT = 0.04, 0.1, 0.005
_RELATIVE_KEY, _RELATIVE = N_KEYS, N_KEYS + 1


@inlined
def _visit(weights: Array, key: int, step: float, rate: float) -> float:
    """Return a key's weight, after an AdaGrad step if the gradient `step` is not zero."""
    row = unsigned(key) & unsigned(len(weights) - 1)
    if step:
        weights[row, 1] += step * step
        weights[row, 0] += rate / WEIGHT_UNIT * step / math.sqrt(weights[row, 1])
    return float(weights[row, 0])


@inlined
def _visit_value(
    weights: Array, values: Array, keys: Array, attribute: int, value: int, step: float
) -> float:
    """Sum the weights that a token gives to a value, with one for how its relative compares."""
    total, relative = 0.0, keys[_RELATIVE]
    for k in range(N_KEYS):
        total += _visit(weights, keys[k] + value, step, _LEARNING_RATE)
    if relative >= 0:
        is_shared = values[relative, attribute] == value
        total += _visit(weights, keys[_RELATIVE_KEY] + 2 * attribute + is_shared, step, _PAIR_RATE)
    return total


@inlined
def _visit_analysis(
    weights: Array, keys: Array, lexical: Array, analysis: int, step: float
) -> float:
    total = 0.0
    for k in range(N_BUNDLE_KEYS):
        total += _visit(weights, keys[k] - 1 - analysis, step, _LEARNING_RATE)
    for k in range(N_LEXICAL):
        total += _visit(weights, lexical[k], step, _LEARNING_RATE)
    return total


@inlined
def _to_bin(count: int) -> int:
    return count if count < 4 else 4 + (count >= 8) + (count >= 24)


@inlined
def _score_proposals(
    token: int,
    n: int,
    frequency: int,
    tag: int,
    keys: Array,
    inventory: Inventory,
    weights: Array,
    proposals: Proposals,
    scratch: Scratch,
) -> None:
    values, attributes, _ = inventory
    proposed, probabilities, word_counts = proposals
    scores, lexical, sums, summed_for = scratch
    for p in range(n):
        analysis = unsigned(proposed[p])
        log_prob, seen = math.log(probabilities[analysis]), _to_bin(word_counts[analysis])
        lexical[p, 0] = hash_key(31, _to_bin(frequency), 0, 0) + seen
        lexical[p, 1] = hash_key(32, frequency > 0, 0, 0) + int(-2 * log_prob)
        lexical[p, 2] = hash_key(33, tag, frequency > 0, 0) + (seen > 0)
        score = _visit_analysis(weights, keys, lexical[p], proposed[p], 0.0)
        for k in range(1, attributes[analysis, 0] + 1):
            attribute = attributes[analysis, unsigned(k)]
            value = values[analysis, attribute]
            if summed_for[unsigned(value)] != token:
                summed_for[value] = token
                sums[value] = _visit_value(weights, values, keys, attribute, value, 0.0)
            score += sums[unsigned(value)]
        scores[p] = _BASE_WEIGHT * log_prob + WEIGHT_UNIT * score


@inlined
def _keep_best(
    n: int, gold: int, proposed: Array, scratch: Scratch, steps: Steps, first: int
) -> int:
    """Make the best proposals, and any true one, the candidates from `first` on. Count them."""
    scores, lexical, _, _ = scratch
    _, _, _, analyses, kept_scores, kept_lexical = steps
    kept, floor = 0, -math.inf
    while kept < MAX_CANDIDATES:
        best, top = 0, -math.inf
        for p in range(n):
            best = p if scores[unsigned(p)] > top else best
            top = max(top, scores[unsigned(p)])
        if kept == MAX_CANDIDATES - 1 or scores[best] <= floor:
            for p in range(n if gold >= 0 else 0):
                if proposed[p] == gold and scores[p] > -math.inf:
                    best, floor = p, -math.inf
        if scores[best] <= floor:
            break
        analyses[first + kept], kept_scores[first + kept] = proposed[best], scores[best]
        for k in range(N_LEXICAL):
            kept_lexical[first + kept, k] = lexical[best, k]
        floor, scores[best] = kept_scores[first] - _MARGIN, -math.inf
        kept += 1
    return kept


@kernel
def score_candidates(
    lengths: Array,
    text: Text,
    counts: Counts,
    inventory: Inventory,
    weights: Array,
    proposals: Proposals,
    scratch: Scratch,
    steps: Steps,
    n_steps: Array,
) -> None:
    """Choose and score each token's candidates, and count each sentence's steps in `n_steps`.

        score(a) = _BASE_WEIGHT * log P(a | word, tag) + weights of a + sum_{value in a} weights

    `lengths` and `n_steps` are (n_sentences,). A token that is sure to have no features is no
    step, so that words agree across it. A true analysis that is not proposed stands alone: it has
    no gradient, but its neighbours see it.
    """
    spellings, words, tags, golds = text
    _, attributes, roles = inventory
    proposed, probabilities, _ = proposals
    tokens, n_candidates, all_keys, analyses, scores, _ = steps
    step = first = end = 0
    for sentence in range(len(lengths)):
        begin, end, n_steps[sentence] = end, end + lengths[sentence], 0
        for token in range(begin, end):
            spelling, tag, gold = spellings[words[token]], tags[token], golds[token]
            n, frequency, left_out = propose_analyses(counts, spelling, tag, gold, proposals)
            is_missed, keys = gold >= 0 and not probabilities[gold], all_keys[step]
            if n > 1 and not is_missed:
                fill_keys(text, roles, token, begin, end, frequency > 0, keys)
                keys[_RELATIVE], cut = find_relative(counts, spelling, tag, left_out)
                keys[_RELATIVE_KEY] = hash_key(30, tag, cut, frequency > 0)
                _score_proposals(
                    token, n, frequency, tag, keys, inventory, weights, proposals, scratch
                )
                kept = _keep_best(n, gold, proposed, scratch, steps, first)
            else:
                analyses[first], scores[first] = gold if is_missed else proposed[0], 0.0
                kept = 1 if n or is_missed else 0
            for p in range(n):
                probabilities[proposed[p]] = 0.0
            if kept > 1 or (kept and attributes[analyses[first], 0]):
                tokens[step], n_candidates[step] = token, kept
                step, first, n_steps[sentence] = step + 1, first + kept, n_steps[sentence] + 1


@inlined
def _make_pair_keys(text: Text, earlier: int, later: int) -> tuple[int, int, int]:
    """Return the keys of two tokens, from the most general, given what stands between them."""
    spellings, words, tags, _ = text
    between = 0 if later == earlier + 1 else 1 + 2 * tags[later - 1] + (later > earlier + 2)
    return (
        hash_key(40, between, 0, 0),
        hash_key(41, between, tags[earlier], tags[later]),
        hash_key(42, between, spellings[words[earlier], WORD], tags[later]),
    )


@inlined
def _visit_pair(
    weights: Array, inventory: Inventory, keys: tuple[int, int, int], a: int, b: int, step: float
) -> float:
    """Sum the weights for two analyses, and for how each attribute that both have compares."""
    values, attributes, _ = inventory
    total, differences = 0.0, 0
    for k in range(1, attributes[b, 0] + 1):
        attribute = attributes[unsigned(b), unsigned(k)]
        earlier, later = values[unsigned(a), attribute], values[unsigned(b), attribute]
        if earlier:
            outcome = unsigned(2 * attribute + (earlier == later))
            differences |= (earlier != later) << attribute
            total += _visit(weights, keys[0] + outcome, step, _PAIR_RATE)
            total += _visit(weights, keys[1] + outcome, step, _PAIR_RATE)
            total += _visit(weights, keys[2] + outcome, step, _PAIR_RATE)
            total += _visit(weights, keys[1] + unsigned(67 * earlier + later), step, _PAIR_RATE)
    total += _visit(weights, hash_key(43, keys[1], differences, 0), step, _PAIR_RATE)
    total += _visit(weights, hash_key(44, keys[0], a, b), step, _PAIR_RATE)
    return WEIGHT_UNIT * total


@kernel
def score_pairs(
    n_steps: Array, text: Text, inventory: Inventory, weights: Array, steps: Steps, scores: Array
) -> None:
    """Fill in `scores`, (n_pairs,) zeros, for the candidates of adjacent steps, as `Lattice` wants.

    score(a, b) = weights of (a, b) + sum_{attribute of both} weights of their two values
    """
    tokens, counts, _, analyses, _, _ = steps
    step = first = pair = 0
    for sentence in range(len(n_steps)):
        for position in range(n_steps[sentence]):
            n, before = counts[step], counts[step - 1] if position else 1
            if position and n * before > 1:
                keys = _make_pair_keys(text, tokens[step - 1], tokens[step])
                for i in range(before):
                    for j in range(n):
                        a, b = analyses[first - before + i], analyses[first + j]
                        scores[pair + i * n + j] = _visit_pair(weights, inventory, keys, a, b, 0.0)
            step, first, pair = step + 1, first + n, pair + n * before


@kernel
def update_weights(
    n_steps: Array,
    text: Text,
    inventory: Inventory,
    weights: Array,
    steps: Steps,
    posteriors: tuple[Array, Array],
    sums: Array,
) -> None:
    """Take an AdaGrad step on the conditional log likelihood of the true analyses.

        gradient = [the candidate or pair is the true one] - its posterior probability

    `posteriors` are (n_candidates,) and (n_pairs,). `sums` is (n_values + 1,) zeros, in which the
    gradients of a token's candidates are added up for each value.
    """
    tokens, counts, all_keys, analyses, _, lexical = steps
    (values, attributes, _), golds = inventory, text[3]
    step = first = pair = 0
    for sentence in range(len(n_steps)):
        for position in range(n_steps[sentence]):
            n, before = counts[step], counts[step - 1] if position else 1
            keys, gold = all_keys[step], golds[tokens[step]]
            for c in range(first, first + n if n > 1 else 0):
                gradient = (analyses[c] == gold) - posteriors[0][c]
                if abs(gradient) > _MIN_GRADIENT:
                    _visit_analysis(weights, keys, lexical[c], analyses[c], gradient)
                for k in range(1, attributes[analyses[c], 0] + 1):
                    sums[values[analyses[c], attributes[analyses[c], k]]] += gradient
            for c in range(first, first + n if n > 1 else 0):
                for k in range(1, attributes[analyses[c], 0] + 1):
                    attribute = attributes[analyses[c], k]
                    value = values[analyses[c], attribute]
                    if abs(sums[value]) > _MIN_GRADIENT:
                        _visit_value(weights, values, keys, attribute, value, sums[value])
                    sums[value] = 0.0
            if position and n * before > 1:
                pair_keys = _make_pair_keys(text, tokens[step - 1], tokens[step])
                for i in range(before):
                    for j in range(n):
                        a, b = analyses[first - before + i], analyses[first + j]
                        is_true = a == golds[tokens[step - 1]] and b == gold
                        gradient = is_true - posteriors[1][pair + i * n + j]
                        if abs(gradient) > _MIN_GRADIENT:
                            _visit_pair(weights, inventory, pair_keys, a, b, gradient)
            step, first, pair = step + 1, first + n, pair + n * before
