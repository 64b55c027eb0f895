"""What a user can say about a file that does not speak for itself."""

from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
ValueKind = Literal["prices", "returns", "percent-returns", "log-returns"]
