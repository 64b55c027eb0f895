"""Model files that are piped, compressed or damaged."""

import gzip
import json
import os
import random
import runpy
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import hmmcore
from damaged_models import damage
from shell import hmm, refusal

RELEASED = Path(__file__).parents[2] / "released"
FOLDER = RELEASED / "version-2"
SCRIPT = runpy.run_path(str(RELEASED / "save_models.py"))
TRIALS = 8


def list_label_arguments(path):
    arguments = path.with_suffix(".txt").read_text(encoding="utf-8").partition("\n")[0]
    return [path.stem.partition("-")[0], "label", *arguments.split(), "-m"]


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["pos-trigram.hmmz", "profile-dna.hmmz", "profile-dna.hmm"])
def test_a_model_loads_from_a_pipe(name, compress, tmp_path):
    label = list_label_arguments(path := Path(name))
    if path.suffix == ".hmm":
        hmm("profile", "train", f"{name}z", "-o", path := tmp_path / name)
    for command in label, ["inspect"]:
        reader, writer = os.pipe()
        os.write(writer, compress(path.read_bytes()))
        os.close(writer)
        assert hmm(*command, f"/dev/fd/{reader}")[:2] == (0, hmm(*command, path).out)
        os.close(reader)


@pytest.mark.parametrize(
    ("name", "start"), [("m.hmmz.gz", b"\x1f\x8b"), ("m.hmmz.xz", b"\xfd7z"), ("m.zip", b"PK")]
)
def test_a_model_is_compressed_as_its_name_says(name, start, tmp_path):
    hmm("profile", "train", "profile-dna.hmmz", "-o", path := tmp_path / name)
    assert path.read_bytes().startswith(start)
    label = list_label_arguments(Path("profile-dna.hmmz"))
    assert hmm(*label, path)[:2] == (0, hmm(*label, "profile-dna.hmmz").out)


@pytest.mark.parametrize("name", ["pos-trigram.hmmz", "pos-hybrid.hmmz"])
@pytest.mark.parametrize("key", ["words", "tags"])
def test_a_name_that_is_listed_twice_is_refused(name, key, tmp_path):
    manifest = SCRIPT["manifest"](name)
    manifest["content"]["scorer"][key] *= 2
    with zipfile.ZipFile(name) as old, zipfile.ZipFile(path := tmp_path / name, "w") as new:
        for member in old.namelist():
            new.writestr(member, old.read(member) if ".npy" in member else json.dumps(manifest))
    assert "listed twice" in refusal(*list_label_arguments(Path(name)), path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.hmmz")), ids=lambda path: path.stem)
def test_a_damaged_model_works_or_is_refused_in_one_line(path, tmp_path):
    rng, damaged = random.Random(path.stem), tmp_path / "damaged.hmmz"
    for _ in range(TRIALS):
        change, commands = damage(path, damaged, rng), [["inspect"]]
        if path.with_suffix(".txt").exists():
            commands.append(list_label_arguments(path))
        else:
            load = hmmcore.load if path.stem.startswith("hmm") else hmmcore.FactorialHMM.load
            given = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))["input"]
            with suppress(
                hmmcore.ModelFileError, hmmcore.InputError, hmmcore.ImpossibleSequenceError
            ):
                SCRIPT["engine_output"](load(damaged), given)
        for command in commands:
            status, _, message = hmm("-q", *command, damaged)
            assert status == 0 or (status, message.count("\n")) == (2, 1), change
