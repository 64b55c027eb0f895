import pytest

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.regions import select_region

RECORDS = [Record("a", b"ACGT" * 1000), Record("b:1-2", b"GGGG")]


@pytest.mark.parametrize(
    ("region", "offset", "size"),
    [
        ("a", 0, 4000),
        ("a:1-4", 0, 4),
        ("a:0-4", 0, 4),
        ("a:1,001-2,000", 1000, 1000),
        ("a:1001..2.5kb", 1000, 1500),
        ("a:1-2k", 0, 2000),
        ("a:2k-3k", 1999, 1001),
        ("a:3001-1M", 3000, 1000),
        ("b:1-2", 0, 4),
        ("b:1-2:2-3", 1, 2),
    ],
)
def test_regions_are_one_based_and_closed(region, offset, size):
    [record] = select_region(RECORDS, region, "dna.fa")
    assert (record.offset, len(record.letters)) == (offset, size)


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ("c", "such as 'a'"),
        ("a:x-y", "NAME:FIRST-LAST"),
        ("a:2-3kb", "write 2k-3k or 2-3000"),
        ("a:9-3", "before its first base"),
        ("a:4001-5000", "has 4,000 bases"),
    ],
)
def test_bad_regions(region, message):
    with pytest.raises(BadInputError, match=message):
        list(select_region(RECORDS, region, "dna.fa"))
