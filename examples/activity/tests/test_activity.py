from importlib.metadata import entry_points

import numpy as np
import pandas as pd
import pytest

from hmm_activity import adapter
from hmmapps import BadInputError, Source
from hmmapps.testing import check_adapter

ROWS = 600
SCRIPT = {  # how far the body leans, and how hard it bounces
    "standing": (0, 0),
    "stand_to_sit": (0.2, 0),
    "sitting": (0.4, 0),
    "laying": (1.5, 0),
    "walking": (0, 0.4),
}


def simulate_person(subject, worn=0.0, script=SCRIPT):
    """Simulate someone who wears the device at the angle `worn`."""
    lean, bounce = np.repeat(list(script.values()), ROWS, axis=0).T
    t = np.arange(len(lean)) / 50
    x, y, z = np.random.default_rng(subject).normal(0, 0.01, (3, len(t)))
    force = 1 + bounce * np.sin(11 * t)
    columns = {"x": x + force * np.cos(lean + worn), "y": y + force * np.sin(lean + worn), "z": z}
    table = pd.DataFrame({"subject": subject, "t": t, **columns}).round(3)
    return table.assign(activity=np.repeat(list(script), ROWS))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "rows.csv").write_bytes(text.encode())
        return tmp_path / "rows.csv"

    return save


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("activity") / "train.csv"
    pd.concat(simulate_person(k, worn) for k, worn in enumerate([-0.05, 0, 0.05])).to_csv(
        path, index=False
    )
    return adapter.train(path)


def test_keeps_the_contract(saved):
    assert entry_points(group="hmmsuite.adapters")["activity"].load() is adapter
    check_adapter(adapter, saved(simulate_person(1)))


def test_standing_is_not_sitting_when_the_device_is_worn_askew(model, saved):
    scores = adapter.evaluate(saved(simulate_person(7, worn=0.3)), model=model)
    assert scores["accuracy"] > 0.9
    assert scores["labelled_rows"] == 4 * ROWS  # sitting down is not scored


def test_postures_are_found_without_a_walk(model, saved):
    still = simulate_person(
        7, script={name: SCRIPT[name] for name in ("laying", "sitting", "standing")}
    )
    assert adapter.evaluate(saved(still), model=model)["accuracy"] > 0.9


def test_learns_postures_without_a_walk(saved):
    path = saved(simulate_person(7, script={name: SCRIPT[name] for name in ("laying", "sitting")}))
    assert adapter.evaluate(path, model=adapter.train(path))["accuracy"] > 0.9


def test_a_gap_in_the_readings_is_bridged(model, saved):
    table = simulate_person(7)
    table.loc[200:260, ["x", "y", "z"]] = np.nan
    assert set(adapter.label(saved(table), model=model)[0].labels[:500]) == {"standing"}


@pytest.mark.parametrize("rows", [1, 24, 25, 26])
def test_every_row_of_a_short_stream_gets_a_label(model, saved, rows):
    (result,) = adapter.label(saved(simulate_person(7)[["x", "y", "z"]][:rows]), model=model)
    assert len(result.labels) == rows


@pytest.mark.parametrize(
    "resave",
    [
        lambda table: table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
        lambda table: "\ufeff" + table.to_csv(index=False, sep="\t").upper() + "\n\n",
        lambda table: "My walk, on Monday\n\n" + table.to_csv(index=False) + "Made by a phone\n",
        lambda table: table.to_csv().replace("\n", "\n,,,,,,\n", 1),
        lambda table: table.to_csv(index=False).replace(",", ", ").replace("\n", "\n  \n", 3),
        lambda table: table.to_csv(index=False).replace("laying", "\uff4caying", 1),
        lambda table: table.assign(**{axis: table[axis] * 9.81 for axis in "xyz"}),
    ],
)
def test_other_spellings_and_units_read_the_same(saved, resave):
    (clean,) = adapter.read(Source(saved(simulate_person(7))))
    (other,) = adapter.read(Source(saved(resave(simulate_person(7)))))
    assert other.labels == clean.labels
    assert np.allclose(other.observations, clean.observations)


def test_a_row_of_empty_cells_is_a_missing_reading(saved):
    table = simulate_person(7)
    (clean,) = adapter.read(Source(saved(table)))
    table.loc[5] = None
    (gappy,) = adapter.read(Source(saved(table)))
    assert list(gappy.labels) == [*clean.labels[:5], None, *clean.labels[6:]]


def test_parts_divide_the_subjects(saved):
    source = Source(saved(pd.concat(map(simulate_person, [1, 2, 3]))))
    assert [own.name for own in adapter.read(source, part="train")] == ["1", "3"]
    assert [own.name for own in adapter.read(source, part="test")] == ["2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,w\n1,0,0\n", "no column 'z'"),
        ("x,y,z,x\n1,0,0,1\n", "2 columns are named 'x'"),
        ("x,y,z\n", "no rows"),
        ("x,y,z\n1,0,0\n\n1,high,0\n", "line 4: 'high' in the column 'y' is not a number"),
        ("x,y,z\n1,0,inf\n", "line 2: 'inf' in the column 'z' is not a number"),
        ("x,y,z\n0,9,0,1,0,2\n", "line 2: 6 cells"),
        ("x,y,z\n1,0,0\n1,0,0,0\n", "line 3: 4 cells"),
        ("x,y,z\n0,0,0\n", "empty or zero"),
        ("t,x,y,z\n0,1,0,0\n0.01,1,0,0\n", "50 Hz"),
        ("Time,x,y,z\n0.02,1,0,0\n0,1,0,0\n", "50 Hz"),
    ],
)
def test_errors_are_named(saved, text, cause):
    with pytest.raises(BadInputError, match=cause):
        adapter.train(saved(text))
