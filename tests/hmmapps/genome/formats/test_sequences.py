import gzip
import io
import tracemalloc
from unittest.mock import patch

import pytest
from Bio import SeqIO, bgzf
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.genome.cpg.formats.labels import read_islands
from hmmapps.genome.formats import sequences
from hmmapps.genome.formats.bed import read_bed
from hmmapps.genome.formats.sequences import convert_records, read_records
from hmmapps.genome.genes.formats.annotation import read_annotation

CLEAN = ">one first\nACGTAC\nGTNNRY\n>empty\n>two\nTTGCA\n"
RECORDS = [("one", b"ACGTACGTNNRY"), ("empty", b""), ("two", b"TTGCA")]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("dna") / "dna"


def read(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(record.name, record.letters) for record in read_records(Source(path), **options)]


def flat_file(kind, names=("one", "two")):
    records = [SeqRecord(Seq("ACGTN" * 30), id=name, name=name) for name in names]
    for record in records:
        record.annotations["molecule_type"] = "DNA"
    text = io.StringIO()
    SeqIO.write(records, text, kind)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.lower(),
        CLEAN.replace("T", "U").replace("NN", "Xx"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n "),
        CLEAN.replace(">", "> "),
        CLEAN.replace("GT", "G T"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "\n; a comment\n" + CLEAN.replace("\n", "\n;note\n# note\n"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_spellings_of_one_fasta_file_agree(path, content):
    assert read(path, content) == RECORDS


def test_bgzip(path):
    with bgzf.BgzfWriter(str(path)) as file:
        file.write(b">long\n" + b"ACGT\n" * 30_000)
    assert read(path, path.read_bytes()) == [("long", b"ACGT" * 30_000)]


def test_masking_turns_lower_case_into_n(path):
    assert read(path, ">a\nACgtAC\n", mask=True) == [("a", b"ACNNAC")]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text("ACGTNR", max_size=120), min_size=1, max_size=6),
    st.integers(1, 130),
    st.integers(8, 60),
)
def test_wrapping_and_block_size_change_nothing(path, bases, width, block):
    text = "".join(
        f">s{i}\n" + "".join(dna[at : at + width] + "\n" for at in range(0, len(dna), width))
        for i, dna in enumerate(bases)
    )
    with patch.object(sequences, "BLOCK_SIZE", block):
        assert read(path, text) == [(f"s{i}", dna.encode()) for i, dna in enumerate(bases)]


@pytest.mark.parametrize("kind", ["genbank", "embl"])
@pytest.mark.parametrize("mask", [False, True])
def test_flat_files(path, kind, mask):
    text = "\ufeff\n" + flat_file(kind).replace("\n", "\r\n")
    assert read(path, text, mask=mask) == [("one", b"ACGTN" * 30), ("two", b"ACGTN" * 30)]


@pytest.mark.parametrize("block", [8, 2**20])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no sequence"),
        ("\nACGT\n>a\nAC\n", "line 2: a header is missing"),
        (">a\n" + "ACGT\n" * 9 + ">p\nMKVLE\n", "line 12: 'L' .*protein"),
        (">a\nAC-GT\n", "line 2: .*alignment"),
        (">a\nACGé\n", "line 2: 'é'"),
        (">a\nACGT>b\nAC\n", "line 2: .*line of its own"),
        (">a\nAC\n>\nAC\n", "line 3: the header has no name"),
        (">a x\nAC\n" + ">b\n" + "AC\n" * 9 + ">c\n>a y\nAC\n", "line 14: duplicate id 'a'"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
    ],
)
def test_errors_name_line_and_cause(path, content, message, block):
    with patch.object(sequences, "BLOCK_SIZE", block), pytest.raises(BadInputError, match=message):
        read(path, content)


