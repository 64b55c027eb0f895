import inspect
import json
from threading import Event, Timer
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from hmmapps.cli.compiling import first_run, listing
from hmmcore.kernels.sweep.step import SweepTask
from shell import refusal


def test_a_line_gives_back_the_types_that_numba_sees(monkeypatch):
    frozen = np.zeros((2, 2), np.int8, order="F")
    frozen.flags.writeable = False
    task = SweepTask(*[0.5] * (len(SweepTask._fields) - 1), frozen)
    values = True, None, (), (1, 2), (np.zeros(9, bool)[::2], np.float32(1)), task
    signature, seen = tuple(map(numba.typeof, values)), []
    monkeypatch.setattr(listing, "probe", SimpleNamespace(compile=seen.append), raising=False)
    listing.compile_lines([listing.format_line(f"{listing.__name__}.probe", signature)])
    assert seen == [signature]


def test_every_listed_kernel_exists_and_takes_as_many_arguments():
    lines = listing.read_every_list()
    assert len(lines) > 30
    for name, *arguments in map(json.loads, lines):
        inspect.signature(listing._import(name).py_func).bind(*map(listing._decode, arguments))


@pytest.mark.parametrize(
    ("command", "cores", "expected"),
    [("-q pos label demo", 2, ["pos-label"]), ("demo", 2, ["demo"]), ("demo", 1, []), ("x", 2, [])],
)
def test_a_second_compiler_starts_if_it_has_a_core_and_a_list(
    monkeypatch, command, cores, expected
):
    started = []

    def start(arguments, **_):
        started.append(listing.Path(arguments[-1]).stem)
        return SimpleNamespace(wait=int, kill=int, stdout=[])

    monkeypatch.setattr(first_run.subprocess, "Popen", start)
    monkeypatch.setattr(first_run.numba_hooks, "wait_before_compiling", id)
    monkeypatch.setattr(first_run, "cpu_count", lambda: cores)
    monkeypatch.setattr("hmmcore.get_threads", lambda: 2)
    first_run.start_second_compiler(command.split())
    assert started == expected


def test_the_command_waits_only_for_the_kernel_that_the_second_compiler_is_at():
    begun, may_end = Event(), Event()

    def print_lines():
        yield listing.format_line("double", [numba.int64]) + "\n"
        begun.set()
        may_end.wait(10)

    progress = first_run.Progress(print_lines())
    assert begun.wait(10)
    assert not progress.wait_for("double", [numba.float64])
    Timer(0.2, may_end.set).start()
    assert progress.wait_for("double", [numba.int64])
    assert may_end.is_set()


def test_an_unknown_class_of_processor_is_refused():
    assert "--cpu pentium is none of" in refusal("compile", "--cpu", "pentium")
