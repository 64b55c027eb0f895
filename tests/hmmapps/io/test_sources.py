import bz2
import gzip
import io
import lzma
import zipfile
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


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_known_by_the_content(read, compress):
    assert read(compress(TEXT.encode())) == read(TEXT.encode()) == TEXT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_cut_or_damaged_data_is_refused(read, compress):
    content = compress(TEXT.encode())
    with pytest.raises(BadInputError, match="truncated"):
        read(content[:-100])
    with pytest.raises(BadInputError, match=r"damaged|truncated"):
        read(content[:200] + bytes(100) + content[300:])


def test_a_zip_of_one_file_is_that_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "in.zip", "w") as archive:
        archive.writestr("genes.GFF", TEXT)
    with Source(path).open() as file:
        assert (Source(path).ending, file.read()) == (".gff", TEXT)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("README", "")
    with pytest.raises(BadInputError, match="holds 2 files"), Source(path).open():
        pass


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("repeats", [1, 30_001])
def test_text_is_read_as_windows_saves_it(read, encoding, repeats):
    text = "Le garçon a payé 5 € à l\N{RIGHT SINGLE QUOTATION MARK}école.\n" * repeats
    assert read(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["é", "日本語" * 400_000, "¯\\_(ツ)_/¯ ±§¶ 😀", "Ж1ж§ЖЖж", "Ünï©ødé"], ids=len
)
def test_utf_8_is_never_taken_for_another_encoding(read, text):
    assert read(text.encode()) == text


def test_a_table_of_prices_in_euros_is_windows_1252(read):
    text = "5€;6€\n" * 99
    assert read(text.encode("cp1252")) == text


def test_another_code_page_is_refused(read):
    with pytest.raises(BadInputError, match="save it as UTF-8"):
        read("Дата;Цена закрытия\nМама мыла раму и пошла домой.\n".encode("cp1251"))  # noqa: RUF001
