"""A checksum follows what is read of a file, and nothing else."""

import gzip
from functools import partial

import pytest

from hmmdata import content
from mirror import make_tar

GENES = "c\tref\tCDS\t1\t9\t.\t+\t0\tID=a\nc\tref\tCDS\t20\t25\t.\t+\t0\tID=a\n"
WORD = "# text = Hi!\n1\tHi\t{}\tINTJ\tUH\t_\t{}\t_\t_\t{}\n\n"
CASES = {
    "fasta": (content.fasta, ">a\nACGT\n", ">a title\r\nAC\r\nGT\r\n", ">a\nACgT\n"),
    "genes": (
        content.genes,
        GENES,
        "##gff-version 3\nc\tx\tmRNA\t1\t25\t.\t+\t.\tID=t\n"
        + "".join(GENES.replace("ID=a", "Parent=t").splitlines(True)[::-1]),
        GENES.replace("ID=a", "ID=b", 1),
    ),
    "bed": (
        partial(content.sorted_columns, [0, 1, 2]),
        "c\t1\t5\nc\t7\t9\n",
        "c\t7\t9\tCpG:2\nc\t1\t5\tCpG:1\n",
        "c\t1\t5\nc\t7\t8\n",
    ),
    "csv": (
        partial(content.named_columns, ["Date", "High", "Close"]),
        "Date,Close\n2020-01-02,1.5\n2020-01-03,2\n",
        "Close,Volume,Date\r\n1.50,7,2020-01-02\r\n2.00,8,2020-01-03\r\n",
        "Date,Close\n2020-01-02,1.5\n2020-01-03,2.01\n",
    ),
    "conllu": (
        content.conllu,
        WORD.format("_", "_", "SpaceAfter=No"),
        "# sent_id = 1\n" + WORD.format("hi", "0", "Lang=en|SpaceAfter=No"),
        WORD.format("_", "_", "_"),
    ),
    "tar": (
        content.tar_members,
        make_tar({"a": b"1", "b": b"2"}),
        make_tar({"b": b"2", "a": b"1"}, "xz"),
        make_tar({"a": b"1"}),
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_only_a_change_in_what_is_read_counts(kind, tmp_path):
    read, original, same, other = CASES[kind]

    def list_pieces(data, pack=bytes, name="file"):
        (tmp_path / name).write_bytes(pack(data.encode()) if isinstance(data, str) else data)
        return list(read(tmp_path / name))

    assert list_pieces(original) == list_pieces(same, gzip.compress, "file.gz")
    assert list_pieces(original) != list_pieces(other)
