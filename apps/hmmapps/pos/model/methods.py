"""The values of `--method`, apart from the models so that `--help` need not import them."""

from typing import Literal

Method = Literal["hybrid", "trigram", "first-order"]
