"""One line on the terminal that says what long work is doing, how far it is, and since when."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import length_hint
from typing import TypeVar

from hmmapps.console.messages import logger
from hmmapps.console.user_text import printable

T = TypeVar("T")

SECONDS_BEFORE_SHOWN = 1.0
SECONDS_BETWEEN_DRAWINGS = 0.2
ERASE = "\r\x1b[K"
USUAL_WIDTH = 80


@dataclass(eq=False)
class _Task:
    description: str
    done: Callable[[], int] | None
    total: int | None
    begin: float = field(default_factory=time.monotonic)
    updates: int = 0

    def extent(self) -> str:
        """Empty once it is all done, as a file is while its last record is labelled."""
        if self.done is None:
            return self.description
        done = self.done()
        if not self.total:
            return f"{self.description} {done:,}"
        return f"{self.description} {done / self.total:.0%}" if done < self.total else ""


class _Line:
    """Drawn by a thread of its own, so the clock goes on while a kernel runs."""

    def __init__(self) -> None:
        self.tasks: list[_Task] = []
        self.pauses = 0
        self.lock = threading.RLock()
        self._is_drawn = False
        self._painter: threading.Thread | None = None

    def add(self, task: _Task) -> None:
        with self.lock:
            self.tasks.append(task)
            if self._painter is None:
                self._painter = threading.Thread(target=self._keep_drawing, daemon=True)
                self._painter.start()

    def remove(self, task: _Task) -> None:
        with self.lock:
            if task in self.tasks[1:]:
                self.tasks.remove(task)
            elif task in self.tasks:  # the whole job, which a reader left half way may outlive
                self.tasks.clear()
                self.erase()

    def erase(self) -> None:
        with self.lock:
            if self._is_drawn:
                self._write("")

    def _keep_drawing(self) -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_DRAWINGS)
            with self.lock, suppress(OSError, ValueError):  # the terminal or a file was closed
                if not self.tasks:
                    self._painter = None
                    return
                seconds = time.monotonic() - self.tasks[0].begin
                if seconds >= SECONDS_BEFORE_SHOWN and not self.pauses and _is_in_foreground():
                    self._draw(int(seconds))

    def _draw(self, seconds: int) -> None:
        from rich.cells import set_cell_size

        parts = [task.extent() for task in self.tasks]
        parts += [f"update {self.tasks[-1].updates:,}"] if self.tasks[-1].updates else []
        doing = printable(", ".join(filter(None, parts)))
        width = os.get_terminal_size(sys.stderr.fileno()).columns or USUAL_WIDTH
        self._write(
            set_cell_size(f"[{seconds // 60}:{seconds % 60:02}] {doing}", width - 1).rstrip()
        )

    def _write(self, text: str) -> None:
        self._is_drawn = bool(text)
        sys.stderr.write(ERASE + text)
        sys.stderr.flush()


_line = _Line()


@contextmanager
def working(
    description: str, done: Callable[[], int] | None = None, total: int | None = None
) -> Iterator[None]:
    """Show this block on the line. `done` is asked, from another thread, how far it has come."""
    if not is_watched():
        yield
        return
    _line.add(task := _Task(description, done, total))
    try:
        yield
    finally:
        _line.remove(task)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `steps`, and show how many are done if someone is watching."""
    done, total = 0, total or length_hint(steps)
    with working(description, lambda: done, total):
        for step in steps:
            yield step
            done += 1


def count_update() -> None:
    """For a fit, which cannot know how many updates it will need."""
    for task in _line.tasks[-1:]:
        task.updates += 1


@contextmanager
def paused(needed: bool = True) -> Iterator[None]:
    """Leave the terminal to something else."""
    with _line.lock:
        _line.pauses += needed
        if needed:
            _line.erase()
    try:
        yield
    finally:
        with _line.lock:
            _line.pauses -= needed


class MessageHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes each message where the line was."""

    def emit(self, record: logging.LogRecord) -> None:
        with paused():
            super().emit(record)


def is_watched() -> bool:
    is_capable = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return is_capable and logger.isEnabledFor(logging.INFO)


def _is_in_foreground() -> bool:
    """A job in the background would draw over the shell's prompt."""
    with suppress(AttributeError, OSError):  # a terminal without job control
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return True
