"""Random tables, written in random dialects by other libraries, are read back as they were."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from xopen import xopen

from hmmapps import Source
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.reading import read_sheet

DATES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d"]
CLOCKS = [" %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S", ", %H:%M:%S", " %H:%M:%S.%f"]
WORDS = ["ok", "Größe", "5 €", 'a "b"', "x, y", "p;q", "two\nlines", "#tag", 'pipe 5"', "a|b"]
TITLES = [[], ["Pump log"], ["Made by us, in 2024", ""], ["# a comment", "# another, longer one"]]


def write_zip(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", b"\0")


def write_zstd(path, content):
    with xopen(path, "wb", threads=0) as file:
        file.write(content)


PACKERS = {
    ".csv": lambda path, content: path.write_bytes(content),
    ".csv.gz": lambda path, content: path.write_bytes(gzip.compress(content)),
    ".csv.bz2": lambda path, content: path.write_bytes(bz2.compress(content)),
    ".csv.xz": lambda path, content: path.write_bytes(lzma.compress(content)),
    ".csv.zst": write_zstd,
    ".zip": write_zip,
}


def make_table(rng):
    """Columns of times, numbers, counts and text, in any order, with gaps and one empty row."""
    n = int(rng.integers(20, 60))
    start = datetime(int(rng.integers(1980, 2030)), int(rng.integers(1, 13)), 1)
    columns = {
        "when": [start + timedelta(days=k, seconds=int(rng.integers(86400))) for k in range(n)],
        "Höhe": (rng.normal(size=n) * 10.0 ** rng.integers(0, 7)).round(2).tolist(),
        "n": rng.poisson(10.0 ** rng.integers(0, 5), n).tolist(),
        "note": rng.choice(WORDS, n).tolist(),
    }
    empty = int(rng.integers(1, n - 1))
    for name, values in columns.items():
        for row in [empty, *rng.integers(n, size=3 * (name != "when"))]:
            values[row] = None
    return {name: columns[name] for name in rng.permutation(list(columns)).tolist()}


def write_text(table, rng):
    def choose(options):
        return options[rng.integers(len(options))]

    marks, grouping = str.maketrans(",.", choose([",.", ".,", " ,", "'."])), choose(["", ","])
    spelling, gap = choose(DATES) + choose(CLOCKS), choose(["", "NA", "#N/A", "null"])

    def write(value):
        if isinstance(value, datetime):
            return format(value, spelling)
        if isinstance(value, float | int):
            return format(value, grouping + ".2f" * isinstance(value, float)).translate(marks)
        return value

    rows = [
        [gap if value is None and any(row) else write(value) for value in row]
        for row in zip(*table.values(), strict=True)
    ]
    end, text = choose(["\n", "\r\n"]), io.StringIO()
    text.writelines(line + end for line in choose(TITLES))
    quoting = choose([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=choose(",;\t|"), quoting=quoting, lineterminator=end)
    writer.writerows([list(table), *rows])
    text.write(choose(["", end * 2, f"{end}Source: our logs"]))
    return text.getvalue().encode(choose(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def assert_reads_back(path, table):
    cells = Cells(sheet := read_sheet(Source(path), TableOptions()))
    assert sheet.header == list(table)
    for name in "Höhe", "n":
        np.testing.assert_array_equal(
            cells.numbers(sheet.index(name)), np.array(table[name], float)
        )
    assert cells.texts(sheet.index("note")).to_array().tolist() == table["note"]
    (times,) = cells.times(sheet.index("when"), date(2060, 1, 1)).values()
    assert times.local.tolist() == table["when"]


@pytest.mark.parametrize("seed", range(200))
def test_text_in_any_dialect(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, extension = make_table(rng), str(rng.choice(list(PACKERS)))
    PACKERS[extension](path := tmp_path / f"t{extension}", write_text(table, rng))
    assert_reads_back(path, table)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("extension", [".xlsx", ".parquet"])
def test_workbooks_and_parquet(seed, extension, tmp_path):
    frame = pd.DataFrame(table := make_table(np.random.default_rng(seed)))
    write = frame.to_excel if extension == ".xlsx" else frame.to_parquet
    write(path := tmp_path / f"t{extension}", index=False)
    assert_reads_back(path, table)
