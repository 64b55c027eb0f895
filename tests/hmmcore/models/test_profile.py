"""`Profile` against every path of small models, and against a plain recursion in logarithms."""

from collections import Counter, namedtuple
from itertools import pairwise

import numpy as np
import pytest

import hmmcore
from hmmcore import InputError, Profile, Spans

MM, MI, MD, IM, II, DM, DD = range(7)
Pass = namedtuple("Pass", "begin states links")


def random_profile(rng, n_columns, n_symbols=3, zeros=0.15):
    odds = rng.gamma(1, 1.5, (n_columns, n_symbols)) * (rng.random((n_columns, n_symbols)) > zeros)
    links = rng.random((n_columns - 1, 7)) * (rng.random((n_columns - 1, 7)) > zeros)
    return Profile(odds, links, rng.random(n_columns), rng.random(n_columns))


def make_spans(sequences):
    return Spans.packed(np.concatenate(sequences).astype(int), [len(x) for x in sequences])


def enumerate_passes(profile, x, begin):
    """Each pass that begins at this step, after its weight."""

    def extend(kind, k, weight, states, links):
        if kind != "D":
            if begin + len(states) == len(x):
                return
            weight *= profile.odds[k, x[begin + len(states)]] if kind == "M" else 1
            states = (*states, 2 * k + (kind == "I"))
        if kind == "M":
            yield weight * profile.exits[k], Pass(begin, states, links)
        for link, name in enumerate(Profile.LINKS):
            if name[0] == kind and k + 1 < profile.n_columns:
                taken = weight * profile.links[k, link]
                yield from extend(name[1], k + (name[1] != "I"), taken, states, (*links, (k, link)))

    for k in range(profile.n_columns):
        yield from extend("M", k, profile.entries[k], (), ())


def enumerate_paths(profile, x, loop, repeat, start=0):
    for begin in range(start, len(x)):
        for weight, first in enumerate_passes(profile, x, begin):
            weight *= loop ** (begin - start) * (1 - loop)
            end = begin + len(first.states)
            yield weight * (1 - repeat) * loop ** (len(x) - end) * (1 - loop), (first,)
            for rest, others in enumerate_paths(profile, x, loop, repeat, end):
                yield weight * repeat * rest, (first, *others)


def plain_log_odds(profile, x, loop, repeat, join=np.logaddexp):
    with np.errstate(divide="ignore"):
        odds, to = np.log(profile.odds), np.log(profile.links)
    match, insert, delete = np.full((3, profile.n_columns), -np.inf)
    waiting, finished = 0.0, -np.inf
    for symbol in x:
        reached = waiting + np.log(1 - loop) + np.log(profile.entries)
        for state, link in (match, MM), (insert, IM), (delete, DM):
            reached[1:] = join(reached[1:], state[:-1] + to[:, link])
        insert[:-1] = join(match[:-1] + to[:, MI], insert[:-1] + to[:, II])
        match = reached + odds[:, symbol]
        for k in range(profile.n_columns - 1):
            delete[k + 1] = join(match[k] + to[k, MD], delete[k] + to[k, DD])
        leaving = join.reduce(match + np.log(profile.exits))
        waiting = join(waiting + np.log(loop), leaving + np.log(repeat))
        finished = join(finished + np.log(loop), leaving)
    return finished + np.log((1 - loop) * (1 - repeat))


def score_path(profile, x, loop, repeat, begins, paths):
    """The log odds of the path that `viterbi` describes."""
    total = np.log(loop) * (len(x) - sum(map(len, paths))) + np.log(1 - loop) * (len(paths) + 1)
    total += np.log(repeat) * (len(paths) - 1) + np.log(1 - repeat)
    for begin, states in zip(begins, paths, strict=True):
        columns, inserted = np.divmod(states, 2)
        factors = [profile.entries[columns[0]], profile.exits[columns[-1]]]
        factors += list(profile.odds[columns, x[begin : begin + len(states)]][inserted == 0])
        for step, (k, j) in enumerate(pairwise(columns)):
            if j <= k + 1:
                name = "MI"[inserted[step]] + "MI"[inserted[step + 1]]
                factors.append(profile.links[k, Profile.LINKS.index(name)])
            else:
                factors += [profile.links[k, MD], *profile.links[k + 1 : j - 1, DD]]
                factors.append(profile.links[j - 1, DM])
        total += np.log(factors).sum()
    return total


