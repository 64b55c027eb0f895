"""FASTQ in every DNA app, and the names of paired reads."""

import gzip
from contextlib import closing

import numpy as np
import pytest

import hmmdata
from genomes import plant_genes
from hmmapps import BadInputError, Source
from hmmapps.genome.formats.parsers import fastq
from hmmapps.genome.formats.seen_names import SeenNames
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.profile.formats.reading import read_batches
from shell import hmm

CLEAN = "@one first\nACGTN\n+\n@+III\n@empty\n\n+\n\n@two\nTTGCA\n+two\n+IIII\n"
READS = [("one", b"ACGTN"), ("empty", b""), ("two", b"TTGCA")]


@pytest.fixture(autouse=True, params=[1, fastq.BLOCK_BASES])
def block(request, monkeypatch):
    monkeypatch.setattr(fastq, "BLOCK_BASES", request.param)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "reads"


def read(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [record[:2] for record in read_records(Source(path), **options)]


def as_fastq(*reads):
    return "".join(f"@{title}\n{dna}\n+\n{'I' * len(dna)}\n" for title, dna in reads)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        "\ufeff\n" + CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.rstrip(),
        CLEAN.replace("ACGTN", "acg\nu.").replace("@+III", "@+\n@II"),
    ],
)
def test_every_spelling_gives_the_same_reads(path, content):
    assert read(path, content) == READS


def test_masking(path):
    assert read(path, as_fastq(("r", "ACgt")), mask=True) == [("r", b"ACNN")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-3], "read 3: Lengths of sequence and quality"),
        (CLEAN + "@three\nAC\n", "read 4: End of file"),
        (CLEAN.replace("TTGCA", "MKVLE"), "read 3: 'L' .*protein"),
        (CLEAN.replace("@empty", "@"), "read 2: the header has no name"),
        (as_fastq(*[("r", "A")] * 3), "read 3: duplicate id 'r'"),
        ("@HD\tVN:1.6\n", "SAM"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "truncated"),
    ],
)
def test_errors_name_the_read_and_the_cause(path, content, message):
    with pytest.raises(BadInputError, match=message):
        read(path, content)


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        (["a 1:N:0:1", "a 2:N:0:1", "b 1:N", "b 2:N"], ["a", "a/2", "b", "b/2"]),
        (["a", "b", "a", "b"], ["a", "b", "a/2", "b/2"]),
        (["a/1", "a/2"], ["a/1", "a/2"]),
    ],
)
def test_mates_get_names_of_their_own(path, titles, names):
    assert [name for name, _ in read(path, as_fastq(*((t, "AC") for t in titles)))] == names


def test_mates_that_were_converted_to_fasta(path):
    assert read(path, ">a 1:N:0:1\nAC\n>a 2:N:0:1\nGT\n") == [("a", b"AC"), ("a/2", b"GT")]


def test_repeats_equal_those_of_a_set():
    rng, known = np.random.default_rng(0), set()
    with closing(SeenNames()) as seen:
        for _ in range(100):
            names, expected = list(map(str, rng.integers(0, 100, rng.integers(6)))), []
            for index, name in enumerate(names):
                expected += [index] * (name in known)
                known.add(name)
            assert seen.find_repeats(names) == expected


@pytest.mark.parametrize("app", ["cpg", "genes"])
def test_an_app_labels_fastq_as_it_does_fasta(path, app):
    human = gzip.decompress(hmmdata.fetch("sample-dna").read_bytes()).decode().split("\n")[1:]
    dna, outputs = "".join(human) if app == "cpg" else plant_genes(20)[0], set()
    for text in f">r\n{dna}\n", as_fastq(("r", dna)):
        path.write_text(text)
        outputs.add(hmm(app, "label", path, "--format", "bed").out)
    [output] = outputs
    assert output.count("r\t") > 1


def test_the_profile_app_reads_it(path):
    path.write_text(CLEAN)
    [batch] = read_batches(Source(path))
    assert list(zip(batch.names, batch.letters, strict=True)) == READS
