"""Every `python` and `console` block of the manual runs, offline, in an empty folder.

A block with `title="PATH"` is saved as that file instead.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from environments import use_own_environment

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|console)(?: title=.(.+?).)?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HMM_DATA", raising=False)
    monkeypatch.setenv("HMM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if "$ python -m pip install" in page.read_text(encoding="utf-8"):
        use_own_environment(tmp_path / "environment", monkeypatch)
    namespace = {"__name__": "example"}
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
            continue
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for command in re.findall(r"^\$ (.*)", code, re.MULTILINE):
            shell = ["bash", "-o", "pipefail", "-c", command]
            result = subprocess.run(shell, capture_output=True, text=True, check=False)
            assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_api_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == page + "\n"
    assert "|  |" not in page, "a public name has no docstring"
