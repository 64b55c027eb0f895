"""Errors in a price series, raised by code that does not know the input's name."""

from collections.abc import Iterator
from contextlib import contextmanager

from hmmapps import BadInputError, Source


class PriceError(BadInputError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextmanager
def locate_errors(source: Source) -> Iterator[None]:
    """Prefix the message of a `PriceError` with the input's name and the line."""
    try:
        yield
    except PriceError as error:
        raise source.error(str(error), error.line) from error
