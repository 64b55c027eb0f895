"""Runs the `hmm` command inside the test's process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from hmmapps.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def hmm(*arguments, stdin=b""):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin)))
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", piped):
        status = main([str(argument) for argument in arguments])
    out.flush()
    messages = [line for line in err.getvalue().splitlines(True) if "compiling" not in line]
    return Outcome(status, out.buffer.getvalue().decode(), "".join(messages))


def refusal(*arguments, stdin=b""):
    """Run a command that must fail with status 2, and return its one-line message."""
    status, out, err = hmm(*arguments, stdin=stdin)
    assert (status, out, err.count("\n")) == (2, "", 1), err
    return err
