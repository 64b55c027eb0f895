"""Loading models, and the demo."""

import numpy as np
import pytest

from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.model.shipped import HUMAN_MODEL
from hmmapps.genome.cpg.model.steps.observations import encode_steps, name_symbols
from hmmcore import HMM, Categorical, write_archive
from shell import hmm


def test_a_foreign_model_is_refused(tmp_path):
    dice = HMM([1.0], [[1.0]], Categorical(np.full((1, 6), 1 / 6)))
    write_archive(tmp_path / "dice.hmmz", "cpg", {"hmm": dice})
    with pytest.raises(BadInputError, match="not a usable cpg model"):
        adapter.load(tmp_path / "dice.hmmz")


def test_inspect_names_what_the_states_emit(tmp_path):
    adapter.save(adapter.load("textbook"), tmp_path / "book.hmmz")
    rows = [line.split() for line in hmm("inspect", tmp_path / "book.hmmz").out.splitlines()]
    [of_g] = (row[1:] for row in rows if row[:1] == ["P(G)"])
    assert list(map(float, of_g)) == [0, 0, 1, 0] * 2
    assert "P(2 bp, 0 repeat k-mers)" in hmm("inspect", HUMAN_MODEL).out


def test_a_symbols_name_describes_its_step():
    positions, matches = np.array([0, 2, 9, 259]), np.array([0, 0, 8, 7], np.uint8)
    symbols = encode_steps(positions, matches, np.zeros(0, np.int64))
    assert [name_symbols()[symbol] for symbol in symbols] == [
        "2 bp, 0 repeat k-mers",
        "5-7 bp, 8-14 repeat k-mers",
        "250+ bp, 15+ repeat k-mers",
    ]


def test_demo(tmp_path):
    findings = adapter.demo(tmp_path)
    rows = (tmp_path / "cpg.bed").read_text().splitlines()
    assert f"Found {len(rows)} islands" in findings
    assert (tmp_path / "cpg.png").read_bytes().startswith(b"\x89PNG")
