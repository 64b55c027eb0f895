"""The command as a process: signals, a full disk, a closed pipe, and a terminal."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from hmmapps.console.progress import ERASE

COMMAND = [sys.executable, "-m", "hmmapps"]
PATIENCE = 60  # seconds; work that is not stopped takes ten minutes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    package = tmp_path / "site" / "stranger-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: stranger\nVersion: 1\n")
    entries = "[hmmsuite.adapters]\nstubborn = stubborn_adapter:adapter\n"
    (package / "entry_points.txt").write_text(entries)
    for place in package.parent, Path(__file__).parents[2] / "support":
        monkeypatch.setenv("PYTHONPATH", str(place), prepend=os.pathsep)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    return work


@contextmanager
def running(arguments, prepare=None, **streams):
    def before_start():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits SIG_IGN
        if prepare:
            prepare()

    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
    with subprocess.Popen(
        [*COMMAND, *arguments.split()], preexec_fn=before_start, **streams
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def ending(process):
    return process.communicate(timeout=PATIENCE)[1].decode(), process.returncode


def names_in(folder):
    return sorted(path.name for path in folder.rglob("*"))


@pytest.mark.parametrize(
    ("where", "sent"),
    [
        ("in_python", signal.SIGINT),
        ("in_compiled_code", signal.SIGINT),
        ("in_compiled_code", signal.SIGTERM),
        ("in_a_thread", signal.SIGINT),
        ("in_a_callback", signal.SIGINT),
    ],
)
def test_a_signal_stops_any_work_and_leaves_the_old_file(folder, where, sent):
    Path("plan").write_text(f"first {where}")
    Path("out.txt").write_text("old")
    with running("stubborn label plan -o out.txt") as process:
        assert process.stdout.readline() == b"stuck\n"
        assert list(folder.glob(".*.part"))
        process.send_signal(sent)
        word = "interrupted" if sent == signal.SIGINT else "terminated"
        assert ending(process) == (f"hmm: {word}\n", 128 + sent)
    assert (names_in(folder), Path("out.txt").read_text()) == (["out.txt", "plan"], "old")


def test_a_signal_stops_a_write_to_a_pipe_that_nobody_reads():
    with running("pos label sample-text-train -q") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.stderr.read()) == (130, b"hmm: interrupted\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "cpg label sample-dna -o out.bed",
        "cpg label sample-dna -o out.bedgraph.gz",
        "cpg label sample-dna -o /dev/null --plot out.png",
        "cpg train sample-dna -o out.hmmz",
        "new-adapter birds -o out",
    ],
)
def test_a_full_disk_is_one_line_and_leaves_no_file(folder, arguments):
    arguments += " -q"
    with running(arguments) as process:  # which fills the caches of kernels and fonts
        assert ending(process) == ("", 0)
    (full := folder / "full").mkdir()
    os.chdir(full)
    with running(
        arguments, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    ) as process:
        assert ending(process) == (f"hmm: {arguments.split()[-2]}: File too large\n", 2)
    assert names_in(full) == []


PRINTING = [
    "--help",
    "data list",
    "pos label sample-text-test -q",
    "cpg label sample-dna -q",
    "cpg evaluate sample-dna --labels sample-dna-islands -q",
]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", PRINTING)
def test_full_standard_output_is_one_line(arguments):
    with Path("/dev/full").open("wb") as full, running(arguments, stdout=full) as process:
        message, status = ending(process)
    assert re.fullmatch(r"hmm: (standard output: )?No space left on device\n", message)
    assert status == 2


@pytest.mark.parametrize("arguments", PRINTING)
def test_a_closed_pipe_ends_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with running(arguments, stdout=writer) as process:
        os.close(writer)
        assert ending(process) == ("", 1 if arguments == "--help" else 141)  # 1 is rich's


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        self.text = ""

    def wait_for(self, wanted):
        while wanted not in self.text:
            assert select.select([self.screen], [], [], PATIENCE)[0], self.text
            self.text += os.read(self.screen, 4096).decode()

    def lines_left(self):
        os.write(self.device, b"$")
        self.wait_for("$")
        return [line.split(ERASE)[-1] for line in self.text.split("\r\n")]


@pytest.fixture
def terminal():
    yield (opened := Terminal())
    os.close(opened.screen)
    os.close(opened.device)


@pytest.mark.parametrize(
    ("arguments", "doing", "result"),
    [
        ("label plan", "labelling", "None"),
        ("train plan -o m.hmmz", "training", "hmm: wrote m.hmmz"),
        ("evaluate plan", "scoring", "items  1"),
    ],
)
def test_progress_shows_on_a_terminal_and_leaves_no_trace(terminal, arguments, doing, result):
    Path("plan").write_text("until_told")
    with running(
        f"stubborn {arguments}", stdout=terminal.device, stderr=terminal.device
    ) as process:
        for share in 0, 25, 50, 75:
            terminal.wait_for(f"] {doing}, steps {share}%, update {share // 25 + 1}")
            os.write(process.stdin.fileno(), b".")
        assert process.wait(PATIENCE) == 0
    assert terminal.lines_left() == [*["hmm: a step is done"] * 4, result, "$"]


def test_progress_tells_how_much_of_a_file_is_read(terminal):
    Path("plan").write_text("until_told\n" + "first\n" * 10_000)
    with running("stubborn label plan -o out.txt", stderr=terminal.device):
        terminal.wait_for("steps 0%")
    assert re.search(r"labelling, reading plan [1-9]\d?%", terminal.text)


def test_progress_goes_on_in_compiled_code_and_gives_way_to_the_last_word(terminal):
    Path("plan").write_text("in_compiled_code")
    with running("stubborn train plan -o m.hmmz", stderr=terminal.device) as process:
        terminal.wait_for("] training")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert terminal.lines_left() == ["hmm: interrupted", "$"]
