"""The progress line: the time elapsed, the steps under way, and how far each has come.

rich draws and erases it, and is imported only once a job has run for a second on a terminal.
"""

from __future__ import annotations

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from operator import length_hint
from typing import TypeVar

from hmmapps.console.messages import logger
from hmmapps.console.user_text import printable
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from rich import console, live, text

T = TypeVar("T")

DELAY_SECONDS = 1.0
REFRESH_SECONDS = 0.2


@dataclass(eq=False)
class _Task:
    description: str
    done: Callable[[], int] | None
    total: int | None
    iterations: int = 0

    def __str__(self) -> str:
        """Empty at 100%, as a file's task is while its last record is labelled."""
        if self.done is None:
            return self.description
        done = self.done()
        if not self.total:
            return f"{self.description} {done:,}"
        return f"{self.description} {done / self.total:.0%}" if done < self.total else ""


_lock = threading.RLock()
_tasks: list[_Task] = []  # the job, then its subtasks
_pauses = 0
_display: live.Live | None = None


@contextmanager
def show_progress(
    description: str, done: Callable[[], int] | None = None, total: int | None = None
) -> Iterator[None]:
    """Show the block on the progress line. Another thread calls `done` for the amount done."""
    if not is_watched():
        yield
        return
    with _lock:
        _tasks.append(task := _Task(description, done, total))
        if len(_tasks) == 1:  # on a thread, so that the clock goes on while a kernel runs
            threading.Thread(target=_refresh_while_running, args=(task,), daemon=True).start()
    try:
        yield
    finally:
        with _lock:
            if task in _tasks[:1]:
                _tasks.clear()  # an abandoned reader's task can outlive the job
                _hide()
            elif task in _tasks:
                _tasks.remove(task)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `steps`, and show their progress if the command runs on a terminal.

    Args:
        steps: The iterable to loop over.
        description: A word or two on what the loop does.
        total: The number of steps. By default it is their length, if they have one.
    """
    done, total = 0, total or length_hint(steps)
    with show_progress(description, lambda: done, total):
        for step in steps:
            yield step
            done += 1


def count_iteration() -> None:
    """Count an iteration of a fit, whose total is not known in advance."""
    for task in _tasks[-1:]:
        task.iterations += 1


@contextmanager
def pause_progress(needed: bool = True) -> Iterator[None]:
    """Hide the line while the block uses the terminal."""
    global _pauses
    with _lock:
        _pauses += needed
        if needed:
            _hide()
    try:
        yield
    finally:
        with _lock:
            _pauses -= needed


class MessageHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """A logging handler that erases the progress line before each message."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))

    def emit(self, record: logging.LogRecord) -> None:
        with pause_progress():
            super().emit(record)


def is_watched() -> bool:
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal and logger.isEnabledFor(logging.INFO)


def is_in_foreground() -> bool:
    if sys.platform != "win32":
        with suppress(AttributeError, OSError):  # a terminal without job control
            return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return True


def _refresh_while_running(job: _Task) -> None:
    begin = time.monotonic()
    while job in _tasks:
        time.sleep(REFRESH_SECONDS)
        seconds = time.monotonic() - begin
        with _lock, suppress(OSError, ValueError):  # the terminal or a file was closed
            if job in _tasks and seconds >= DELAY_SECONDS and not _pauses and is_in_foreground():
                _show(int(seconds))


def _show(seconds: int) -> None:
    global _display
    parts = [*map(str, _tasks), f"iteration {n:,}" if (n := _tasks[-1].iterations) else ""]
    line = f"[{seconds // 60}:{seconds % 60:02}] {printable(', '.join(filter(None, parts)))}"
    if _display is None:
        _display = live.Live(
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        _display.start()
        _display.console.show_cursor()  # or Ctrl-Z would leave the shell without one
    _display.update(text.Text(line, no_wrap=True, overflow="crop"), refresh=True)


def _hide() -> None:
    global _display
    if _display is not None:
        _display.stop()
        _display = None
