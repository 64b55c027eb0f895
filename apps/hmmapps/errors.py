"""The error for everything that the user can mend."""


class BadInputError(ValueError):
    """A file, option or name is wrong. The command prints the message and exits with status 2."""
