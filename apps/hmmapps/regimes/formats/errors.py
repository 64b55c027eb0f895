"""A fault in a price series, found where the name of its input is not known."""

from collections.abc import Iterator
from contextlib import contextmanager

from hmmapps import BadInputError, Source


class PriceError(BadInputError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextmanager
def faults_of(source: Source) -> Iterator[None]:
    """Put the input's name, and the line, before a `PriceError`."""
    try:
        yield
    except PriceError as error:
        raise source.error(str(error), error.line) from error
