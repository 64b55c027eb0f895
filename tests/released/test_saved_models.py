"""Model files of earlier releases still load, and give the output that they gave then.

If one of these fails, users' files are broken: mend the code, and do not save the files again.
"""

import csv
import json
import re
import runpy
import subprocess
import sys
from decimal import Decimal
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_equal

import hmmcore

HERE = Path(__file__).resolve().parent
SCRIPT = runpy.run_path(str(HERE / "save_models.py"))
run, manifest, engine_output = SCRIPT["run"], SCRIPT["manifest"], SCRIPT["engine_output"]

FILES = sorted(HERE.glob("version-*/*.hmmz"))
OF_ENGINE = [path for path in FILES if path.with_suffix(".json").exists()]
OF_APPS = [path for path in FILES if path not in OF_ENGINE]
FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+)")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def labelling_of(path):
    """The arguments of `label`, and what they printed."""
    arguments, _, output = path.with_suffix(".txt").read_text(encoding="utf-8").partition("\n")
    return arguments.split(), output


def assert_same_text(found, expected):
    """A float may differ by a billionth of itself, or by one in its last printed digit."""
    found, expected = FLOAT.split(found), FLOAT.split(expected)
    assert found[::2] == expected[::2]
    for new, old in zip(found[1::2], expected[1::2], strict=True):
        digit = 10.0 ** min(Decimal(text).as_tuple().exponent for text in (new, old))
        assert float(new) == pytest.approx(float(old), rel=1e-9, abs=1.01 * digit)


def drop_confidences(gff):
    return re.sub(r"\b[01]\.\d{3}\b", "", gff)


def drop_text_layout(conllu):
    """Older releases wrote no comments and no white space in CoNLL-U that was made from text."""
    return re.sub(r"(?m)^#.*\n", "", re.sub(r"Spaces?(After|Before)=\S+", "_", conllu))


def drop_exon_rows(text):
    """Older releases wrote none, and they only repeat the CDS rows."""
    return re.sub(r".*\thmmsuite\texon\t.*\n", "", text)


def select_released_cells(released, is_trend, text):
    """Keep the release's columns; of a trend model, the forecasts of the days that it serves.

    Its label and its earlier days come from the program, and not from the file.
    """
    old, rows = (list(csv.DictReader(each.splitlines())) for each in (released, text))
    names = list(old[0])
    if is_trend:
        names = ["date", "log_score", "volatility", "var_95", "var_99", "fitted_until"]
        rows = [row for row in rows if row["fitted_until"] == old[-1]["fitted_until"]]
    return "\n".join(",".join(row[name] for name in names) for row in rows)


def select_strong_hits(text):
    """Keep a protein's scores, or a locus's place. The rest comes from the program."""
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    strong = [row for row in rows if float(row["evalue"]) < 0.005]
    names = ("bits", "evalue") if strong[0]["strand"] == "." else ("start", "end", "strand")
    cells = ((row[name] for name in ("target", "family", "bias", *names)) for row in strong)
    return "\n".join(sorted(map(" ".join, cells)))


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from objects_in(inner)


@each(OF_ENGINE)
def test_an_engine_model_gives_its_output_and_again_when_saved_anew(path, tmp_path):
    record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    load = hmmcore.load if manifest(path)["kind"] == "hmm" else hmmcore.FactorialHMM.load
    load(path).save(again := tmp_path / "again.hmmz")
    for file in path, again:
        found, expected = engine_output(load(file), record["input"]), record["output"]
        assert (found["names"], found["path"]) == (expected["names"], expected["path"])
        for name in "path_log_prob", "log_likelihood", "smoothed":
            assert_allclose(found[name], expected[name], rtol=1e-9, atol=1e-14, err_msg=name)


@each(OF_APPS)
def test_an_app_model_gives_its_output_and_again_when_saved_anew(path, tmp_path, monkeypatch):
    monkeypatch.chdir(path.parent)
    app, (arguments, expected) = manifest(path)["kind"], labelling_of(path)
    # A microbial model holds its species' tables. Confidences come from the release's networks.
    select = drop_confidences if path.stem.startswith("genes-microbial") else drop_exon_rows
    if path.stem == "pos-xpos":
        select = drop_text_layout
    if app == "profile":
        select = select_strong_hits
    if app == "regimes":
        select = partial(select_released_cells, expected, path.stem.startswith("regimes-trend"))
    assert_same_text(select(run(app, "label", *arguments, "-m", path)), select(expected))
    adapter = entry_points(group="hmmsuite.adapters")[app].load()
    adapter.save(adapter.load(path), again := tmp_path / "again.hmmz")
    assert_same_text(select(run(app, "label", *arguments, "-m", again)), select(expected))


