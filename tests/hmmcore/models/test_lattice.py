"""The lattice search against enumeration of every path."""

import itertools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from hmmcore import ImpossibleSequenceError, InputError, Lattice, SecondOrder

LABELS = 5


def random_lattice(seed):
    rng = np.random.default_rng(seed)

    def scores(shape):
        return np.where(
            rng.random(shape) < 0.05 * (seed % 3), -np.inf, rng.normal(0, 4 ** (seed % 5), shape)
        )

    chain = SecondOrder(rng.integers(9, size=(LABELS + 1,) * 2), scores((9, LABELS + 1)))
    lengths = rng.integers(0, 6, size=3)
    counts = rng.integers(1, 4, size=lengths.sum())
    labels = [label for count in counts for label in rng.permutation(LABELS)[:count]]
    plain = Lattice(chain, lengths, counts, labels, scores(len(labels)))
    return (
        Lattice(chain, lengths, counts, labels, plain.scores, scores(plain.pair_offsets[-1]))
        if seed % 2
        else plain
    )


def enumerate_paths(lattice, begin, end):
    """Each path's score, candidates, pairs and cells."""
    table, rows = lattice.chain.table, lattice.chain.rows
    counts = np.diff(lattice.offsets)[begin:end]
    for choice in itertools.product(*map(range, counts)):
        candidates = lattice.offsets[begin:end] + choice
        pairs = lattice.pair_offsets[begin:end] + (0, *choice[:-1]) * counts + choice
        labels = np.array([LABELS, LABELS, *lattice.labels[candidates], LABELS])
        cells = rows[labels[:-2], labels[1:-1]] * (LABELS + 1) + labels[2:]
        score = lattice.scores[candidates].sum() + table.ravel()[cells].sum()
        yield (
            score + (lattice.pair_scores[pairs].sum() if len(lattice.pair_scores) else 0),
            candidates,
            pairs,
            cells,
        )


@pytest.mark.parametrize("seed", range(90))
def test_agrees_with_enumeration(seed):
    lattice = random_lattice(seed)
    spans = {
        k: span for k, span in enumerate(itertools.pairwise(lattice.bounds)) if span[0] < span[1]
    }
    paths = {
        k: sorted(enumerate_paths(lattice, *span), key=lambda path: -path[0])
        for k, span in spans.items()
    }
    if any(ranked[0][0] == -np.inf for ranked in paths.values()):
        with pytest.raises(ImpossibleSequenceError):
            lattice.viterbi()
        return
    best, posterior, top = lattice.viterbi(), lattice.posterior(cells=True), lattice.n_best(7)
    expected = [
        np.zeros(size) for size in (len(lattice.labels), lattice.pair_offsets[-1], 9 * (LABELS + 1))
    ]
    for k, ranked in paths.items():
        total = logsumexp([path[0] for path in ranked])
        assert_allclose(posterior.log_totals[k], total)
        for score, *parts in ranked:
            for sums, part in zip(expected, parts, strict=True):
                np.add.at(sums, part, np.exp(score - total))
        score_of = {tuple(lattice.labels[path[1]]): path[0] for path in ranked}
        possible = [path[0] for path in ranked[:7] if path[0] > -np.inf]
        assert_allclose(score_of[tuple(best.states[slice(*spans[k])])], possible[0])
        assert_allclose([path.log_prob for path in top[k]], possible)
        assert_allclose([score_of.pop(tuple(path.states)) for path in top[k]], possible)
    assert_allclose(best.log_prob, sum(ranked[0][0] for ranked in paths.values()))
    assert_allclose(posterior.candidates, expected[0], atol=1e-9)
    assert_allclose(posterior.pairs, expected[1], atol=1e-9)
    assert_allclose(
        np.bincount(posterior.cells, posterior.cell_counts, 9 * (LABELS + 1)),
        expected[2],
        atol=1e-9,
    )


def test_skipping_the_checks_changes_no_result():
    lattice = random_lattice(3)
    sizes = np.diff(lattice.bounds), np.diff(lattice.offsets)
    given = (lattice.chain, *sizes, lattice.labels, lattice.scores, lattice.pair_scores)
    np.testing.assert_equal(Lattice(*given, check=False).posterior(), lattice.posterior())


def garden_path(penalty):
    """Label 0 leads by 3 at first, but costs `penalty` at the end."""
    table = np.zeros((2, 3))
    table[1, 2] = -penalty
    rows = np.zeros((3, 3), int)
    rows[0] = 1
    return Lattice(SecondOrder(rows, table), [2], [2, 1], [0, 1, 1], [3, 0, 0])


def test_only_a_narrow_beam_misses_the_best_path():
    assert_array_equal(garden_path(10).viterbi().states, [1, 1])
    assert_array_equal(garden_path(10).viterbi(beam=4).states, [1, 1])
    assert_array_equal(garden_path(10).viterbi(beam=2).states, [0, 1])
    assert_allclose(garden_path(10).posterior(beam=2).candidates, [1, 0, 1])


def test_a_restriction_rules_candidates_out_of_a_copy():
    lattice = garden_path(10)
    assert_array_equal(lattice.restricted([True, False, True]).viterbi().states, [0, 1])
    assert_array_equal(lattice.viterbi().states, [1, 1])


def test_a_beam_that_loses_every_path_is_given_up():
    assert_array_equal(garden_path(np.inf).viterbi(beam=2).states, [1, 1])


CHAIN = SecondOrder(np.zeros((3, 3), int), np.zeros((1, 3)))
BAD = {
    "rows[0, 0] is 1": lambda: SecondOrder(np.ones((3, 3), int), np.zeros((1, 3))),
    "rows has shape (2, 2)": lambda: SecondOrder(np.zeros((2, 2), int), np.zeros((1, 3))),
    "labels[0] is 2": lambda: Lattice(CHAIN, [1], [1], [2], [0]),
    "counts[1] is 0": lambda: Lattice(CHAIN, [2], [1, 0], [1], [0]),
    "lengths add up to 2": lambda: Lattice(CHAIN, [1, 1], [1], [1], [0]),
    "scores[0] is nan": lambda: Lattice(CHAIN, [1], [1], [1], [np.nan]),
    "pair_scores has 1 entries, but 2": lambda: Lattice(CHAIN, [1], [2], [0, 1], [0, 0], [0]),
    "beam is -1": lambda: Lattice(CHAIN, [1], [1], [1], [0]).viterbi(-1),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(InputError, match=re.escape(message)):
        BAD[message]()
