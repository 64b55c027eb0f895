"""Loading models, and the demo."""

import numpy as np
import pytest

from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter
from hmmcore import HMM, Categorical, write_archive


def test_a_foreign_model_is_refused(tmp_path):
    dice = HMM([1.0], [[1.0]], Categorical(np.full((1, 6), 1 / 6)))
    write_archive(tmp_path / "dice.hmmz", "cpg", {"hmm": dice})
    with pytest.raises(BadInputError, match="not a usable cpg model"):
        adapter.load(tmp_path / "dice.hmmz")


def test_demo(tmp_path):
    findings = adapter.demo(tmp_path)
    rows = (tmp_path / "cpg.bed").read_text().splitlines()
    assert f"Found {len(rows)} islands" in findings
    assert (tmp_path / "cpg.png").read_bytes().startswith(b"\x89PNG")
