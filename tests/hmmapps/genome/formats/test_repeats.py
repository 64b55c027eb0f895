import pickle
import random
import re

import pytest
from Bio.Seq import Seq

from hmmapps import Source
from hmmapps.genome.formats import sequences
from hmmapps.genome.formats.records import is_soft_masked
from hmmapps.genome.formats.regions import select_region


def find_lower_case(text):
    return [list(run.span()) for run in re.finditer("[a-z]+", text)]


@pytest.mark.parametrize("seed", range(5))
def test_repeats_are_the_lower_case_runs_across_lines_blocks_and_regions(
    seed, tmp_path, monkeypatch
):
    monkeypatch.setattr(sequences, "BLOCK_SIZE", 50)
    rng = random.Random(seed)
    texts = [
        "".join(rng.choice("ACNacn") * rng.randint(1, 70) for _ in range(n)) for n in (30, 0, 1, 9)
    ]
    lines = [[f">r{k}", *re.findall(".{1,20}", text)] for k, text in enumerate(texts)]
    (tmp_path / "a.fa").write_text("".join("\r\n".join(each) + "\r\n" for each in lines))
    records = list(sequences.read_records(Source(tmp_path / "a.fa")))
    for read in records, sequences.convert_records(map(Seq, texts)):
        assert [record.repeats.tolist() for record in read] == list(map(find_lower_case, texts))
    [region] = select_region(records, "r0:101-400", "a.fa")
    assert region.repeats.tolist() == find_lower_case(texts[0][100:400])
    assert pickle.loads(pickle.dumps(records)) == records


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["ACGT"], False), (["acNNgt", "a"], False), (["acgT"], True), (["acgt", "ACGT"], True)],
)
def test_lower_case_marks_repeats_only_beside_upper_case(texts, expected):
    assert is_soft_masked(sequences.convert_records(map(Seq, texts))) == expected
