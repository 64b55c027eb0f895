"""Builds or checks one report."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from hmmapps.console.messages import say, suppress_messages
from hmmapps.console.printing import to_json_value
from hmmapps.errors import BadInputError
from hmmapps.metrics import Metrics
from hmmapps.reports.building import comparing, composing, folders, provenance
from hmmapps.reports.building.finding import InstalledReport
from hmmapps.reports.building.record import FILE_NAME, Record, order_like
from hmmapps.reports.report import Peer, Report
from hmmdata import DataError, Dataset

MAX_NAMES_SHOWN = 5
SIGNIFICANT_DIGITS = 6  # keeps machine-dependent rounding out of the record


class NotReproducibleError(BadInputError):
    """The recorded data is unavailable or has changed. `causes` say so without local paths."""

    def __init__(self, message: str, causes: list[str]) -> None:
        super().__init__(message)
        self.causes = causes


def build(
    installed: InstalledReport, reports: Path, *, new_data: bool, recorded_peers: bool
) -> None:
    """Compute a report's figures, and write its paper, plots and record under `reports`."""
    name, folder = installed.name, reports / installed.name
    folders.check_report_folder(folder)
    origin = installed.find_record(reports)
    earlier = Record.read(origin) if origin else None
    try:
        report, data = _load_report_and_data(installed, None if new_data else earlier)
    except NotReproducibleError as error:
        _write_notice(name, folder, origin, error.causes)
        raise
    say(f"{name}: measuring")
    ours = _measure(report.measure)
    kept = earlier.peers if earlier and not _find_changed_data(earlier, data) else {}
    peers = {
        peer.name: _measure_peer(name, peer, kept.get(peer.name), recorded_peers)
        for peer in report.peers
    }
    record = Record(
        title=report.title,
        headline=report.headline(ours),
        seeds=dict(report.seeds),
        data=data,
        versions=provenance.get_library_versions(report.libraries),
        tolerances=_serialise_tolerances(report),
        ours=ours,
        peers={peer: entry for peer, entry in peers.items() if entry},
    )
    paper = composing.compose(name, report, record)
    with suppress_messages():
        plots = {file: folders.render_small_png(draw) for file, draw in paper.pictures.items()}
    texts = {folders.PAPER: composing.to_markdown(paper), FILE_NAME: record.to_json()}
    folders.write_files(folder, {file: text.encode() for file, text in texts.items()} | plots)


def check(installed: InstalledReport, reports: Path) -> tuple[int, list[str]]:
    """Recompute the figures. Return how many were compared, and a line for each difference."""
    name, origin = installed.name, installed.find_record(reports)
    if origin is None:
        raise BadInputError(f"there is no {reports / name / FILE_NAME}; `hmm report` writes it")
    record = Record.read(origin)
    report, _ = _load_report_and_data(installed, record)
    part = _measure(report.measure_for_check)
    ours = part or _measure(report.measure)
    recorded = {key: value for key, value in record.ours.items() if not part or key in part}
    found = list(comparing.find_differences(recorded, ours, comparing.get_tolerances(report)))
    if record.tolerances != _serialise_tolerances(report):
        found.append(f"the tolerances are not those that {FILE_NAME} states")
    if not found:
        paper = composing.compose(name, report, _restore_key_order(record, report, ours))
        if composing.to_markdown(paper) != composing.remove_notice(
            folders.read_paper(origin) or ""
        ):
            found.append(f"{folders.PAPER} is not the paper that {FILE_NAME} and the code give")
        found += [f"{file} is missing" for file in paper.pictures if not (origin / file).is_file()]
    return len(comparing.flatten_figures(ours)), found


def _restore_key_order(record: Record, report: Report, ours: Metrics) -> Record:
    """Undo any sorting of the record's keys by a formatter, since the paper follows their order."""
    order = {
        "seeds": dict(report.seeds),
        "versions": provenance.get_library_versions(report.libraries),
        "tolerances": _serialise_tolerances(report),
        "ours": ours,
        "peers": {peer.name: {"figures": ours} for peer in report.peers},
    }
    return Record(**order_like(asdict(record), order))


def _load_report_and_data(
    installed: InstalledReport, record: Record | None
) -> tuple[Report, list[Metrics]]:
    """Load the report and checksum its data, which must be available and match `record`."""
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
    if record and (changes := _find_changed_data(record, data)):
        named = ", ".join(changes[:MAX_NAMES_SHOWN] + ["others"] * (len(changes) > MAX_NAMES_SHOWN))
        cause = (
            f"data has changed since the figures were recorded: the checksums differ for {named}"
        )
        remedy = f"`hmm report {installed.name} --new-data` starts a new record from it"
        raise NotReproducibleError(f"the {cause}. {remedy}", [f"The {cause}."])
    return report, data


def _find_changed_data(record: Record, data: list[Metrics]) -> list[str]:
    before, now = Counter(record.checksums()), Counter((e["name"], e["sha256"]) for e in data)
    return sorted({name for name, _ in (before - now) + (now - before)})


def _serialise_tolerances(report: Report) -> dict[str, Metrics]:
    return {pattern: rule._asdict() for pattern, rule in comparing.get_tolerances(report).items()}


def _measure(measure: Callable[[], Metrics | None]) -> Metrics:
    with suppress_messages():
        figures: Metrics = to_json_value(measure() or {}, SIGNIFICANT_DIGITS)
    return figures


def _measure_peer(
    name: str, peer: Peer, earlier: Metrics | None, prefer_recorded: bool
) -> Metrics | None:
    """Return a peer's entry for the record: rerun if possible, else the earlier one, if any."""
    version = None if prefer_recorded and earlier else provenance.find_installed_version(peer)
    if version is None:
        return earlier and earlier | {"rerun": False}
    say(f"{name}: running {peer.name}")
    return {"version": version, "rerun": True, "figures": _measure(peer.measure)}


def _write_notice(name: str, folder: Path, origin: Path | None, causes: list[str]) -> None:
    """Keep the recorded paper, under a notice that says why it could not be rebuilt."""
    recorded = folders.read_paper(origin) if origin else None
    kept = [origin / FILE_NAME, *folders.list_plots(origin)] if origin else []
    paper = {folders.PAPER: composing.add_notice(name, recorded, causes).encode()}
    folders.write_files(folder, paper | {file.name: file.read_bytes() for file in kept})
