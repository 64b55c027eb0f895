"""`hmm report`: builds or checks each report. An error in one does not stop the others."""

import errno
from collections.abc import Callable
from pathlib import Path

from hmmapps.console.messages import say, warn
from hmmapps.console.progress import show_progress
from hmmapps.console.user_text import printable
from hmmapps.errors import BadInputError, FailedCheckError
from hmmapps.io.outputs import DISK_FULL_ERRORS, open_output
from hmmapps.reports.building import builder, composing, folders
from hmmapps.reports.building.finding import InstalledReport, find_reports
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

    def build(installed: InstalledReport) -> None:
        with show_progress(installed.name):
            builder.build(installed, reports, new_data=new_data, recorded_peers=recorded_peers)
        print(reports / installed.name / folders.PAPER, flush=True)

    try:
        _run_each(chosen, build, "rebuilt")
    finally:  # the index also lists the reports that could not be rebuilt
        _write_index(reports, html)


def check_reports(names: tuple[str, ...], reports: Path) -> None:
    chosen, differing = find_reports(names), []

    def check(installed: InstalledReport) -> None:
        say(f"{installed.name}: measuring")
        with show_progress(installed.name):
            count, differences = builder.check(installed, reports)
        if differences:
            differing.append(installed.name)
        for line in differences or [f"all {count:,} figures agree with the record"]:
            print(f"{installed.name}: {printable(line)}", flush=True)

    if not names:
        for name in sorted(
            set(_list_generated(reports)) - {installed.name for installed in chosen}
        ):
            warn(f"{name}: not checked, since the package that makes it is not installed")
    _run_each(chosen, check, "checked")
    if differing:
        raise FailedCheckError(f"not as recorded: {', '.join(differing)}")


def _run_each(
    chosen: list[InstalledReport], work: Callable[[InstalledReport], None], done: str
) -> None:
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
            if len(chosen) == 1 or getattr(error, "errno", None) in (
                *DISK_FULL_ERRORS,
                errno.EPIPE,
            ):
                raise
            warn(f"{installed.name} is broken: {error!r}; name it alone to see where")
            failed.append(installed.name)
    if failed:
        raise BadInputError(f"not {done}: {', '.join(failed)}")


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
