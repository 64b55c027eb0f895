"""Every `python` and `console` block of the manual runs, offline, in an empty folder.

A block with `title="PATH"` is saved as that file instead. Output that a page shows must be the real
one: the lines under a `$` command (messages first, then standard output), or an `output` block
after a `python` block. `...` stands for any text, and runs of white space count as one space.

Most `hmm` commands run inside this process, which saves a second each. The README's get a process
of their own, as do those of a page that installs a package.
"""

import doctest
import importlib
import inspect
import os
import re
import runpy
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from environments import use_own_environment
from shell import hmm

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(
    r"^```(python|console|output)(?: title=.(.+?).)?\n(.*?)^```$", re.MULTILINE | re.DOTALL
)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# `hmm`, perhaps after a pipe, with arguments that mean nothing to the shell.
PLAIN_HMM = re.compile(r"(?:(.*) \| )?hmm ([-\w .,:/]+)")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def assert_shows(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    is_real = doctest.OutputChecker().check_output(shown, printed, flags)
    assert is_real, f"the page shows\n{shown}\nbut the example prints\n{printed}"


def run_in_shell(command):
    shell = ["bash", "-o", "pipefail", "-c", command]
    result = subprocess.run(shell, capture_output=True, text=True, check=False)
    return result.returncode, result.stdout, re.sub(r"hmm: compiling .*\n", "", result.stderr)


def run_in_process(command):
    if not (plain := PLAIN_HMM.fullmatch(command)):
        return run_in_shell(command)
    status, piped, messages = run_in_shell(plain[1]) if plain[1] else (0, "", "")
    assert (status, messages) == (0, "")
    return hmm(*plain[2].split(), stdin=piped.encode())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HMM_DATA", raising=False)
    monkeypatch.setenv("HMM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run = run_in_shell if page.name == "README.md" else run_in_process
    if "$ python -m pip install" in page.read_text(encoding="utf-8"):
        run = run_in_shell
        use_own_environment(tmp_path / "environment", monkeypatch)
    namespace = {"__name__": "example"}
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
            continue
        if language == "python":
            capsys.readouterr()
            exec(compile(code, page.name, "exec"), namespace)
            continue
        if language == "output":
            assert_shows(code, capsys.readouterr().out)
            continue
        for command, shown in COMMAND.findall(code):
            status, out, messages = run(command)
            assert status == 0, f"{command}\n{out}\n{messages}"
            if shown.strip():
                assert_shows(shown, messages + out)


def list_anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    text = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:i].count(name)}".removesuffix("-0") for i, name in enumerate(names)}


@pytest.mark.parametrize(
    "page",
    sorted(page for each in ("*.md", "docs/*.md", "examples/*/*.md") for page in ROOT.glob(each)),
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    anchors = cache(list_anchors)
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_api_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == page + "\n"


def test_the_readmes_results_are_those_of_the_records():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(ROOT / "docs" / "make_headlines.py"))["update"](readme) == readme


def test_the_readmes_other_figures_stand_on_the_page_that_it_cites():
    section = (ROOT / "README.md").read_text(encoding="utf-8").split("## What to expect")[1]
    claims = re.findall(r"^- .*(?:\n  .*)*", section.split("\n## ")[0], re.MULTILINE)
    figure = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*")
    assert any(map(figure.search, claims))
    for claim in claims:
        pages = (ROOT / link for link in re.findall(r"\]\(([^)#]+)", claim))
        cited = " ".join(page.read_text(encoding="utf-8") for page in pages)
        assert set(figure.findall(claim)) <= set(figure.findall(cited)), claim


def test_public_docstrings_describe_every_parameter():
    api = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    for module in map(importlib.import_module, api["MODULES"]):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or (inspect.isclass(value) and "__init__" in vars(value)):
                assert value.__doc__, name
                words = set(re.findall(r"\w+", value.__doc__))
                assert words >= set(inspect.signature(value).parameters), name
