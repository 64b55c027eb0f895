"""Makes text from the data safe to show in a terminal, a plot or a spreadsheet."""

import re

FORMULA = re.compile(r"(?![-+]?[\d.]*$)[-+=@\t\r]")


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey or hide, such as control codes.

    Args:
        text: Any text.

    Returns:
        The text, with each unprintable character written as its Python escape sequence.
    """
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(value: object, width: int = 20) -> str:
    """Return printable text, cut in the middle if too long, since names often differ at the end."""
    text = printable(str(value))
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def as_cell(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text
