"""Makes text from the data safe to show in a terminal, a plot or a spreadsheet."""

import re

FORMULA = re.compile(r"(?![-+]?[\d.]*$)[-+=@\t\r]")
# Control codes other than tab and newline, overrides of direction, and what XML forbids.
CONTROL = re.compile(
    r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def escape_controls(text: str) -> str:
    """Escape control characters alone. Tabs, newlines and the joiners of some scripts stay."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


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
