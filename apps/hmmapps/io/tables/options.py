"""What a user can say about a table that could be read in two ways."""

from dataclasses import dataclass
from typing import Annotated, Literal

from hmmapps.errors import BadInputError

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]

HeaderLineOption = Annotated[int | None, "The line of the column names."]
DecimalOption = Annotated[DecimalMark | None, "The decimal mark, for numbers like 1,234."]
DateOrderOption = Annotated[DateOrder | None, "How to read a date like 01/02/03."]
SheetOption = Annotated[str | None, "The name of the worksheet, if a workbook has several tables."]


@dataclass(frozen=True)
class TableOptions:
    """Each is found from the file if it is None."""

    header_line: int | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.header_line is not None and self.header_line < 1:
            raise BadInputError("--header-line counts from 1")
