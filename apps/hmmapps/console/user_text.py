"""Users' own words stay words, in a terminal, a plot or a spreadsheet."""

import re

FORMULA = re.compile(r"(?![-+]?[\d.]*$)[-+=@\t\r]")


def printable(text: str) -> str:
    """Spell out what a terminal would obey or hide, such as an escape code."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clipped(value: object, width: int = 20) -> str:
    """Printable, and without its middle if it is too long. Names often differ at their ends."""
    text = printable(str(value))
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text
