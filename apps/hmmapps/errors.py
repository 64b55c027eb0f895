"""The errors that end a command with a message, and no traceback."""


class BadInputError(ValueError):
    """A file, option or name is invalid. The command prints the message and exits with status 2."""


class FailedCheckError(Exception):
    """A report's figures differ from its record. The command exits with status 1."""
