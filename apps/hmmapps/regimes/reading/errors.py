"""A fault in a price series, found where the name of its input is not known."""

from hmmapps import BadInputError


class PriceError(BadInputError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line
