"""The ends of islands."""

from itertools import combinations

import numpy as np
import pytest
from Bio.Seq import Seq

from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.model.steps.extents import find_dense_segments
from hmmcore import read_archive, write_archive
from islands import BACKGROUND, ISLAND, find_intervals


def enumerate_maximal_segments(positions, breaks, spacing):
    def score(a, b):
        return spacing * (b - a) - (positions[b] - positions[a])

    best = [
        (a, b)
        for a, b in combinations(range(len(positions)), 2)
        if not any(positions[a] < point <= positions[b] for point in breaks)
        and score(a, b) > 0
        and all(
            score(*part) < score(a, b) for part in set(combinations(range(a, b + 1), 2)) - {(a, b)}
        )
    ]
    kept = [(a, b) for a, b in best if sum(c <= a and b <= d for c, d in best) == 1]
    return [[positions[a], positions[b] + 2] for a, b in kept]


@pytest.mark.parametrize("seed", range(60))
def test_segments_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    positions = np.cumsum(rng.integers(2, 9, seed % 25))
    breaks = np.sort(rng.integers(0, 130, seed % 4))
    found = find_dense_segments(positions, breaks, 5).tolist()
    assert found == enumerate_maximal_segments(positions, breaks, 5)


def test_an_island_spans_a_dip_that_both_sides_make_up_for():
    assert find_intervals(ISLAND + BACKGROUND[:300] + ISLAND) == [(0, 1304)]
    assert len(find_intervals(ISLAND + BACKGROUND[:500] + ISLAND)) == 2


@pytest.mark.parametrize(("n_steps", "spacings"), [(0, range(11, 15)), (8, range(15, 23))])
def test_the_spacing_is_learnt_from_the_labels(n_steps, spacings):
    """Each island tails off, with CpGs 14 and then 22 bases apart."""
    unit = BACKGROUND + ISLAND + "AGGCTGAGCCTGCG" * 8 + "AGGCTGAGCCTGGGCCAGGACG" * 8
    starts = range(len(BACKGROUND), 5 * len(unit), len(unit))
    known = [(start, start + len(ISLAND) + 14 * n_steps) for start in starts]
    model = adapter.train(Seq(unit * 5), labels={"sequence1": known})
    assert model.spacing in spacings
    assert find_intervals(unit * 5, model=model) == known


def test_a_model_of_the_first_release_reads_neither_case_nor_spacing(tmp_path):
    adapter.save(adapter.default_model(), path := tmp_path / "model.hmmz")
    content = read_archive(path, "cpg")
    write_archive(path, "cpg", {key: content[key] for key in ("hmm", "repeats")})
    assert find_intervals(BACKGROUND + ISLAND.lower(), model=path) == [(2000, 2502)]
    tailing = ISLAND + "AGGCTGAGCCTGGGCCAGCG" * 2 + BACKGROUND
    assert find_intervals(tailing, model=path) == [(0, 542)] != find_intervals(tailing)
    write_archive(path, "cpg", content | {"spacing": 1e300})
    with pytest.raises(BadInputError, match="spacing must be a whole number"):
        adapter.load(path)
