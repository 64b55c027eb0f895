import gzip

import pytest

from hmmdata import convert


@pytest.fixture
def converted(tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "CHRX_BASES", 10)

    def run(conversion, content):
        (tmp_path / "source").write_bytes(content)
        conversion(tmp_path / "source", tmp_path / "target")
        return gzip.decompress((tmp_path / "target").read_bytes()).decode()

    return run


def test_chromosome_is_cut_and_unmasked(converted):
    source = gzip.compress(b">chrX\nNNacgt\nACGTTT\nGGGGGG\n")
    assert converted(convert.start_of_chrx, source) == ">chrX\nNNACGTACGT\n"


def test_a_short_chromosome_is_refused(converted):
    with pytest.raises(ValueError, match="only 4 bases"):
        converted(convert.start_of_chrx, gzip.compress(b">chrX\nACGT\n"))


def test_islands_outside_the_cut_are_dropped(converted):
    table = b"585\tchr1\t1\t4\tCpG: 2\t3\n585\tchrX\t2\t8\tCpG: 3\t6\n585\tchrX\t9\t14\tCpG: 2\t5\n"
    bed = converted(convert.islands_in_start_of_chrx, gzip.compress(table))
    assert bed == "chrX\t2\t8\tCpG:3\n"


def test_entities_keep_sentence_breaks_and_a_hash_token(converted):
    source = "# text = Århus #\n1\tÅrhus\tB-LOC\t-\t-\n2\t#\tO\t-\t-\n\n1\tJa\tO\t-\t-\n\n"
    expected = "Århus\tB-LOC\n#\tO\n\nJa\tO\n\n"
    assert converted(convert.tokens_and_entities, source.encode()) == expected
