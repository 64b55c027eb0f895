"""Ctrl-C and SIGTERM end the command promptly, and leave no partial file.

Each raises an exception, whose unwinding removes the drafts. But Python raises only between calls
into compiled code, loses an exception inside a callback, and waits for its threads on exit.
So a thread stands by to end the process if the signal has not.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from hmmapps.console import progress

SECONDS_TO_UNWIND = 0.7
SECONDS_TO_FINISH_WRITING = 5.0
WORDS = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}

received: list[signal.Signals] = []
_drafts: set[Path] = set()
_writing, _ending = threading.Lock(), threading.Lock()


def watch_signals() -> None:
    """For a process of the command's own."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    threading.Thread(target=_stand_by, args=(listener,), daemon=True).start()
    for number in WORDS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as for a script's background job
            signal.signal(number, _interrupt)


def end_now(number: signal.Signals) -> NoReturn:
    _ending.acquire()  # The second thread to come waits here for the end.
    try:
        _writing.acquire(timeout=SECONDS_TO_FINISH_WRITING)
        for draft in list(_drafts):
            with suppress(OSError):
                draft.unlink()
        with progress.paused():
            os.write(sys.stderr.fileno(), f"hmm: {WORDS[number]}\n".encode())
    finally:
        os._exit(128 + number)


@contextmanager
def removed_if_stopped(draft: Path) -> Iterator[None]:
    _drafts.add(draft)
    try:
        yield
    finally:
        _drafts.discard(draft)


@contextmanager
def left_to_unwind() -> Iterator[None]:
    """For a short write whose draft only the writer knows."""
    with _writing:
        yield


def _interrupt(number: int, _: object) -> None:
    received.append(signal.Signals(number))
    if len(received) == 1:  # `timeout` signals twice, which must not cut the clean-up short
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt


def _stand_by(listener: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in WORDS:
        pass
    time.sleep(SECONDS_TO_UNWIND)
    end_now(signal.Signals(number))
