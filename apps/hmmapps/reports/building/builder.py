"""Builds or checks one report."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from hmmapps.console.messages import hushed, say
from hmmapps.console.printing import plain
from hmmapps.errors import BadInputError
from hmmapps.metrics import Metrics
from hmmapps.reports.building import comparing, composing, folders, provenance
from hmmapps.reports.building.finding import Installed
from hmmapps.reports.building.record import FILE_NAME, Record, ordered_like
from hmmapps.reports.report import Peer, Report
from hmmdata import DataError, Dataset

MOST_NAMED = 5
SIGNIFICANT_DIGITS = 6  # keeps the last bits of a machine out of the record


class NotReproducibleError(BadInputError):
    """The recorded data is not to be had. `causes` say so without this machine's paths."""

    def __init__(self, message: str, causes: list[str]) -> None:
        super().__init__(message)
        self.causes = causes


def build(installed: Installed, reports: Path, *, new_data: bool, recorded_peers: bool) -> None:
    name, folder = installed.name, reports / installed.name
    folders.refuse_to_fill(folder)
    origin = installed.recorded_folder(reports)
    earlier = Record.read(origin) if origin else None
    try:
        report, data = _report_and_data(installed, None if new_data else earlier)
    except NotReproducibleError as error:
        _write_notice(name, folder, origin, error.causes)
        raise
    say(f"{name}: measuring")
    ours = _measure(report)
    kept = earlier.peers if earlier and not _changes(earlier, data) else {}
    peers = {
        peer.name: _peer(name, peer, kept.get(peer.name), recorded_peers) for peer in report.peers
    }
    record = Record(
        title=report.title,
        headline=report.headline(ours),
        seeds=dict(report.seeds),
        data=data,
        versions=provenance.library_versions(report.libraries),
        tolerances=_stated_tolerances(report),
        ours=ours,
        peers={peer: entry for peer, entry in peers.items() if entry},
    )
    paper = composing.compose(name, report, record)
    with hushed():
        pictures = {file: folders.small_png(draw) for file, draw in paper.pictures.items()}
    texts = {folders.PAPER: composing.markdown_of(paper), FILE_NAME: record.json()}
    folders.write_files(folder, {file: text.encode() for file, text in texts.items()} | pictures)


def check(installed: Installed, reports: Path) -> tuple[int, list[str]]:
    """How many figures were compared, and a line for each thing that differs."""
    name, origin = installed.name, installed.recorded_folder(reports)
    if origin is None:
        raise BadInputError(f"there is no {reports / name / FILE_NAME}; `hmm report` writes it")
    record = Record.read(origin)
    report, _ = _report_and_data(installed, record)
    ours = _measure(report)
    found = list(comparing.differences(record.ours, ours, comparing.tolerances_of(report)))
    if record.tolerances != _stated_tolerances(report):
        found.append(f"the tolerances are not those that {FILE_NAME} states")
    if not found:
        paper = composing.compose(name, report, _as_built(record, report, ours))
        if composing.markdown_of(paper) != composing.without_notice(
            folders.read_paper(origin) or ""
        ):
            found.append(f"{folders.PAPER} is not the paper that {FILE_NAME} and the code give")
        found += [f"{file} is missing" for file in paper.pictures if not (origin / file).is_file()]
    return len(comparing.figures_by_name(ours)), found


def _as_built(record: Record, report: Report, ours: Metrics) -> Record:
    """A formatter may have sorted the record's names, and the paper follows their order."""
    order = {
        "seeds": dict(report.seeds),
        "versions": provenance.library_versions(report.libraries),
        "tolerances": _stated_tolerances(report),
        "ours": ours,
        "peers": {peer.name: {"figures": ours} for peer in report.peers},
    }
    return Record(**ordered_like(asdict(record), order))


def _report_and_data(installed: Installed, record: Record | None) -> tuple[Report, list[Metrics]]:
    """Raises NotReproducibleError unless all the data is here, and is what `record` was made of."""
    try:
        report = installed.load()
    except DataError as error:  # the hook looked for its files
        raise NotReproducibleError(str(error), ["Its data could not be reached."]) from error
    data = []
    for given in report.data:
        try:
            data.append(provenance.describe_data(given))
        except (DataError, BadInputError) as error:
            name = given.name if isinstance(given, Dataset) else Path(given).name
            changed = "has changed" in str(error)
            cause = "is damaged or has changed" if changed else "could not be reached"
            causes = [f"The source of {name} {cause}."]
            raise NotReproducibleError(str(error), causes) from error
    if record and (changes := _changes(record, data)):
        named = ", ".join(changes[:MOST_NAMED] + ["others"] * (len(changes) > MOST_NAMED))
        cause = (
            f"data has changed since the figures were recorded: the checksums differ for {named}"
        )
        remedy = f"`hmm report {installed.name} --new-data` starts a new record from it"
        raise NotReproducibleError(f"the {cause}. {remedy}", [f"The {cause}."])
    return report, data


def _changes(record: Record, data: list[Metrics]) -> list[str]:
    before, now = Counter(record.checksums()), Counter((e["name"], e["sha256"]) for e in data)
    return sorted({name for name, _ in (before - now) + (now - before)})


def _stated_tolerances(report: Report) -> dict[str, Metrics]:
    return {pattern: rule._asdict() for pattern, rule in comparing.tolerances_of(report).items()}


def _measure(method: Report | Peer) -> Metrics:
    with hushed():
        figures: Metrics = plain(method.measure(), SIGNIFICANT_DIGITS)
    return figures


def _peer(name: str, peer: Peer, earlier: Metrics | None, prefer_recorded: bool) -> Metrics | None:
    version = None if prefer_recorded and earlier else provenance.installed_version(peer)
    if version is None:
        return earlier and earlier | {"rerun": False}
    say(f"{name}: running {peer.name}")
    return {"version": version, "rerun": True, "figures": _measure(peer)}


def _write_notice(name: str, folder: Path, origin: Path | None, causes: list[str]) -> None:
    recorded = folders.read_paper(origin) if origin else None
    kept = [origin / FILE_NAME, *folders.pictures_in(origin)] if origin else []
    paper = {folders.PAPER: composing.with_notice(name, recorded, causes).encode()}
    folders.write_files(folder, paper | {file.name: file.read_bytes() for file in kept})