@pytest.mark.parametrize("seed", range(12))
def test_every_method_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    profile = random_profile(rng, 1 + seed % 5)
    sequences = [rng.integers(3, size=n) for n in (3, 0, 4, 1)]
    x, loops, weights = make_spans(sequences), rng.uniform(0.2, 0.9, 4), rng.random(4)
    totals, bests, usage = np.zeros(4), np.zeros(4), np.zeros((4, profile.n_columns))
    inside, continuing = np.zeros((2, 8))
    matches, links = np.zeros(profile.odds.shape), np.zeros(profile.links.shape)
    for s, sequence in enumerate(sequences):
        paths = [path for path in enumerate_paths(profile, sequence, loops[s], 0.3) if path[0]]
        totals[s], bests[s] = sum(w for w, _ in paths), max((w for w, _ in paths), default=0)
        for weight, passes in paths:
            posterior = weight / totals[s]
            for begin, states, taken in passes:
                first = x.begins[s] + begin
                inside[first : first + len(states)] += posterior
                continuing[first : first + len(states) - 1] += posterior
                for step, state in enumerate(states, begin):
                    usage[s, state // 2] += posterior * (state % 2 == 0)
                    matches[state // 2, sequence[step]] += posterior * weights[s] * (state % 2 == 0)
                for link in taken:
                    links[link] += posterior * weights[s]

    close = {"rtol": 1e-10, "atol": 1e-13}
    np.testing.assert_allclose(np.exp(profile.log_odds(x, loops, 0.3)), totals, **close)
    np.testing.assert_allclose(np.exp(profile.viterbi(x, loops, 0.3).log_odds), bests, **close)
    np.testing.assert_allclose(profile.coverage(x, loops, 0.3)[2:], [inside, continuing], **close)
    some = profile.coverage(x, loops, 0.3, least=[np.inf, np.inf, -np.inf, np.inf])
    assert list(some.covered) == [False, False, True, False]
    np.testing.assert_allclose(np.exp(some.log_odds), totals, **close)
    np.testing.assert_allclose(some.inside, inside[3:7], **close)
    np.testing.assert_allclose(profile.usage(x, loops, 0.3).matches, usage, **close)
    counts = profile.counts(x, loops, 0.3, weights)
    np.testing.assert_allclose(counts.matches, matches, **close)
    np.testing.assert_allclose(counts.links, links, **close)


def lay_out(passes, length):
    """A path as `sample_paths` gives it: each step's state, and the steps that open a pass."""
    states = [-1] * length
    for each in passes:
        states[each.begin : each.begin + len(each.states)] = each.states
    return tuple(states), tuple(each.begin for each in passes)


@pytest.mark.parametrize("seed", range(6))
def test_sampled_paths_have_their_posterior_probabilities(seed):
    rng, n = np.random.default_rng(seed), 20_000
    profile, sequence = random_profile(rng, 2 + seed % 3, zeros=0.05), rng.integers(3, size=3)
    if seed % 2:  # which may also leave by a delete state
        profile = Profile.local(profile.odds, profile.links / 2)
    exact = Counter()
    for weight, passes in enumerate_paths(profile, sequence, 0.6, 0.3):
        exact[lay_out(passes, 3)] += weight
    states, opens = profile.sample_paths(make_spans([[0, 1], sequence]), 0.6, 0.3, n, seed)
    rows, counts = np.unique(np.hstack([states[:, 2:], opens[:, 2:]]), axis=0, return_counts=True)
    drawn = {
        (tuple(row[:3]), tuple(np.flatnonzero(row[3:]))): count
        for row, count in zip(rows, counts, strict=True)
    }
    assert all(exact[path] > 0 for path in drawn)
    for path, weight in exact.items():
        expected = n * weight / exact.total()
        assert abs(drawn.get(path, 0) - expected) < 4.5 * np.sqrt(expected) + 2
    alone = profile.sample_paths(make_spans([sequence]), 0.6, 0.3, n, seed)
    np.testing.assert_array_equal(alone.states, states[:, 2:])


@pytest.mark.parametrize("seed", range(12))
def test_the_alignment_has_the_highest_expected_accuracy(seed):
    rng = np.random.default_rng(seed)
    n_columns = (1, 2, 3, 4, 5, 8, 9, 19)[seed % 8]  # The last ones span several vectors.
    profile = random_profile(rng, n_columns, zeros=0)
    sequences = [rng.integers(3, size=n) for n in ((5, 0, 1, 4) if n_columns < 8 else (3, 0, 1, 2))]
    x = make_spans(sequences)
    found = profile.align(x, 0.3)
    assert list(found.sequences) == [0, 2, 3]
    np.testing.assert_allclose(found.matches, profile.usage(x, 0.3, Profile.LEAST).matches)

    for s, begin, states in zip(found.sequences, found.begins, found.states, strict=True):
        length, weights, posteriors = len(sequences[s]), Counter(), Counter()
        for first in range(length):
            for weight, each in enumerate_passes(profile, sequences[s], first):
                rest = length - first - len(each.states)
                path = ("N",) * first + each.states + ("C",) * rest
                weights[path] += weight * 0.3 ** (first + rest)
        for path, weight in weights.items():
            posteriors.update(dict.fromkeys(enumerate(path), weight / weights.total()))
        gains = {path: sum(posteriors[step] for step in enumerate(path)) for path in weights}
        own = ("N",) * (begin - x.begins[s]) + tuple(states)
        own += ("C",) * (length - len(own))
        assert gains[own] == pytest.approx(max(gains.values()))
        assert found.accuracy[s] == pytest.approx(gains[own] / length)


def test_many_profiles_are_prefiltered_like_each_alone():
    rng = np.random.default_rng(0)
    profiles = [random_profile(rng, n, zeros=0) for n in (130, 1, 126, 300)]
    x = make_spans([rng.integers(3, size=n) for n in (40, 0, 400)])
    log_odds = np.log(np.vstack([profile.odds for profile in profiles])).T
    found = hmmcore.best_diagonals(log_odds, [p.n_columns for p in profiles], x)
    np.testing.assert_array_equal(found, [profile.best_diagonals(x) for profile in profiles])
    with pytest.raises(InputError, match="n_columns"):
        hmmcore.best_diagonals(log_odds, [130], x)


@pytest.mark.parametrize("n_columns", [7, 8, 9, 16, 17, 41])
@pytest.mark.parametrize("repeat", [0.5, Profile.LEAST])
def test_wide_profiles_agree_with_a_plain_recursion(n_columns, repeat):
    rng = np.random.default_rng(n_columns)
    base = random_profile(rng, n_columns, zeros=0.02)
    links = base.links.copy()
    links[:, DD] **= 0.05  # so that long chains of silent states count
    profile = Profile(base.odds**3, links, base.entries**20 + 1e-40, base.exits**20 + 1e-40)
    sequences = [rng.integers(3, size=n) for n in (60, 2, 25)]
    x = make_spans(sequences)
    sums, best = profile.log_odds(x, 0.8, repeat), profile.viterbi(x, 0.8, repeat)
    for s, sequence in enumerate(sequences):
        assert sums[s] == pytest.approx(plain_log_odds(profile, sequence, 0.8, repeat))
        expected = plain_log_odds(profile, sequence, 0.8, repeat, np.maximum)
        own = np.flatnonzero(best.sequences == s)
        path = best.begins[own] - x.begins[s], [best.states[index] for index in own]
        assert best.log_odds[s] == pytest.approx(expected)
        assert score_path(profile, sequence, 0.8, repeat, *path) == pytest.approx(expected)


@pytest.mark.parametrize("repeat", [0.5, Profile.LEAST])
def test_passes_of_thousands_of_bits_lose_nothing(repeat):
    motif = np.random.default_rng(0).integers(4, size=90)
    odds = np.where(motif[:, None] == np.arange(4), 1e8, 1e-8)
    profile = Profile.local(odds, np.tile([0.9, 0.05, 0.05, 0.5, 0.5, 0.5, 0.5], (89, 1)))
    sequence = np.concatenate([motif[:60], motif])
    x = make_spans([sequence])
    expected = plain_log_odds(profile, sequence, 0.9, repeat)
    assert profile.log_odds(x, 0.9, repeat) == pytest.approx([expected], rel=1e-12)
    assert list(profile.viterbi(x, 0.9, repeat).begins) == [0, 60]
    assert profile.usage(x, 0.9, repeat).matches.sum() == pytest.approx(150)
    assert profile.coverage(x, 0.9, repeat).inside == pytest.approx(1, abs=1e-4)


def test_counts_are_the_gradient_of_the_log_odds():
    rng = np.random.default_rng(1)
    profile = random_profile(rng, 21, zeros=0)
    x = make_spans([rng.integers(3, size=300) for _ in range(40)])  # several jobs, and rescaling
    counts = profile.counts(x, 0.9, 0.4)
    of_odds, of_links = rng.random(profile.odds.shape), rng.random(profile.links.shape)

    def perturb(size):
        odds, links = profile.odds * np.exp(size * of_odds), profile.links * np.exp(size * of_links)
        return Profile(odds, links, profile.entries, profile.exits).log_odds(x, 0.9, 0.4).sum()

    slope = (counts.matches * of_odds).sum() + (counts.links * of_links).sum()
    assert (perturb(1e-6) - perturb(-1e-6)) / 2e-6 == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("n_columns", [1, 5, 126, 127, 128, 300])
def test_the_prefilter_finds_the_best_diagonal(n_columns):
    rng = np.random.default_rng(n_columns)
    quarters = rng.integers(-16, 9, (n_columns, 5))
    profile = Profile.local(2 ** (quarters / 4), np.full((n_columns - 1, 7), 0.3))
    best = quarters.argmax(axis=1)
    sequences = [rng.integers(5, size=n) for n in (0, 1, 40, 700)]
    sequences += [best, np.concatenate([best[-20:], best[:20]]), np.tile(best[-9:], 50)]
    expected = []
    for sequence in sequences:
        runs, highest = np.zeros(n_columns), 0
        for symbol in sequence:
            runs = np.maximum(np.append(0, runs[:-1]) + quarters[:, symbol], 0)
            highest = max(highest, runs.max())
        expected.append(min(highest, 255) / 4 * np.log(2))
    assert profile.best_diagonals(make_spans(sequences)) == pytest.approx(expected)


def test_a_local_profile_gives_its_passes_a_total_weight_of_one():
    links = np.tile([0.8, 0, 0.2, 1, 0, 0.6, 0.4], (4, 1))
    profile = Profile.local(np.ones((5, 1)), links, first_match=0.7)
    assert sum(w for w, _ in enumerate_passes(profile, [0] * 5, 0)) == pytest.approx(1)


def test_threads_change_no_bit():
    rng = np.random.default_rng(2)
    profile, x = random_profile(rng, 30), make_spans([rng.integers(3, size=200) for _ in range(90)])
    before, results = hmmcore.get_threads(), []
    try:
        for count in 1, 3:
            hmmcore.set_threads(count)
            results.append(b"".join(part.tobytes() for part in profile.counts(x, 0.9, 0.5)))
    finally:
        hmmcore.set_threads(before)
    assert results[0] == results[1]


def test_no_sequences_give_no_results():
    profile, x = random_profile(np.random.default_rng(0), 3), Spans([], [], [])
    assert len(profile.best_diagonals(x)) == len(profile.log_odds(x, 0.5, 0.5)) == 0
    assert profile.viterbi(x, 0.5, 0.5).states == []
    assert len(profile.coverage(x, 0.5, 0.5).inside) == 0
    assert not profile.counts(x, 0.5, 0.5).matches.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: Spans([0, 1], [0], [3]), r"ends\[0\] is 3"),
        (lambda p: Spans([0, 1], [2], [1]), "no less than its begin"),
        (lambda p: Spans([0, -1], [0], [1]), r"symbols\[1\] is -1"),
        (lambda p: p.log_odds(Spans([3], [0], [1]), 0.5, 0.5), "holds the symbol 3"),
        (lambda p: p.best_diagonals(Spans([3], [0], [1])), "holds the symbol 3"),
        (lambda p: p.log_odds(Spans([0], [0], [1]), [0.5, 0.5], 0.5), "loop must be"),
        (lambda p: p.log_odds(Spans([0], [0], [1]), 0.5, 0), "repeat is 0"),
        (lambda p: Profile(p.odds, p.links[1:], p.entries, p.exits), "links must be"),
        (lambda p: Profile(p.odds, p.links * np.nan, p.entries, p.exits), r"links\[0, 0\] is nan"),
        (lambda p: Profile(p.odds, p.links, 0 * p.entries, p.exits), r"entries\[0\] is 0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(random_profile(np.random.default_rng(0), 3))
