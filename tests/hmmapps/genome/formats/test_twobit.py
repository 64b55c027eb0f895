import gzip
import random
import re
import struct

import pytest

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.parsers import twobit
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.profile.formats.reading import read_batches

_rng = random.Random(0)
TEXTS = {
    name: "".join(_rng.choice("ACGTNacgtn") * _rng.randint(1, 9) for _ in range(n))
    for name, n in [("one", 80), ("empty", 0), ("two", 33)]
}


def pack(order="<"):
    """Write 2bit by UCSC's specification."""

    def words(*numbers):
        return struct.pack(f"{order}{len(numbers)}I", *numbers)

    def blocks(pattern, text):
        runs = list(re.finditer(pattern, text))
        return words(len(runs), *(run.start() for run in runs), *(len(run[0]) for run in runs))

    index, body = words(0x1A412743, 0, len(TEXTS), 0), b""
    first = len(index) + sum(5 + len(name) for name in TEXTS)
    for name, text in TEXTS.items():
        index += bytes([len(name)]) + name.encode() + words(first + len(body))
        digits = text.upper().translate(str.maketrans("TCAGN", "01230"))
        body += words(len(text)) + blocks("[Nn]+", text) + blocks("[a-z]+", text) + words(0)
        body += bytes(int(four.ljust(4, "0"), 4) for four in re.findall(".{1,4}", digits))
    return index + body


@pytest.mark.parametrize(
    "data", [pack("<"), pack(">"), gzip.compress(pack())], ids=["<", ">", "gz"]
)
@pytest.mark.parametrize("options", [{}, {"mask": True}, {"region": "two:11-90"}])
def test_2bit_gives_the_records_of_its_fasta(tmp_path, monkeypatch, data, options):
    monkeypatch.setattr(twobit, "BLOCK_BASES", 37)
    (tmp_path / "a").write_bytes(data)
    (tmp_path / "b").write_text("".join(f">{name}\n{text}\n" for name, text in TEXTS.items()))
    ours, theirs = (list(read_records(Source(tmp_path / name), **options)) for name in "ab")
    assert ours == theirs
    assert len(ours[-1].repeats) > 1


def test_a_region_decodes_no_other_record_and_truncation_is_noticed(tmp_path):
    (tmp_path / "a.2bit").write_bytes(pack()[:-5])
    source = Source(tmp_path / "a.2bit")
    [record] = read_records(source, region="one")
    assert record.letters == TEXTS["one"].upper().encode()
    for size in len(pack()) - 5, 60, 30:
        (tmp_path / "a.2bit").write_bytes(pack()[:size])
        with pytest.raises(BadInputError, match="truncated"):
            list(read_records(source))


def test_the_profile_app_reads_it(tmp_path):
    (tmp_path / "a.2bit").write_bytes(pack())
    [batch] = read_batches(Source(tmp_path / "a.2bit"))
    assert batch.letters == [text.upper().encode() for text in TEXTS.values()]
