"""Shares a command's first compiling with a second process.

Numba compiles one kernel at a time. The second process works through the command's usual kernels
from the last one back, so that the command finds them in the cache when it gets there.
"""

import atexit
import gc
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from loky import cpu_count

import hmmcore
from hmmapps.cli.compiling.listing import FOLDER, compile_lines, read_list

OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
"""Compiling makes over a million objects, and keeps most of them, so collecting gains little."""


def speed_up_compiling(arguments: Sequence[str]) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    start_second_compiler(arguments)


def start_second_compiler(arguments: Sequence[str]) -> None:
    lists = {path.stem: path for path in FOLDER.glob("*.jsonl")}
    names = [*map("-".join, pairwise(arguments)), *arguments]
    path = next((lists[name] for name in names if name in lists), None)
    if path and min(hmmcore.get_threads(), cpu_count()) > 1:
        silence = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", __name__, str(path)]
        process = subprocess.Popen(command, stdin=silence, stdout=silence, stderr=silence)
        atexit.register(process.wait)
        atexit.register(process.kill)


if __name__ == "__main__":
    gc.disable()
    compile_lines(reversed(read_list(Path(sys.argv[1]))))
