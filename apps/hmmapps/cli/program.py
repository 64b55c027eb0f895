"""The `hmm` command: its global options, its error messages and its exit status."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import EntryPoint, version
from typing import Annotated

from cyclopts import App, CycloptsError, Group, Parameter, validators

from hmmapps.adapter import registry
from hmmapps.cli.commands import add_commands
from hmmapps.cli.verbs import make_app_command
from hmmapps.console import signals
from hmmapps.console.messages import announce_compilation, logger
from hmmapps.console.progress import MessageHandler, count_iteration
from hmmapps.errors import BadInputError, FailedCheckError
from hmmapps.io.outputs import name_file_in_errors
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmcore
    import hmmdata
    from hmmapps.cli.compiling import first_run

CHECK_FAILED = 1
BAD_INPUT = 2
PIPE_CLOSED = 141  # what a shell reports for a program that SIGPIPE ended

APPS = Group("Apps", sort_key=0)
_HELP = frozenset({"--help", "-h"})
COMMANDS = Group("Commands", sort_key=1)
GLOBAL_OPTIONS = Group("Options of every command", sort_key=2)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    handler = MessageHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("hmm: %(message)s"))
    logger.addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(sys.argv[1:] if arguments is None else arguments, owns_process=arguments is None)
        with name_file_in_errors("standard output"):
            sys.stdout.flush()
    except BrokenPipeError:
        return PIPE_CLOSED
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # how rich ends, when it prints help
            return PIPE_CLOSED
        raise
    except FailedCheckError as error:
        logger.error(error)
        return CHECK_FAILED
    except Exception as error:
        if signals.received or not _is_user_error(error):
            raise
        logger.error(_format_error(error))
        return BAD_INPUT
    finally:
        _finish_output()
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
    return 0


def _finish_output() -> None:
    """Flush standard output, or discard it if that fails, since Python flushes again on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: Sequence[str], owns_process: bool) -> None:
    app = App(
        name="hmm",
        help="Label text, DNA and market prices with hidden Markov models.",
        version=partial(version, "hmmsuite"),
        help_format="plaintext",
        group_commands=COMMANDS,
        print_error=False,
        exit_on_error=False,
        result_action="return_value",
    )
    app.suppress_keyboard_interrupt = app.meta.suppress_keyboard_interrupt = False
    thread_count: int | None = None

    def start_engine() -> None:
        hmmcore.on_compile(announce_compilation)
        if owns_process:
            hmmcore.on_compile(lambda: first_run.speed_up_compiling(arguments))
        hmmcore.on_update(count_iteration)
        if thread_count is not None:
            hmmcore.set_threads(thread_count)

    @app.meta.default
    def launch(
        *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
        threads: Annotated[
            int | None,
            Parameter(
                group=GLOBAL_OPTIONS,
                validator=validators.Number(gte=1),
                help="How many threads to use. Default: one for each core.",
            ),
        ] = None,
        quiet: Annotated[
            bool,
            Parameter(
                alias="-q", group=GLOBAL_OPTIONS, negative="", help="Only warnings and errors."
            ),
        ] = False,
    ) -> None:
        nonlocal thread_count
        thread_count = threads
        logger.setLevel(logging.WARNING if quiet else logging.INFO)
        app(tokens)

    for flag in ("--help", "--version"):
        app[flag].group = app.meta[flag].group = (GLOBAL_OPTIONS,)
    add_commands(app, start_engine)
    _add_apps(app, arguments, start_engine)
    app.meta(arguments)


def _add_apps(app: App, arguments: Sequence[str], start_engine: Callable[[], None]) -> None:
    """Import only the apps that the arguments name; all of them if they name no command."""
    entries = {name: entry for name, entry in registry.find_adapters().items() if name not in app}
    names_a_command = any(word in entries or word in app for word in arguments if word[:1] != "-")
    lists_formats = names_a_command and "label" in arguments and not _HELP.isdisjoint(arguments)
    for name, entry in entries.items():
        if name in arguments or not names_a_command:
            command = _load_app_command(entry, start_engine, lists_formats)
            command.group = (APPS,)
            app.command(command)


def _load_app_command(
    entry: EntryPoint, start_engine: Callable[[], None], lists_formats: bool
) -> App:
    """Return the app's command or, if the app is broken, one that says why."""
    try:
        return make_app_command(registry.load_adapter(entry), start_engine, lists_formats)
    except (registry.BrokenAdapterError, ValueError) as error:  # ValueError: an option's name
        message = str(error)

    def refuse(*_: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)]) -> None:
        raise BadInputError(message)

    return App(name=entry.name, help=f"Unavailable: {message}", default_command=refuse)


def _is_user_error(error: Exception) -> bool:
    """Return whether the user can fix the error. Any other is a bug, and gets its traceback."""
    if isinstance(error, BadInputError | CycloptsError | OSError):
        return True
    engine_errors = hmmcore.InputError, hmmcore.ModelFileError, hmmcore.ImpossibleSequenceError
    return isinstance(error, (*engine_errors, hmmdata.DataError))


def _format_error(error: Exception) -> str:
    if isinstance(error, CycloptsError):
        error.verbose = False
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(message.splitlines())
