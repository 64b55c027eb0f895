"""No row is lost without a message, and every cell of a column is read in the same way."""

import logging
import sys
from pathlib import Path
from subprocess import check_output

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hmmapps import BadInputError, Source, read_table


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def read(text, *numbers, encoding="utf-8", **options):
        Path(tmp_path, "t.csv").write_text(text, encoding)
        table = read_table(Source(tmp_path / "t.csv"), numbers=numbers or ["x"], **options)
        return table.to_numpy().squeeze(1).tolist() if table.shape[1] == 1 else table

    return read


def test_a_stray_quote_swallows_no_rows(read, caplog):
    notes = {3: '"approx', 15: 'pipe 5"', 17: '"never closed'}
    text = "x\tnote\n" + "".join(f"{k}.5\t{notes.get(k, '')}\n" for k in range(20))
    table = read(text, texts=["note"])
    assert table["x"].tolist() == [k + 0.5 for k in range(20)]
    assert table["note"].dropna().tolist() == list(notes.values())
    assert "line 5 and 1 more: a stray quotation mark" in caplog.text


def test_a_long_quoted_cell_is_one_cell(read):
    assert read(f'x,note\n1,a\n2,"{"a," * 200_000}"\n3,"b\n1,2,3"\n') == [1, 2, 3]


def test_a_row_that_starts_like_a_comment_is_data_if_it_fits(read, caplog):
    assert read("ticket,x\nT1,1\n# 2,2\n# checked, twice\n#4,4\n") == [1, 2, 4]
    assert "line 4: left out, as a comment" in caplog.text


@pytest.mark.parametrize(
    "text", ["x,y\n,\n1,1\n,\n\n3,3\n,\n,\n", 'x\n1\n""\n3\n', "x\n1\n\n3\n\n", "x;y\n1;1\n;\n3;3"]
)
def test_empty_cells_within_the_data_are_a_missing_row(read, text):
    np.testing.assert_array_equal(read(text), [1, np.nan, 3])


def test_double_spacing_is_no_missing_row(read):
    assert read("x\n\n1\n\n2\n\n3\n\n") == [1, 2, 3]


@pytest.mark.parametrize("separator", ";,\t")
def test_one_thousands_dot_far_down_is_not_read_as_a_fraction(read, separator):
    rows = [f"{400 + k % 90}{separator}a" for k in range(5000)]
    rows[3777] = f"1.180{separator}a"
    text = "\n".join([f"x{separator}y", *rows])
    with pytest.raises(BadInputError, match=r"line 3779: '1.180' could be 1.18 or 1180.*--decimal"):
        read(text)
    assert read(text, decimal="comma")[3777] == 1180


def test_one_cell_far_down_settles_the_decimal_mark(read):
    rows = ["1.180;a"] * 5000
    rows[3777] = "999,5;a"
    assert set(read("\n".join(["x;y", *rows]))) == {1180, 999.5}


@pytest.mark.parametrize(
    ("odd", "cause"), [("2,5", "not a number with a decimal point"), ("5%", "has a percent sign")]
)
def test_one_cell_that_is_written_otherwise_is_refused(read, odd, cause):
    rows = ["0.5;a"] * 5000
    rows[3777] = f"{odd};a"
    with pytest.raises(BadInputError, match=f"line 3779: .*{cause}"):
        read("\n".join(["x;y", *rows]))


def test_the_last_line_can_show_the_encoding(read):
    table = read(
        "x,note\n" + "1,plain\n" * 200_000 + "2,Größe\n", encoding="cp1252", texts=["note"]
    )
    assert table["note"].iloc[-1] == "Größe"


