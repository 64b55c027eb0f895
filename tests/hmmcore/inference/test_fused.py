"""The fused passes of a small, dense model give the results of the plain recursion, or give way."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmcore import HMM, Categorical, Gaussian, Sequences, fit
from hmmcore.inference import fused
from hmmcore.inference.tiling import plans
from hmmcore.kernels import numba_hooks
from hmmcore.kernels.fused import callees
from hmmcore.kernels.sweep.layout import cut_tiles
from reference import by_recursion, path_score, random_model, sticky

LENGTHS = [5, 0, 4000, 1, 40, 0, 0, 1030, *[7] * 200, 3]


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(plans, "_CACHED_CELLS", 64)
    monkeypatch.setattr(plans, "_MAX_CELLS", 3000)
    monkeypatch.setattr(plans, "_FUSED_JOB_CELLS", 6000)


def make_family(kind, rng):
    if kind == "symbols":
        return Categorical(rng.dirichlet(np.ones(5), 3))
    shape = (3, 2) if kind == "two features" else 3
    return Gaussian(rng.normal(size=shape), rng.uniform(0.2, 1, shape))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("kind", ["one feature", "two features", "symbols"])
def test_every_pass_equals_the_recursion(kind, is_weighted):
    rng = np.random.default_rng(0)
    model = random_model(rng, make_family(kind, rng))
    x = model.sample(sum(LENGTHS), 0).observations
    weights = rng.uniform(0.1, 3, len(LENGTHS)) if is_weighted else np.ones(len(LENGTHS))
    given_weights = weights if is_weighted else None
    passes = model.inference(Sequences(x, LENGTHS), weights=given_weights).fuse()

    ends, is_filled = np.cumsum(LENGTHS)[:-1], np.array(LENGTHS) > 0
    scores = [part for part in np.split(model.emissions.log_density(x), ends) if len(part)]
    truths, own = [by_recursion(model, part) for part in scores], weights[is_filled]
    likelihood = own @ [truth.log_likelihood for truth in truths]
    assert passes.log_likelihood() == pytest.approx(likelihood, rel=1e-12)

    path, best = passes.viterbi()
    paths = [part for part in np.split(path, ends) if len(part)]
    assert best == pytest.approx(sum(truth.best for truth in truths), rel=1e-12)
    assert best == pytest.approx(sum(map(path_score, [model] * len(paths), scores, paths)))

    score, starts, transitions, statistics = passes.count()
    assert score == pytest.approx(likelihood, rel=1e-12)
    assert np.allclose(starts, own @ [truth.smoothed[0] for truth in truths])
    assert np.allclose(transitions, own @ [truth.moves.ravel() for truth in truths])
    gamma = np.vstack([truth.smoothed for truth in truths]) * weights.repeat(LENGTHS)[:, None]
    for found, expected in zip(statistics, model.emissions.statistics(x, gamma), strict=True):
        assert np.allclose(found, expected)


@pytest.mark.parametrize("begin", range(0, 4000, 800))
def test_tiles_that_disagree_give_way(begin):
    family = Categorical([[0.45, 0.05, 0.5], [0.05, 0.45, 0.5]])
    model = HMM([0.9, 0.1], [[0.999, 0.001], [0.002, 0.998]], family)
    x = np.random.default_rng(0).integers(2, size=6000)
    x[begin : begin + 2000] = 2
    passes, truth = model.inference(x).fuse(), by_recursion(model, family.log_density(x))
    assert passes.log_likelihood() is passes.viterbi() is passes.count() is None
    assert model.log_likelihood(x) == pytest.approx(truth.log_likelihood, rel=1e-12)


def test_an_outlier_that_only_an_impossible_start_explains():
    model = HMM([0.5, 0.5, 0], np.full((3, 3), 1 / 3), Gaussian([0, 1, 0], [1, 1, 1e30]))
    x = Sequences([1e9, 0.0, 1e9, 1.0], [2, 2])
    assert model.inference(x).fuse().viterbi() is None
    assert model.viterbi(x).states.tolist() == [1, 0, 1, 1]


def test_arrays_may_be_read_only_as_a_cluster_delivers_them():
    model, x = sticky(Gaussian([0, 2], [1, 1])), Sequences(np.arange(9.0), [4, 5])
    expected = sticky(model.emissions).inference(x).fuse().count()[0]
    for array in x.values, x.bounds, model.chain.part.probabilities:
        array.setflags(write=False)
    assert model.inference(x).fuse().count()[0] == expected


@pytest.mark.parametrize("stated", [-5, -1000, np.nan, np.inf, 0])
def test_no_stated_mixing_time_changes_a_result(stated, monkeypatch):
    model = sticky(Gaussian([0, 2], [1, 1]))
    x = model.sample(5000, 0).observations
    monkeypatch.setattr(model.chain.part, "mixing_time", lambda: stated)
    truth = by_recursion(model, model.emissions.log_density(x))
    assert model.log_likelihood(x) == pytest.approx(truth.log_likelihood, rel=1e-12)
    assert model.viterbi(x).log_prob == pytest.approx(truth.best, rel=1e-12)


def test_the_number_of_threads_changes_no_bit(threads):
    model, found = sticky(Gaussian([0, 2, 4], [1, 1, 1]), 0.5), []
    x = model.sample(20_000, 0).observations
    for count in 1, 2:
        threads(count)
        score, starts, transitions, _ = model.inference(x).fuse().count()
        found.append((score, *starts, *transitions))
    assert found[0] == found[1]


def test_the_general_code_runs_if_numba_gives_no_address(monkeypatch):
    model, x = sticky(Gaussian([0, 2], [1, 1])), Sequences(np.arange(9.0), [9])
    expected = model.inference(x).fuse().log_likelihood()
    monkeypatch.setattr(numba_hooks, "_find", lambda *_: None)
    monkeypatch.setattr(callees, "locate", callees.locate.__wrapped__)
    monkeypatch.setattr(fused, "locate_callees", fused.locate_callees.__wrapped__)
    assert model.inference(x).fuse().log_likelihood() is None
    assert model.log_likelihood(x) == pytest.approx(expected)
    assert model.log_likelihood(x.values) == pytest.approx(expected)
    assert fit(np.arange(40.0), Gaussian, 2).converged


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 60), min_size=1), st.integers(1, 40), st.integers(0, 9))
def test_tiles_cover_each_step_once_and_keep_margins_within_a_sequence(lengths, capacity, margin):
    bounds, total = np.cumsum([0, *lengths]), sum(lengths)
    tiles, covered = np.empty((2 * total // capacity + 1, 6), np.int64), 0
    count = cut_tiles(bounds, total, capacity, margin, margin, tiles)
    assert count <= len(tiles)
    for begin, steps, first, last, low, high in tiles[:count].tolist():
        assert begin + first == covered
        assert 0 < last - first <= capacity
        assert begin == max(covered - margin, bounds[bounds <= covered].max())
        covered = begin + last
        assert begin + steps == min(covered + margin, bounds[bounds >= covered].min())
        assert {*bounds[low:high]} == {*bounds[(bounds >= begin) & (bounds <= begin + steps)]}
    assert covered == total
