"""Messages for the user. They go to the `hmmapps` logger, which the command sends to stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hmmapps.console.user_text import printable

Message = tuple[int, str]
"""A `logging` level and a text."""

logger = logging.getLogger("hmmapps")
_captured: ContextVar[list[Message] | None] = ContextVar("captured", default=None)


def say(message: str) -> None:
    """Log what is happening. It is silent under `--quiet`, and by default in Python.

    Args:
        message: One line, which the command prints to standard error.
    """
    log(logging.INFO, message)


def warn(message: str) -> None:
    """Log a warning about the result. It is shown even under `--quiet`.

    Args:
        message: One line, which the command prints to standard error.
    """
    log(logging.WARNING, message)


def log(level: int, message: str) -> None:
    if (messages := _captured.get()) is None:
        logger.log(level, printable(message))
    else:
        messages.append((level, message))


@contextmanager
def capture_messages() -> Iterator[list[Message]]:
    """Collect the block's messages instead of logging them, so that a worker can return them."""
    messages: list[Message] = []
    token = _captured.set(messages)
    try:
        yield messages
    finally:
        _captured.reset(token)


def announce_compilation() -> None:
    # Through a logger of its own, which `suppress_messages` does not filter.
    logger.getChild("engine").info(
        "compiling the engine; later runs reuse it if a cache is writable"
    )


@contextmanager
def suppress_messages() -> Iterator[None]:
    """Suppress `say` within the block. Warnings still appear."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    logger.addFilter(is_warning)
    try:
        yield
    finally:
        logger.removeFilter(is_warning)