@pytest.mark.parametrize(
    "text",
    [
        '"x","y"\n"1",5,1\n"2",6,1\n"3",7,1\n',  # R's write.table
        '"x" "y"\n"1" 5 1\n"2" 6 1\n"3" 7 1\n',
        "# x y\n5.0e+00 1.0e+00\n6.0e+00 1.0e+00\n7.0e+00 1.0e+00\n",  # numpy.savetxt
        "Our station\n\n x    y\n 5  1,5\n 6  2,5\n 7  3,5\n",
        "| x | y |\n|---|---|\n| 5 | 1 |\n| 6 | 1 |\n| 7 | 1 |\n",
        "Our readings\nx\n5\n6\n7\n",
        "Made by:,us\nx,y\n5,1\n6,1\n7,1\n",
        "%  x  y\n  5.0e+00  1.0e+00\n  6.0e+00  1.0e+00\n  7.0e+00  1.0e+00\n",  # MATLAB
        '"x" "y"\n"2024-01-15" 5 1\n"2024-01-16" 6 1\n"2024-01-17" 7 1\n',  # R, with dated rows
        "x\ty\n1\t5\t1\n2\t6\t1\n3\t7\t1\n",
        "x,y\n5,1,\n6,1,\n7,1,\n",  # Rising numbers are no row names if a separator ends each row.
        "x\ty\n5\t1\t\n6\t1\t\n7\t1\t\n",
        '"#","Time, GMT-05:00",x\n1,3/15/24 1:00,5\n2,3/15/24 2:00,6\n3,3/15/24 3:00,7\n',  # HOBO
        "Made,2024-02-01\nsite,on,x\na,2024-01-15,5\na,2024-01-16,6\na,2024-01-17,7\n",
        ";x\nDecimals;4\nUnit;USD\n2024-01-15;5\n2024-01-16;6\n2024-01-17;7\n",  # Bundesbank
        "Date\t2024/01/15\t2024/01/15\nX_Value\tx\ty\n0\t5\t1\n1\t6\t1\n2\t7\t1\n",  # LabVIEW
        "firm,on,x\nShell,2024-01-15,5\nEni,2024-01-15,6\nTotal,2024-01-15,7\n",
    ],
)
def test_other_programs_layouts(read, text):
    assert read(text) == [5, 6, 7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("w x y\n1 2 3\n4   6\n7 8 9\n", "line 3: 2 cells in a table of 3 columns"),
        ("x,y\n1,5,2\n2,5,3\n3,5,3\n4,1,3\n", "line 2: 3 cells in a table of 2 columns"),
        ("date\tx\n20240115\t1\t7\n20240116\t2\t7\n20240117\t3\t7\n", "line 2: 3 cells"),
    ],
)
def test_cells_never_move_to_another_column(read, text, cause):
    with pytest.raises(BadInputError, match=cause):
        read(text)


def test_outsize_rows_and_numbers_are_refused(read):
    with pytest.raises(BadInputError, match="line 1: a row has over 100,000 cells"):
        read("1.5," * 200_000)
    with pytest.raises(BadInputError, match=r"line 3: .* is not a number"):
        read(f"x,y\n1,a\n{'1' * 5000},b\n3,c\n")


def test_each_kind_of_gap_in_one_column_is_missing(read):
    found = read("x;y\n-9999;a\n-999;a\n#NV;a\n\\N;a\n3;a\n5;a\n4;a\n6;a\n")
    np.testing.assert_array_equal(found, [np.nan] * 4 + [3, 5, 4, 6])


def test_periods_in_parquet_are_dates_in_a_fresh_process(tmp_path):
    """Writing the file teaches pyarrow about periods, so another process must read it."""
    pytest.importorskip("pyarrow")
    pd.DataFrame({"x": [1]}, pd.PeriodIndex(["2024-01-15"], "D")).to_parquet(tmp_path / "t.parquet")
    code = "import sys, hmmapps as h; print(h.read_table(h.Source(sys.argv[1]), texts=['index']))"
    assert b"2024-01-15" in check_output([sys.executable, "-c", code, tmp_path / "t.parquet"])


def test_a_workbook_with_two_tables_needs_the_sheets_name(tmp_path):
    book = openpyxl.Workbook()
    for name, value in ("Low", 1.125), ("High", 2.125):
        sheet = book.create_sheet(name)
        for row in [["x", "y"], *[[value, "0,5"]] * 10]:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(BadInputError, match="--sheet; there are Low, High"):
        read_table(Source(path), numbers=["x"])
    table = read_table(Source(path), numbers=["x", "y"], sheet="high")
    assert table.drop_duplicates().to_numpy().tolist() == [[2.125, 0.5]]


@pytest.mark.parametrize("extension", [".parquet", ".xlsx", ".zip"])
def test_a_damaged_file_is_refused(tmp_path, extension):
    (path := tmp_path / f"t{extension}").write_text("x\n1\n")
    with pytest.raises(BadInputError, match="not a readable"):
        read_table(Source(path), numbers=["x"])
