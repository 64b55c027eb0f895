import io
from unittest.mock import patch

import pytest
from Bio import bgzf

from hmmapps import BadInputError, Source, regimes
from hmmapps.table import adapter as table

TEXT = "".join(f"{n}\n" for n in range(40_000))  # several blocks
END_MARKER = 28  # bytes


@pytest.fixture(params=["file", "standard input"])
def read(request, tmp_path):
    def read(content):
        (tmp_path / "in.gz").write_bytes(content)
        source = Source(tmp_path / "in.gz" if request.param == "file" else "-")
        piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(content)))
        with patch("sys.stdin", piped), source.open() as file:
            return file.read()

    return read


@pytest.fixture
def archive(tmp_path):
    with bgzf.BgzfWriter(tmp_path / "whole.gz") as file:
        file.write(TEXT)
    return (tmp_path / "whole.gz").read_bytes()


def test_whole_bgzip_files_are_read_also_when_joined(read, archive):
    assert read(archive) == TEXT
    assert read(archive * 2) == TEXT * 2


def test_bgzip_cut_between_any_two_blocks_is_truncated(read, archive):
    starts = [start for start, *_ in bgzf.BgzfBlocks(io.BytesIO(archive))][1:]
    assert len(starts) > 2
    for cut in [*(archive[:start] for start in starts), archive + archive[:-END_MARKER]]:
        with pytest.raises(BadInputError, match="truncated"):
            read(cut)


@pytest.mark.parametrize("adapter", [table, regimes.adapter])
@pytest.mark.parametrize("data", ["ACGT" * 5000, "\u00e9" * 200, "1/2 " * 5000, "a,b\n1,2\n"])
def test_data_given_as_a_string_gets_a_short_message(adapter, data):
    with pytest.raises(BadInputError, match="never as the data") as caught:
        adapter.train(data)
    assert len(str(caught.value)) < 200


def test_a_long_path_that_exists_is_read(tmp_path):
    file = tmp_path / ("d" * 200) / ("f" * 200)
    file.parent.mkdir()
    file.write_text("x")
    with Source(file).open() as text:
        assert text.read() == "x"


def test_an_empty_name_is_not_the_current_folder():
    with pytest.raises(BadInputError, match="empty"):
        table.train("")
