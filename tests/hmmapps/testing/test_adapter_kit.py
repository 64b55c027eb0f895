"""`check_adapter` passes every built-in app, and each of its checks can fail."""

from importlib.metadata import distribution
from itertools import count
from pathlib import Path

import pytest

import hmmcore
from coin_adapter import Coins, write_lines
from hmmapps import Source
from hmmapps.testing import check_adapter

BUILT_IN = distribution("hmmsuite").entry_points.select(group="hmmsuite.adapters")
TICKS = count()
MOTIF = "MKWVTFISLLFLFSSAYSRGVFRRDTHKSEIAHRFKDLGEEHFKGLVLIAFSQYLQQCPFDEHVKLVNELTEFAK"


def read_head(dataset, lines):
    with Source(dataset).open() as file:
        return "".join(line for line, _ in zip(file, range(lines), strict=False))


SAMPLES = {
    "pos": lambda: ("text.tsv", read_head("sample-text-test", 600), {}),
    "ner": lambda: ("names.tsv", "Ann\tB-PER\nLee\tI-PER\nsaw\tO\nRome\tB-LOC\n\n" * 20, {}),
    "cpg": lambda: ("sample-dna", None, {"labels": "sample-dna-islands"}),
    "genes": lambda: ("sample-genome", None, {"labels": "sample-genome-genes"}),
    "profile": lambda: (
        "family.afa",
        "".join(f">s{k}\n{MOTIF[:k]}A{MOTIF[k + 1 :]}\n" for k in range(9)),
        {},
    ),
    "regimes": lambda: ("prices.csv", read_head("sample-prices", 1500), {}),
    "table": lambda: ("t.csv", "x,mode\n" + "0.1,a\n0.3,a\n2.5,b\n2.1,b\n" * 9, {"labels": "mode"}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tosses.txt").write_text("HTHTTH\nHHHHHHHHHHHH\n")


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.name)
def test_the_built_in_apps_pass(entry):
    name, text, options = SAMPLES[entry.name]()
    if text is not None:
        Path(name).write_text(text, encoding="utf-8")
    assert "it draws" in check_adapter(entry.load(), name, **options)


def clashing(self, model, item, *, plot: bool = False):
    return "f"


def untyped(self, model, item, *, width=3):
    return "f"


def unseeded(self, items, labels):
    model = self.default_model()
    return hmmcore.HMM(model.start, model.transitions, model.emissions, [f"{next(TICKS)}", "b"])


def careless(self, source):
    with source.open() as file:
        return [["HT"["HT".index(toss)] for toss in line.strip()] for line in file]


def by_path(self, source):
    return [[toss for toss in source.path.read_text("latin-1") if toss in "HT"] * 2]


def forgetful(self, model):
    return {"hmm": hmmcore.HMM(model.start, model.transitions, model.emissions, ["x", "y"])}


DEFECTS = [
    ("it makes a command", {"predict": clashing}),
    ("it makes a command", {"predict": untyped}),
    ("it writes every format", {"writers": lambda s: {".txt": write_lines, "csv": write_lines}}),
    ("it writes every format", {"predict": lambda s, model, item: print("here")}),
    ("labelling repeats", {"predict": lambda s, model, item: next(TICKS)}),
    ("training repeats", {"fit": unseeded}),
    ("threads change nothing", {"predict": lambda s, model, item: hmmcore.get_threads()}),
    ("batches change nothing", {"predict_many": lambda s, model, items: ["f" for _ in items]}),
    ("model files keep the model", {"pack": forgetful}),
    ("foreign models are refused", {"unpack": lambda s, content: content["hmm"]}),
    ("scores can be printed", {"score": lambda s, model, items, labels: 0.5}),
    ("scores can be printed", {"score": lambda s, model, items, labels: {"seen": {1, 2}}}),
    ("bad input is refused", {"read": careless}),
    ("bad input is refused", {"read": lambda s, source: [["H"]]}),
    ("it reads compressed input", {"read": by_path}),
    ("it draws", {"draw": lambda s, figure, results: None}),
]


def test_every_check_has_a_defect_that_it_catches():
    assert set(check_adapter(Coins(), "tosses.txt")) == {check for check, _ in DEFECTS}


@pytest.mark.parametrize(("check", "hooks"), DEFECTS, ids=[check for check, _ in DEFECTS])
def test_a_defect_is_named(check, hooks):
    with pytest.raises(AssertionError, match=f"{check}: "):
        check_adapter(type("Faulty", (Coins,), hooks)(), "tosses.txt")
