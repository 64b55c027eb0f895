"""Shares a command's first compiling with a second process.

Numba compiles one kernel at a time. The second process works through the command's usual kernels
from the last one back, so that the command finds them in the cache when it gets there. Where
the two meet, the command waits for the kernel that the other has begun.
"""

import atexit
import gc
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from loky import cpu_count

import hmmcore
from hmmapps.cli.compiling.listing import FOLDER, compile_lines, format_line, read_list
from hmmcore.kernels import numba_hooks

OBJECTS_BETWEEN_COLLECTIONS = 5_000_000
"""Compiling makes millions of objects, and keeps most of them, so collecting gains little."""


def speed_up_compiling(arguments: Sequence[str]) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    start_second_compiler(arguments)


def start_second_compiler(arguments: Sequence[str]) -> None:
    lists = {path.stem: path for path in FOLDER.glob("*.jsonl")}
    names = [*map("-".join, pairwise(arguments)), *arguments]
    path = next((lists[name] for name in names if name in lists), None)
    if path and min(hmmcore.get_threads(), cpu_count()) > 1:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        atexit.register(process.wait)
        atexit.register(process.kill)
        numba_hooks.wait_before_compiling(Progress(process.stdout or ()).wait_for)


class Progress:
    """Follows the second process, which prints each line of its list as it starts on it."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._current: str | None = None
        threading.Thread(target=self._follow, args=[lines], daemon=True).start()

    def _follow(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                self._current = line.strip()
        finally:
            self._current = None

    def wait_for(self, name: str, signature: Iterable[object]) -> bool:
        """Wait while the second process compiles this kernel, and return whether it was."""
        line = format_line(name, signature)
        is_begun = self._current == line
        while self._current == line:
            time.sleep(0.005)
        return is_begun


if __name__ == "__main__":
    gc.disable()
    for line in reversed(read_list(Path(sys.argv[1]))):
        print(line, flush=True)
        compile_lines([line])
