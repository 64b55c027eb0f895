"""Makes Ctrl-C, SIGTERM and SIGHUP end the command promptly, and leave no partial file.

Each raises an exception, whose unwinding removes the temporary files. But Python raises it only
between calls into compiled code, loses it inside a callback, and waits for its threads on exit.
So a watchdog thread ends the process if the exception has not.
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
MESSAGES = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}
if hasattr(signal, "SIGHUP"):  # Windows has none.
    MESSAGES[signal.SIGHUP] = "hung up"

received: list[signal.Signals] = []
own_descriptors: set[int] = set()
_temporary_files: set[Path] = set()
_writing, _exiting = threading.Lock(), threading.Lock()


def watch_signals() -> None:
    """Install the signal handlers and start the watchdog. Only the `hmm` command may call this."""
    listener, sender = socket.socketpair()
    own_descriptors.update((listener.fileno(), sender.fileno()))
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=_run_watchdog, args=(listener,), daemon=True).start()
    for number in MESSAGES:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup, or in a background job
            signal.signal(number, _interrupt)


def exit_now(number: signal.Signals) -> NoReturn:
    """Remove the temporary files, print why the command stopped, and exit without unwinding."""
    _exiting.acquire()  # The second thread to come waits here for the end.
    try:
        _writing.acquire(timeout=SECONDS_TO_FINISH_WRITING)
        for path in list(_temporary_files):
            with suppress(OSError):
                path.unlink()
        with progress.pause_progress():
            os.write(sys.stderr.fileno(), f"hmm: {MESSAGES[number]}\n".encode())
    finally:
        os._exit(128 + number)


@contextmanager
def remove_on_signal(path: Path) -> Iterator[None]:
    """Register a temporary file for `exit_now` to remove."""
    _temporary_files.add(path)
    try:
        yield
    finally:
        _temporary_files.discard(path)


@contextmanager
def delay_forced_exit() -> Iterator[None]:
    """Make `exit_now` wait for a short write that removes its own temporary file."""
    with _writing:
        yield


def _interrupt(number: int, _: object) -> None:
    received.append(signal.Signals(number))
    if len(received) == 1:  # `timeout` signals twice, which must not cut the clean-up short
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt


def _run_watchdog(listener: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in MESSAGES:
        pass
    time.sleep(SECONDS_TO_UNWIND)
    exit_now(signal.Signals(number))
