import hmmdata
from hmmapps import Source
from hmmapps.genome import cpg
from hmmapps.genome.cpg.model.shipped import locate_islands
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records


def test_each_record_gets_its_own_islands_relative_to_its_letters():
    [sample] = read_records(Source(hmmdata.fetch("sample-dna")))
    piece = Record("piece", sample.letters[330_000:380_000], offset=330_000, is_whole=False)
    region = f"{sample.name}:330001-380000"
    expected = [[i.start - 330_000, i.end - 330_000] for i in cpg.find("sample-dna", region=region)]
    located = locate_islands([piece, Record("empty", b""), piece, Record("bare", b"AT" * 99)])
    assert expected
    assert [rows.tolist() for rows in located] == [expected, [], expected, []]
    assert locate_islands([]) == []
