"""`hmm new-adapter`."""

import subprocess
from pathlib import Path

import pytest

from environments import use_own_environment
from shell import hmm, refusal


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_packages_readme_works_word_for_word(tmp_path, monkeypatch):
    use_own_environment(tmp_path / "environment", monkeypatch)
    assert hmm("new-adapter", "bird-song").status == 0
    script = Path("bird-song/README.md").read_text().split("```")[1].removeprefix("sh")
    script = script.replace("--editable ", "")  # so that the samples must be in the wheel
    run = subprocess.run(
        ["bash", "-ec", script], cwd="bird-song", capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "3 passed" in run.stdout
    assert Path("bird-song/reports/bird-song/README.md").exists()


@pytest.mark.parametrize("name", ["", "Birds", "2nd", "a b", "../up", "a--b", "é", "a\n", "x" * 31])
def test_bad_names_are_refused(name):
    assert "cannot name an adapter" in refusal("new-adapter", name)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["pos", "table", "demo", "report", "new-adapter"])
def test_taken_names_are_refused(name):
    assert "exists already" in refusal("new-adapter", name)


def test_nothing_is_written_over():
    Path("birds").mkdir()
    Path("link").symlink_to("nowhere")
    for name in "birds", "link":
        assert "exists already" in refusal("new-adapter", name)
    assert hmm("new-adapter", "birds", "-o", "other").status == 0
    assert sorted(path.name for path in Path().iterdir()) == ["birds", "link", "other"]
    assert not list(Path("birds").iterdir())
