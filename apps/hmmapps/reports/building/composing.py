"""The Markdown that every report shares: its opening, its last section, and the index."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from hmmapps.reports.building.comparing import ABSENT, Comparison
from hmmapps.reports.building.inputs import Inputs
from hmmapps.reports.building.record import FILE_NAME, Record
from hmmapps.reports.paper import RECORDED_MARK, Paper, escape
from hmmapps.reports.report import Report

SIGNATURE = "Written by hmm report"
FIRST_LINE = f"[//]: # ({SIGNATURE}. Edit the code that it runs, not this file.)"
NOTICE = re.compile(r"\n\n> (\*\*(?:Not reproduced|Reproduced) [a-z ]+\.\*\*).*")
CHANGES_HEADING = "How far the figures moved"
CHECKSUM_SHOWN = 12


def compose(name: str, report: Report, record: Record) -> Paper:
    recorded = [peer for peer, entry in record.peers.items() if not entry["rerun"]]
    absent = [peer.name for peer in report.peers if peer.name not in record.peers]
    paper = Paper(record.data, recorded)
    paper.blocks += [FIRST_LINE, f"# {escape(report.title)}", report.headline(record.ours)]
    if report.tuning:
        paper.text(f"**Tuning.** {textwrap.dedent(report.tuning).strip()}")
    if recorded:
        paper.text(
            f"{RECORDED_MARK} Shown as recorded, and not rerun here: {_join_escaped(recorded)}."
        )
    if absent:
        paper.text(
            f"Left out, as neither run here nor recorded on this data: {_join_escaped(absent)}."
        )
    report.write(paper, record.ours, {peer: e["figures"] for peer, e in record.peers.items()})
    _add_reproducing(paper, name, record)
    return paper


def to_markdown(paper: Paper) -> str:
    return "\n\n".join(paper.blocks) + "\n"


def make_failure_notice(cause: str) -> str:
    return f"> **Not reproduced here.** {escape(cause)} No other data was used in its place."


def make_departure_notice(inputs: Inputs, comparison: Comparison) -> str:
    label = "Reproduced in part" if inputs.missing else "Reproduced on other data"
    clauses = [*inputs.describe_departures(), comparison.summarise()]
    sentences = " ".join(f"{escape(clause[0].upper() + clause[1:])}." for clause in clauses)
    pointer = " The last section shows how far they moved." if comparison.changes else ""
    return f"> **{label}.** {sentences}{pointer}"


def tabulate_changes(comparison: Comparison) -> str:
    """Return a section on every figure that moved, with those beyond their tolerance first."""
    if not comparison.changes:
        return ""
    paper = Paper()
    paper.section(CHANGES_HEADING)
    rows = (
        [
            change.name,
            *("" if value is ABSENT else str(value) for value in (change.recorded, change.found)),
            "" if change.distance is None else f"{change.distance:+.3g}",
            "yes" if change.is_tolerated else "no",
        ]
        for change in sorted(comparison.changes, key=lambda change: change.is_tolerated)
    )
    paper.table(["Figure", "Recorded", "Here", "Moved by", "Within its tolerance"], rows)
    return "\n" + to_markdown(paper)


def add_notice(name: str, markdown: str | None, notice: str, appendix: str) -> str:
    """Add to a recorded paper, or to a bare heading, a notice of why it was not rebuilt."""
    if markdown is None:
        return f"{FIRST_LINE}\n\n# {escape(name)}\n\n{notice}\n{appendix}"
    *opening, rest = remove_notice(markdown).split("\n\n", 2)
    return "\n\n".join([*opening, f"{notice} The paper below is as recorded.", rest + appendix])


def remove_notice(markdown: str) -> str:
    return NOTICE.sub("", markdown.partition(f"\n## {CHANGES_HEADING}\n")[0], count=1)


def compose_index(records: Mapping[str, Record | None], papers: Mapping[str, str]) -> str:
    blocks = [
        FIRST_LINE,
        "# Reports",
        "`hmm report` computes every figure in these papers from the data, and\n"
        "`hmm report --check` computes ours again and compares them with the record.",
    ]
    rows = ["| Report | Result |", "| --- | --- |"]
    for name, record in records.items():
        result = " ".join(record.headline.split()) if record else ""
        if notice := NOTICE.search(papers[name]):
            result = f"{notice[1]} {result and 'As recorded: '}{result}"
        rows.append(
            f"| [{escape(record.title if record else name)}]({name}/README.md) | {result} |"
        )
    return "\n\n".join([*blocks, "\n".join(rows)]) + "\n"


def _add_reproducing(paper: Paper, name: str, record: Record) -> None:
    paper.section("Reproducing")
    paper.text(
        f"`hmm report {name}` rebuilds this paper, and `hmm report {name} --check` compares our\n"
        f"figures with `{FILE_NAME}`, which has all of them, and the checksums in full."
    )
    peers = dict.fromkeys(entry["version"] for entry in record.peers.values())
    tolerances = [
        f"{'other figures' if pattern == '*' else pattern} {_format_tolerance(**rule)}"
        for pattern, rule in record.tolerances.items()
    ]
    facts = {
        "Seeds": [f"{use} {seed}" for use, seed in record.seeds.items()],
        "Data, by SHA-256": [f"{n} {digest[:CHECKSUM_SHOWN]}" for n, digest in record.checksums()],
        "Versions": [f"{package} {version}" for package, version in record.versions.items()],
        "Peers": list(peers),
        "Tolerances": tolerances
        if tolerances[1:]
        else [_format_tolerance(**record.tolerances["*"])],
    }
    paper.text(
        "\n".join(f"- {kind}: {_join_escaped(own, '; ')}." for kind, own in facts.items() if own)
    )


def _format_tolerance(absolute: float, relative: float) -> str:
    return f"within {absolute:g}" + (f" or {100 * relative:g}%" if relative else "")


def _join_escaped(names: Sequence[str], separator: str = ", ") -> str:
    return separator.join(map(escape, names))
