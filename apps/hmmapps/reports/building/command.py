"""`hmm report`: builds or checks each report. An error in one does not stop the others."""

import errno
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hmmapps.console.messages import say, warn
from hmmapps.console.progress import show_progress
from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError, FailedCheckError
from hmmapps.io.outputs import DISK_FULL_ERRORS, open_output
from hmmapps.reports.building import builder, composing, folders
from hmmapps.reports.building.finding import InstalledReport, find_reports
from hmmapps.reports.building.inputs import announce_needs
from hmmapps.reports.building.page import render_html_page
from hmmapps.reports.building.record import FILE_NAME, Record
from hmmdata import DataError


def build_reports(
    names: tuple[str, ...], reports: Path, *, html: bool, new_data: bool, recorded_peers: bool
) -> None:
    chosen = find_reports(names)
    if reports.exists() and not reports.is_dir():
        raise BadInputError(f"{reports}: this is a file; give a folder")
    for file in [folders.PAPER, *[folders.PAGE] * html]:
        folders.check_replaceable(reports / file)
    reports.mkdir(parents=True, exist_ok=True)

    _announce(chosen, with_peers=not recorded_peers)
    outcomes = {}

    def build(installed: InstalledReport) -> None:
        with show_progress(installed.name):
            outcomes[installed.name] = outcome = builder.build(
                installed, reports, new_data=new_data, recorded_peers=recorded_peers
            )
        tell = warn if outcome.inputs.describe_departures() else say
        for line in outcome.lines:
            tell(f"{installed.name}: {line}")
        print(reports / installed.name / folders.PAPER, flush=True)

    try:
        failed = _run_each(chosen, build, "rebuilt")
    finally:  # the index also lists the reports that could not be rebuilt
        _write_index(reports, html)
    _conclude(outcomes, failed, "rebuilt")


def check_reports(names: tuple[str, ...], reports: Path, *, full: bool) -> None:
    chosen, outcomes = find_reports(names), {}

    def check(installed: InstalledReport) -> None:
        say(f"{installed.name}: measuring")
        with show_progress(installed.name):
            outcomes[installed.name] = outcome = builder.check(installed, reports, full=full)
        _print_lines(installed, outcome.lines)

    def check_peers(installed: InstalledReport) -> None:
        _print_lines(installed, builder.check_peers(installed, reports))

    if not names:
        for name in sorted(
            set(_list_generated(reports)) - {installed.name for installed in chosen}
        ):
            warn(f"{name}: not checked, since the package that makes it is not installed")
    _announce(chosen, with_peers=full)
    failed = _run_each(chosen, check, "checked")
    if full:  # The peers come last, since some take hours.
        whole = {name for name, outcome in outcomes.items() if not outcome.inputs.missing}
        failed += _run_each([each for each in chosen if each.name in whole], check_peers, "checked")
    _conclude(outcomes, failed, "checked")


def _announce(chosen: list[InstalledReport], with_peers: bool) -> None:
    loaded = []
    for installed in chosen:
        with suppress(Exception):  # Its error is reported when its turn comes.
            loaded.append(installed.load())
    announce_needs(loaded, with_peers)


def _print_lines(installed: InstalledReport, lines: Iterable[str]) -> None:
    for line in lines:
        print(f"{installed.name}: {printable(line)}", flush=True)


def _conclude(outcomes: dict[str, builder.Outcome], failed: list[str], done: str) -> None:
    partial = [name for name, outcome in outcomes.items() if outcome.inputs.missing]
    differing = [
        name + " (on other data)" * bool(outcome.inputs.changed)
        for name, outcome in outcomes.items()
        if outcome.differs
    ]
    faults = {f"not {done}": failed, f"{done} in part": partial, "not as recorded": differing}
    message = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in faults.items() if names)
    if message:
        raise (BadInputError if failed or partial else FailedCheckError)(message)


def _run_each(
    chosen: list[InstalledReport], work: Callable[[InstalledReport], None], done: str
) -> list[str]:
    """Return the names of those that failed."""
    failed = []
    for installed in chosen:
        try:
            work(installed)
        except (BadInputError, DataError) as error:
            message = f"{installed.name} was not {done}: {' '.join(str(error).splitlines())}"
            if len(chosen) == 1:
                raise BadInputError(message) from error
            warn(message)
            failed.append(installed.name)
        except Exception as error:  # third-party code may raise anything
            cannot_write = getattr(error, "errno", None) in (*DISK_FULL_ERRORS, errno.EPIPE)
            if len(chosen) == 1 or cannot_write:
                raise
            warn(f"{installed.name} is broken: {error!r}; name it alone to see where")
            failed.append(installed.name)
    return failed


def _list_generated(reports: Path) -> list[str]:
    papers = reports.glob(f"*/{folders.PAPER}")
    return sorted(paper.parent.name for paper in papers if folders.is_generated(paper))


def _write_index(reports: Path, html: bool) -> None:
    names = _list_generated(reports)
    if not names:
        return
    records = {
        name: Record.read(reports / name) if (reports / name / FILE_NAME).exists() else None
        for name in names
    }
    papers = {name: folders.read_paper(reports / name) or "" for name in names}
    with open_output(reports / folders.PAPER) as file:
        file.write(composing.compose_index(records, papers))
    if html:
        with open_output(reports / folders.PAGE) as file:
            file.write(render_html_page(reports, names))
        print(reports / folders.PAGE)