@pytest.mark.parametrize("kind", ["genbank", "embl"])
def test_errors_in_flat_files(path, kind):
    whole = flat_file(kind)
    with pytest.raises(BadInputError, match="truncated"):
        read(path, whole[:-40])
    with pytest.raises(BadInputError, match="length differs"):
        read(path, whole.replace("acgtnacgtn ", "", 1))
    with pytest.raises(BadInputError, match="duplicate id 'one'"):
        read(path, flat_file(kind, ["one", "one"]))


def test_genbank_without_bases(path):
    header = flat_file("genbank", ["one"]).partition("ORIGIN")[0]
    with pytest.raises(BadInputError, match="there is no sequence"):
        read(path, header + "CONTIG      join(AB000001.1:1..150)\n//\n")


def test_memory_does_not_grow_with_the_number_of_records(path):
    def peak(count):
        path.write_text("".join(f">read{i}\nACGTACGTAC\n" for i in range(count)))
        tracemalloc.start()
        assert sum(1 for _ in read_records(Source(path))) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    with (
        patch.object(sequences, "BLOCK_SIZE", 4096),
        patch("hmmapps.io.sources.SAMPLE_BYTES", 4096),
    ):
        assert peak(20_000) < 1.5 * peak(2_000)


def test_biopython_objects():
    given = [SeqRecord(Seq("acgu"), id="rna"), Seq("GG")]
    assert [record[:2] for record in convert_records(given)] == [
        ("rna", b"ACGT"),
        ("sequence2", b"GG"),
    ]
    with pytest.raises(BadInputError, match="not int"):
        list(convert_records(5))


@pytest.mark.parametrize("block", [64, 2**20])
@pytest.mark.parametrize(
    ("title", "is_circular"),
    [
        ("1 length=9 depth=1.00x circular=true", True),
        ("c [organism=x][topology=circular]", True),
        ("tig1 suggestCircular=yes", True),
        ("tig1 suggestCircular=no", False),
        ("c circular=false", False),
        ("c [topology=linear] not circular", False),
    ],
)
def test_fasta_headers_tell_the_topology(path, title, is_circular, block):
    path.write_text(f">{title}\n" + "ACGT\n" * 50 + ">next\nAC\n")
    with patch.object(sequences, "BLOCK_SIZE", block):
        assert [r.is_circular for r in read_records(Source(path))] == [is_circular, False]
    assert (
        next(convert_records(SeqRecord(Seq("A"), "c", description=title))).is_circular
        == is_circular
    )


@pytest.mark.parametrize("kind", ["genbank", "embl"])
@pytest.mark.parametrize("topology", ["circular", "linear"])
def test_flat_files_tell_the_topology(path, kind, topology):
    record = SeqRecord(Seq("ACGT"), "c", annotations={"molecule_type": "DNA", "topology": topology})
    SeqIO.write(record, path, kind)
    [from_file], [from_object] = read_records(Source(path)), convert_records(record)
    assert from_file.is_circular == from_object.is_circular == (topology == "circular")


@pytest.mark.parametrize(
    ("reader", "content"),
    [(lambda s: list(read_records(s)), b">long\n" + b"ACGT\n" * 30_000)]
    + [
        (reader, b"long\t0\t9\tx\t0\t+\n" * 9000)
        for reader in (read_bed, read_islands, read_annotation)
    ],
    ids=["records", "bed", "islands", "genes"],
)
def test_bgzip_that_stops_between_blocks_is_truncated(path, reader, content):
    with bgzf.BgzfWriter(str(path)) as file:
        file.write(content)
    with path.open("rb") as file:
        starts = [start for start, *_ in bgzf.BgzfBlocks(file)]
    whole = path.read_bytes()
    for start in starts[1:]:
        path.write_bytes(whole[:start])
        with pytest.raises(BadInputError, match="truncated"):
            reader(Source(path))


def test_masking_every_base_is_refused(path):
    assert read(path, ">a\nacgt\n>b\nA\n", mask=True) == [("a", b"NNNN"), ("b", b"A")]
    with pytest.raises(BadInputError, match="--mask leaves nothing"):
        read(path, CLEAN.lower(), mask=True)
