"""Messages. They go to the `hmmapps` logger, which the command sends to stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Message = tuple[int, str]
"""A level of `logging`, and the words."""

logger = logging.getLogger("hmmapps")
_listener: ContextVar[list[Message] | None] = ContextVar("listener", default=None)


def say(message: str) -> None:
    """Tell the user what is happening. Silent under --quiet, and by default in Python."""
    tell(logging.INFO, message)


def warn(message: str) -> None:
    """Tell the user something that bears on the result, even under --quiet."""
    tell(logging.WARNING, message)


def tell(level: int, message: str) -> None:
    if (heard := _listener.get()) is None:
        logger.log(level, message)
    else:
        heard.append((level, message))


@contextmanager
def overheard() -> Iterator[list[Message]]:
    """Collect what `say` and `warn` would tell, for a worker to hand to its client."""
    heard: list[Message] = []
    token = _listener.set(heard)
    try:
        yield heard
    finally:
        _listener.reset(token)


def say_compiling() -> None:
    # Through a logger of its own, which `hushed` does not filter.
    logger.getChild("engine").info(
        "compiling the engine; later runs reuse it if a cache is writable"
    )


@contextmanager
def hushed() -> Iterator[None]:
    """Drop what `say` says."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    logger.addFilter(is_warning)
    try:
        yield
    finally:
        logger.removeFilter(is_warning)
