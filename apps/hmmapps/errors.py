"""The errors that end a command with a message, and no traceback."""


class BadInputError(ValueError):
    """A file, option or name is wrong. The command prints the message and exits with status 2."""


class FailedCheckError(Exception):
    """Figures differ from their record. The command prints the message and exits with status 1."""
