"""`hmm table`: reading, choosing columns, learning, and giving the table back."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source, read_table
from hmmapps.io.tables import reading
from hmmapps.io.tables.options import TableOptions
from hmmapps.io.tables.rows import split_cells
from hmmapps.table import adapter
from hmmcore import HMM, Categorical, Gaussian, Independent, Poisson
from shell import hmm, refusal

NUMBERS = Gaussian([[0, 1200], [2.5, 1500]], [[[1, 90], [90, 9e4]]] * 2)
PARTS = [NUMBERS, Poisson([[0.5], [4]]), Categorical([[0.9, 0.1], [0.3, 0.7]])]
TRUTH = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], Independent(PARTS))
FEATURES = {"features": "heat,speed,alarms,door", "sequence": "pump"}


def pumps(rows=120, seed=0):
    states, x = TRUTH.sample(rows, seed=seed)
    return pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
            "pump": np.where(np.arange(rows) < rows // 2, "007", "7"),
            "heat": x[:, 0].round(2),
            "speed": x[:, 1].round(1),
            "alarms": x[:, 2].astype(int),
            "door": np.where(x[:, 3], "open", "shut"),
            "mode": np.where(states, "worn", "ok"),
        }
    )


CLEAN = pumps().to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines(True)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return adapter.train(pumps(2000, seed=1), labels="mode", **FEATURES)


def save(text, name="t.csv"):
    Path(name).write_bytes(text.encode())
    return name


def p_worn(table, model, **options):
    (result,) = adapter.label(table, model=model, **options)
    return np.where(result.labels == "worn", result.probabilities, 1 - result.probabilities)


@pytest.mark.parametrize("labelled", [1, 0.05, 0])
def test_recovers_the_model_from_all_labels_some_or_none(labelled):
    table, rng = pumps(4000), np.random.default_rng(5)
    table["mode"] = table["mode"].mask(rng.random(4000) > labelled)
    for name in "heat", "alarms", "door":
        table[name] = table[name].mask(rng.random(4000) < 0.1)
    found = adapter.train(table, labels="mode" if labelled else None, **FEATURES).labeller.hmm
    assert found.transitions == pytest.approx(TRUTH.transitions, abs=0.02)
    assert found.emissions["heat"].means == pytest.approx(NUMBERS.means, rel=0.02, abs=0.1)
    assert found.emissions["alarms"].rates.ravel() == pytest.approx([0.5, 4], rel=0.1)
    assert found.emissions["door"].probabilities[:, 0] == pytest.approx([0.1, 0.7], abs=0.03)


def test_each_sequence_is_decoded_alone_and_the_rows_keep_their_places(model):
    table = pumps()
    x = np.column_stack([table[["heat", "speed", "alarms"]], table["door"] == "shut"])
    expected = np.concatenate(model.labeller.hmm.smooth([x[:60], x[60:]]))[:, 1]
    mixed = np.arange(120).reshape(2, 60).T.ravel()
    shuffled = np.random.default_rng(0).permutation(120)
    for order, options in (mixed, {}), (mixed[::-1], {}), (shuffled, {"time": "date"}):
        assert p_worn(table.iloc[order], model, **options) == pytest.approx(expected[order])


def test_what_training_never_saw_stays_possible():
    table = {"n": [0] * 30, "kind": ["a", "a", "b"] * 10, "mode": ["x", "x", "y"] * 10}
    model = adapter.train(table, counts="n", categorical="kind", labels="mode")
    (result,) = adapter.label({"n": [3, 0, 0], "kind": ["b", "new", "A"]}, model=model)
    assert np.isfinite(result.probabilities).all()
    assert result.observations[:, 1] == pytest.approx([1, np.nan, 0], nan_ok=True)


SAVED_OTHERWISE = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": 'Pumps, 2024\n\nSite:,North,,,,,\n"Made by ""us"""\n' + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "comments": "# a, b\n" + HEADER + "# from here\n" + "".join(ROWS),
    "commented header": "# " + CLEAN,
    "blank lines": HEADER + "\n".join(ROWS) + "\n,,,,,,\n\n",
    "repeated header": HEADER + "".join(ROWS[:9]) + HEADER + "".join(ROWS[9:]),
    "rule under the header": HEADER + "---,---,---,---,---,---,---\n" + "".join(ROWS),
    "rules all round": "=" * 30 + "\n" + HEADER + "-" * 30 + "\n" + "".join(ROWS) + "=" * 30,
    "rule of cells above the header": "---," * 6 + "---\n" + CLEAN,
    "dashes between blocks": HEADER + "".join(ROWS[:9]) + "-,-,-,--,-,-,-\n" + "".join(ROWS[9:]),
    "markdown": (HEADER + ":-:," * 6 + "--:\n" + "".join(ROWS)).replace(",", "|"),
    "psql": (HEADER + "----+" * 6 + "----\n" + "".join(ROWS)).replace(",", " | "),
    "aligned, with a rule": pumps().to_string(index=False).replace("\n", f"\n{'-' * 50}\n", 1),
    "units": HEADER + ",,°C,rpm,,,\n" + "".join(ROWS),
    "footers": CLEAN + "Total,,1,2,3,,\nSource: our logs\n",
    "footers in other words": CLEAN + "Mittelwert,,1,2,3,,\nMax.,,4,5,6,,\n",
    "footer under row numbers": pumps().to_csv() + "Moyenne,,,1,2,3,,\n",
    "quotes": pumps().to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", " , "),
    "aligned": pumps().to_string(index=False),
    "capitals": CLEAN.upper(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "index": pumps().to_csv(),
    "column order": pumps().iloc[:, ::-1].to_csv(index=False),
    "grouped digits": pumps().assign(speed=lambda t: t.speed.map("{:,}".format)).to_csv(),
    "day first": pumps()
    .assign(date=lambda t: pd.to_datetime(t.date))
    .to_csv(date_format="%d/%m/%Y"),
    "line break in a cell": pumps().assign(note='a\n\n"b", c').to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_saved_otherwise_gives_the_same_labels(form, model):
    expected = p_worn(save(CLEAN), model)
    assert p_worn(save(SAVED_OTHERWISE[form]), model) == pytest.approx(expected)


def test_rows_of_dashes_are_left_out_with_a_warning():
    save("a,b\n--,--\n1.5,2.5\n-,3.5\n-,-\n-2.5,-4.5\n")
    err = hmm("table", "train", "t.csv", "--numeric", "a,b", "-o", "m.hmmz").err
    assert "line 2 and 1 more: left out, as a row of dashes" in err
    assert "to 3 steps" in err


@pytest.mark.parametrize("text", ["a,b\n+,-\n-,-\n---,---\n+,+\n", "a\n1.5\n-\n---\n2.5\n"])
def test_a_dash_that_is_a_symbol_or_a_lone_columns_gap_stays_a_step(text):
    assert list(reading.read_sheet(Source(save(text)), TableOptions()).lines) == [2, 3, 5]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "no table"),
        ("a,b\n", [], "no rows"),
        ("1.5,2\n2.5,3\n", [], "line 1: this row holds numbers"),
        ("rain\nsun\nrain\n", [], "line 3: the first row comes again"),
        ("a,b\n1,2\n\n3,4,5\n4,5\n", [], "line 4: 3 cells"),
        ("a,b\n1.5,2\n2.5,3\noops,4\n", [], "line 4: 'oops' in the column 'a' is not a number"),
        ("a\n1.5\n2.5\ninf\n", [], "line 4: 'inf'"),
        ("a;b\n1,234;x\n2,345;y\n", [], "could be 1234 or 1.234"),
        ("a,b\n1,2\n-1,3\n", ["--counts", "a"], "line 3: -1 in the column 'a' is not a count"),
        ("a,b\n1,2\n", ["--features", "c"], "no column 'c'; the columns are a, b"),
        ("a,a\n1,2\n", ["--features", "a"], "2 columns are named"),
        ("a,b\n1,2\n", ["--features", "a", "--labels", "A"], "two purposes"),
        ("a,b\n,2\n,3\n", ["--features", "a"], "'a' has no values"),
        ("a,b\n1.5,\n2.5,\n", ["--labels", "b"], "no labels"),
        ("a,b\nx,p\ny,q\n", [], "name the features"),
        ("id,a\n1,.5\n2,.1\n1,.7\n2,.3\n", ["--features", "a"], "line 4: an earlier value of id"),
        ("time,a\n1,.5\n2,.1\n1,.7\n", ["--features", "a"], "line 4: the column 'time' goes back"),
        ("on,a\n2/1/2024,.5\n1/2/2024,.1\n1/1/2024,.7\n", ["--time", "on"], "day or the month"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(text, options, message):
    assert message in refusal("-q", "table", "train", save(text), "-o", "m.hmmz", *options)
    assert not Path("m.hmmz").exists()


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES"])
def test_a_table_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(reading, limit, 100)
    assert "split it" in refusal("table", "train", "-", "-o", "m.hmmz", stdin=CLEAN.encode())


def test_ids_times_and_text_never_become_features_unasked():
    table, rng, steps = pumps(400).drop(columns="pump"), np.random.default_rng(0), np.arange(400)
    traps = {
        "userId": rng.integers(0, 400, 400),
        "zeit": np.cumsum(rng.exponential(size=400)),
        "takt": steps % 50,
        "maschine": steps // 100 * 7 % 4,
        "beleg": rng.permutation(10**6)[:400],
        "wochentag": steps % 3,
        "werk": 3.5,
    }
    name = save(table.assign(**traps).to_csv())
    status, _, warning = hmm("-q", "table", "train", name, "-o", "m.hmmz")
    columns = adapter.load("m.hmmz").columns
    assert (status, columns.features) == (0, ["heat", "speed", "alarms"])
    assert all(name in warning for name in [*traps, "date", "door", "mode"])


def test_a_lone_column_of_text_is_the_feature():
    model = adapter.train(pumps()[["date", "door", "mode"]], labels="mode")
    assert model.columns.features == model.columns.categorical == ["door"]


def test_the_table_comes_back_as_it_was_with_two_more_columns(model):
    adapter.save(model, "m.hmmz")
    text = SAVED_OTHERWISE["semicolons and decimal commas"]
    once = hmm("table", "label", save(text), "-m", "m.hmmz").out
    assert [line.rsplit(";", 2)[0] for line in once.splitlines()] == text.splitlines()
    table = pd.read_csv(io.StringIO(once), sep=";", decimal=",")
    assert (table["predicted"] == table["mode"]).mean() > 0.95
    assert table["probability"].between(0, 1).all()
    twice = hmm("table", "label", "-", "-m", "m.hmmz", stdin=once.encode()).out
    assert twice.splitlines()[0].endswith("predicted;probability;predicted_2;probability_2")


def test_several_tables_are_written_under_one_header(model):
    files = save(CLEAN), save(SAVED_OTHERWISE["column order"], "other.csv")
    adapter.label(*files, model=model, output="out.tsv")
    lines = Path("out.tsv").read_text().splitlines()
    assert lines[1:121] == lines[121:]
    assert lines[0].split("\t")[:7] == list(pumps())
    with pytest.raises(BadInputError, match="not those of the first"):
        adapter.label(files[0], pumps().assign(more=1), model=model, output="out.tsv")


def test_formulas_stay_text_and_numbers_stay_numbers(model):
    notes = ["=A1", "@x", "-2+3", "+cmd|x", "-1e-5", "-", "-5%"]
    adapter.label(pumps(7).assign(**{"=n": notes}), model=model, output="out.csv")
    written = pd.read_csv("out.csv", dtype=str)["'=n"].tolist()
    assert written == ["'=A1", "'@x", "'-2+3", "'+cmd|x", "-1e-5", "-", "-5%"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text('ab,;"\n é1', max_size=5).map(lambda t: f"x{t}"), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_cells_are_read_as_the_csv_module_wrote_them(notes, separator):
    rows = [[str(k), note, "0.5"] for k, note in enumerate(notes)]
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["n", "note", "x"], *rows])
    assert [
        split_cells(row, separator)
        for row in reading.read_sheet(Source("t.csv"), TableOptions()).rows
    ] == rows