@each(sorted(HERE.glob("version-1/profile-*.hmmz")))
def test_profiles_keep_all_that_was_trained(path, tmp_path):
    adapter = entry_points(group="hmmsuite.adapters")["profile"].load()
    adapter.save(adapter.load(path), again := tmp_path / "again.hmmz")
    stored = hmmcore.read_archive(path, "profile")["families"]
    for old, new in zip(stored, adapter.load(again), strict=True):
        tails = dict(zip(("diagonal", "viterbi", "forward"), new.evalue_parameters, strict=True))
        parts = {"name": new.name, "alphabet": new.alphabet.name, "notes": new.notes}
        assert_equal(
            old, parts | {"emissions": new.emissions, "links": new.transitions, "tails": tails}
        )


@each([path for path in FILES if path.stem.startswith("genes-microbial")])
def test_a_microbial_model_keeps_all_that_was_trained(path, tmp_path):
    adapter = entry_points(group="hmmsuite.adapters")["genes"].load()
    adapter.save(adapter.load(path), again := tmp_path / "again.hmmz")
    old, new = (hmmcore.read_archive(file, "genes") for file in (path, again))
    old.pop("typical", None)  # version 1's copy of its shipped prior
    assert_equal(new, old)


@each(FILES)
def test_inspect_reads_it(path):
    shown = run("inspect", path)
    assert shown.split()[:2] == ["kind", manifest(path)["kind"]]
    assert not re.search(r"\d (entries|numbers)$", shown, re.MULTILINE)


@each([path for path in FILES if path.stem == "table-mixed"])
def test_a_fresh_process_finds_the_family_of_mixed_columns(path):
    def fresh(*arguments):
        command = [sys.executable, "-m", "hmmapps", *arguments]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    arguments, expected = labelling_of(path)
    assert_same_text(fresh("table", "label", *arguments, "-m", path), expected)
    assert fresh("inspect", path) == run("inspect", path)


@each([path for path in FILES if path.stem == "table-mixed"])
def test_the_table_apps_former_family_becomes_a_family_for_each_column(path, tmp_path):
    adapter = entry_points(group="hmmsuite.adapters")["table"].load()
    adapter.save(model := adapter.load(path), again := tmp_path / "again.hmmz")
    assert "Mixed" in json.dumps(manifest(path))
    assert "Mixed" not in json.dumps(manifest(again))
    kinds = ["gaussian", "gaussian", "poisson", "categorical", "categorical"]
    names = ["x", "y", "calls", "colour", "door"]
    assert model.columns.families == dict(zip(names, kinds, strict=True))
    assert (model.columns.sequence, model.columns.time) == (["unit"], "t")
    estimates = model.summary().estimates["emissions"]
    rows = ["x mean", "y sd", "calls rate", "colour P(blue)", "door P(open)"]
    # The values that the training data were drawn with.
    assert_allclose(estimates.loc[rows, "busy"], [1, 2, 3, 0.5, 0.7], rtol=0.25)


def test_every_public_family_and_kind_of_transitions_is_in_a_file():
    models = [part["$hmm"] for p in FILES for part in objects_in(manifest(p)) if "$hmm" in part]
    saved = {model["family"] for model in models}
    saved |= {model["transitions"].get("kind") for model in models}
    # Families and transitions are the classes that are saved as their `parameters`.
    savable = {name for name in hmmcore.__all__ if hasattr(getattr(hmmcore, name), "parameters")}
    assert {"Gaussian", "Durations"} <= savable
    assert savable - saved == {"Emissions", "Transitions"}


def test_every_app_of_the_suite_has_a_file():
    apps = entry_points(group="hmmsuite.adapters")
    ours = {app.name for app in apps if app.dist.name == "hmmsuite"}
    assert ours <= {manifest(path)["kind"] for path in FILES}


def test_every_model_of_the_script_is_saved_in_the_current_format(tmp_path):
    models = SCRIPT["engine_models"]()
    models["hmm-gaussian"].save(path := tmp_path / "any.hmmz")
    folder = HERE / f"version-{manifest(path)['version']}"
    assert {*models, *SCRIPT["APP_MODELS"]} <= {path.stem for path in folder.glob("*.hmmz")}
