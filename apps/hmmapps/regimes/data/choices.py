"""Values of the options that resolve an ambiguous file. `hmm --help` imports this module."""

from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
ValueKind = Literal["prices", "returns", "percent-returns", "log-returns"]
