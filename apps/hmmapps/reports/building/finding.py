"""Finds the installed reports, and the records that go with them."""

from dataclasses import dataclass
from difflib import get_close_matches
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from hmmapps.adapter import registry
from hmmapps.adapter.contract import Adapter
from hmmapps.console.messages import warn
from hmmapps.errors import BadInputError
from hmmapps.reports.building.record import FILE_NAME
from hmmapps.reports.report import Report

GROUP = "hmmsuite.reports"


@dataclass(frozen=True)
class Installed:
    entry: EntryPoint

    @property
    def name(self) -> str:
        return self.entry.name

    def load(self) -> Report:
        if self.entry.group == GROUP:
            report = self.entry.load()
        else:
            report = registry.load_adapter(self.entry).report()
        if not isinstance(report, Report):
            raise BadInputError(f"{self.entry.value} gives no hmmapps.reports.Report")
        return report

    def recorded_folder(self, reports: Path) -> Path | None:
        """Its folder among `reports` if that has a record, or else the one its package ships."""
        if (reports / self.name / FILE_NAME).exists():
            return reports / self.name
        ending = ("reports", self.name, FILE_NAME)
        files = (self.entry.dist.files if self.entry.dist else None) or ()
        return next(
            (Path(file.locate()).parent for file in files if file.parts[-3:] == ending), None
        )


def installed_reports(names: tuple[str, ...]) -> list[Installed]:
    """Those with these names, or else all."""
    entries = registry.installed() | {entry.name: entry for entry in entry_points(group=GROUP)}
    for name in names:
        if name not in entries:
            hint = "".join(f"; did you mean {x}?" for x in get_close_matches(name, entries, n=1))
            raise BadInputError(f"no report named {name!r} is installed{hint}")
        if not _has_report(entries[name]):
            raise BadInputError(f"the app {name} has no report; its `report` hook would give one")
    found = []
    for name in dict.fromkeys(names) or sorted(entries):
        try:
            found += [Installed(entries[name])] if _has_report(entries[name]) else []
        except registry.BrokenAdapterError as error:
            warn(str(error))
    return found


def _has_report(entry: EntryPoint) -> bool:
    return entry.group == GROUP or type(registry.load_adapter(entry)).report is not Adapter.report
