"""Builds or checks one report."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from hmmapps.console.messages import say, suppress_messages
from hmmapps.console.printing import to_json_value
from hmmapps.errors import BadInputError
from hmmapps.metrics import Metrics
from hmmapps.reports.availability import leave_out
from hmmapps.reports.building import comparing, composing, folders, provenance
from hmmapps.reports.building.finding import InstalledReport
from hmmapps.reports.building.inputs import Inputs, NotReproducibleError, gather_inputs
from hmmapps.reports.building.record import FILE_NAME, Record, order_like
from hmmapps.reports.report import Peer, Report
from hmmdata import DataError

SIGNIFICANT_DIGITS = 6  # keeps machine-dependent rounding out of the record


class Outcome(NamedTuple):
    """What a build or a check found: lines to print, and whether anything is wrong or missing."""

    lines: list[str]
    inputs: Inputs
    differs: bool = False


def build(
    installed: InstalledReport, reports: Path, *, new_data: bool, recorded_peers: bool
) -> Outcome:
    """Compute a report's figures, and write its paper, plots and record under `reports`.

    On data that is not the record's, the record stays, and the paper gains a comparison with it.
    """
    name, folder = installed.name, reports / installed.name
    folders.check_report_folder(folder)
    origin = installed.find_record(reports)
    earlier = Record.read(origin) if origin else None
    try:
        report, inputs = _load_report_and_inputs(installed, earlier)
        say(f"{name}: measuring")
        ours = _require_figures(_measure(report.measure, inputs), inputs)
    except NotReproducibleError as error:
        _keep_recorded(name, folder, origin, composing.make_failure_notice(error.cause))
        raise
    lines = inputs.describe_departures()
    if earlier:
        comparison = _compare(report, earlier.ours, ours, inputs)
        lines.append(comparison.summarise())
        if inputs.missing or (inputs.changed and not new_data):
            notice = composing.make_departure_notice(inputs, comparison)
            _keep_recorded(name, folder, origin, notice, composing.tabulate_changes(comparison))
            return Outcome(lines, inputs)
    kept = earlier.peers if earlier and not inputs.changed else {}
    peers = {
        peer.name: _measure_peer(name, peer, kept.get(peer.name), recorded_peers, inputs)
        for peer in report.peers
    }
    record = Record(
        title=report.title,
        headline=report.headline(ours),
        seeds=dict(report.seeds),
        data=inputs.data,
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
    return Outcome(lines, inputs)


def check(installed: InstalledReport, reports: Path, *, full: bool) -> Outcome:
    """Recompute our figures, or the part that the report offers for it, and compare them."""
    origin, record = _read_record(installed, reports)
    report, inputs = _load_report_and_inputs(installed, record)
    part = {} if full else _measure(report.measure_for_check, inputs)
    if not comparing.flatten_figures(part):  # Perhaps only the part's data is missing.
        part = {}
    ours = part or _require_figures(_measure(report.measure, inputs), inputs)
    recorded = {key: value for key, value in record.ours.items() if not part or key in part}
    comparison = _compare(report, recorded, ours, inputs)
    faults = list(map(str, comparison.differences))
    if record.tolerances != _serialise_tolerances(report):
        faults.append(f"the tolerances are not those that {FILE_NAME} states")
    if not faults:
        is_whole = not (part or inputs.missing)  # A part says nothing of the order of the rest.
        restored = _restore_key_order(record, report, ours if is_whole else {})
        faults += _check_paper(installed.name, report, restored, origin)
    departures = inputs.describe_departures()
    summary = [comparison.summarise()] if departures or not faults else []
    return Outcome([*departures, *faults, *summary], inputs, bool(faults))


def check_peers(installed: InstalledReport, reports: Path) -> Iterator[str]:
    """Run each peer that is installed and recorded, and yield how its figures compare."""
    _, record = _read_record(installed, reports)
    report, inputs = _load_report_and_inputs(installed, record)
    for peer in report.peers:
        earlier = record.peers.get(peer.name)
        if earlier and (entry := _measure_peer(installed.name, peer, None, False, inputs)):
            comparison = _compare(report, earlier["figures"], entry["figures"], inputs)
            yield from (f"{peer.name}: {change}" for change in comparison.differences)
            versions = f"{entry['version']}; recorded with {earlier['version']}"
            yield f"{peer.name}: {comparison.summarise()} ({versions})"


def _read_record(installed: InstalledReport, reports: Path) -> tuple[Path, Record]:
    if origin := installed.find_record(reports):
        return origin, Record.read(origin)
    raise BadInputError(
        f"there is no {reports / installed.name / FILE_NAME}; `hmm report` writes it"
    )


def _compare(
    report: Report, recorded: Metrics, found: Metrics, inputs: Inputs
) -> comparing.Comparison:
    tolerances = comparing.get_tolerances(report)
    return comparing.compare(recorded, found, tolerances, is_partial=bool(inputs.missing))


def _check_paper(name: str, report: Report, record: Record, folder: Path) -> Iterator[str]:
    paper = composing.compose(name, report, record)
    if composing.to_markdown(paper) != composing.remove_notice(folders.read_paper(folder) or ""):
        yield f"{folders.PAPER} is not the paper that {FILE_NAME} and the code give"
    yield from (f"{file} is missing" for file in paper.pictures if not (folder / file).is_file())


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


def _load_report_and_inputs(
    installed: InstalledReport, record: Record | None
) -> tuple[Report, Inputs]:
    try:
        report = installed.load()
    except DataError as error:  # the hook looked for its files
        raise NotReproducibleError(str(error), "Its data could not be reached.") from error
    return report, gather_inputs(report, record)


def _serialise_tolerances(report: Report) -> dict[str, Metrics]:
    return {pattern: rule._asdict() for pattern, rule in comparing.get_tolerances(report).items()}


def _measure(measure: Callable[[], Metrics | None], inputs: Inputs) -> Metrics:
    with suppress_messages(), leave_out(inputs.missing):
        figures: Metrics = to_json_value(measure() or {}, SIGNIFICANT_DIGITS)
    return figures


def _require_figures(ours: Metrics, inputs: Inputs) -> Metrics:
    """Refuse a run that had too little data for any figure, since it would agree with anything."""
    if inputs.missing and not comparing.flatten_figures(ours):
        cause = f"no figure can be computed without {', '.join(inputs.missing)}"
        raise NotReproducibleError(cause, "Too little of its data could be reached.")
    return ours


def _measure_peer(
    name: str, peer: Peer, earlier: Metrics | None, prefer_recorded: bool, inputs: Inputs
) -> Metrics | None:
    """Return a peer's entry for the record: rerun if possible, else the earlier one, if any."""
    version = None if prefer_recorded and earlier else provenance.find_installed_version(peer)
    if version is None:
        return earlier and earlier | {"rerun": False}
    say(f"{name}: running {peer.name}")
    return {"version": version, "rerun": True, "figures": _measure(peer.measure, inputs)}


def _keep_recorded(
    name: str, folder: Path, origin: Path | None, notice: str, appendix: str = ""
) -> None:
    """Keep the recorded paper, under a notice that says why it was not rebuilt."""
    recorded = folders.read_paper(origin) if origin else None
    kept = [origin / FILE_NAME, *folders.list_plots(origin)] if origin else []
    paper = {folders.PAPER: composing.add_notice(name, recorded, notice, appendix).encode()}
    folders.write_files(folder, paper | {file.name: file.read_bytes() for file in kept})