def test_a_word_among_ids_or_a_missing_date_ends_no_table():
    for text in "id,a\nA1,1\nA2,2\nControl,3\n", "date,a\n2024-01-01,1\n2024-01-02,2\nNA,3\n":
        assert read_table(Source(save(text)), numbers=["a"])["a"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_rare_note_makes_a_column_text_wherever_it_stands(row):
    table = pumps(1200).assign(notes="")
    table.loc[row, "notes"] = "oiled"
    assert "notes" not in adapter.train(table, labels="mode").columns.features


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ([20.5, -9999, 21], [20.5, np.nan, 21]),
        ([-999.9, 3, -4], [np.nan, 3, -4]),
        ([-999, -800, 400], [-999, -800, 400]),
    ],
)
def test_a_loggers_fill_value_is_missing_unless_it_lies_among_the_others(written, read):
    source = Source(save(pd.DataFrame({"a": written}).to_csv()))
    assert read_table(source, numbers=["a"])["a"].tolist() == pytest.approx(read, nan_ok=True)


def test_read_table_gives_the_named_columns_by_line():
    source = Source(save("Log\n\nHeat;Mode;Other\n1,5;ok;x\n\n-;;y\n"))
    table = read_table(source, numbers=["heat", "flow"], texts=["mode"], optional=["flow"])
    expected = pd.DataFrame(
        {"heat": [1.5, np.nan], "flow": np.nan, "mode": pd.array(["ok", None], "string")},
        index=pd.Index([4, 6], name="line"),
    )
    pd.testing.assert_frame_equal(table, expected)
    with pytest.raises(BadInputError, match="no column 'flow'"):
        read_table(source, numbers=["flow"])


def test_money_that_names_a_cell_is_written_as_text(model):
    adapter.label(pumps(2).assign(cost=["-A$5", "-5e3"]), model=model, output="out.csv")
    assert pd.read_csv("out.csv")["cost"].tolist() == ["'-A$5", "-5e3"]


def test_evaluate_allows_a_start_that_training_never_saw_as_label_does():
    x = np.repeat([0.0, 100.0], 30) + np.random.default_rng(0).normal(size=60)
    model = adapter.train({"x": x}, numeric="x")
    fitted = model.labeller.hmm
    smoothed = HMM((fitted.start + 0.1) / 1.2, fitted.transitions, fitted.emissions)
    scores = adapter.evaluate({"x": x[::-1]}, model=model)
    expected = smoothed.log_likelihood(x[::-1, None]) / 60
    assert scores["log_likelihood_per_step"] == pytest.approx(expected)
