"""The Markdown that every report shares: its opening, its last section, and the index."""

import re
from collections.abc import Mapping, Sequence

from hmmapps.reports.building.record import FILE_NAME, Record
from hmmapps.reports.paper import RECORDED_MARK, Paper, escape
from hmmapps.reports.report import Report

SIGNATURE = "Written by hmm report"
FIRST_LINE = f"[//]: # ({SIGNATURE}. Edit the code that it runs, not this file.)"
NOTICE = "> **Not reproduced here.**"
CHECKSUM_SHOWN = 12


def compose(name: str, report: Report, record: Record) -> Paper:
    recorded = [peer for peer, entry in record.peers.items() if not entry["rerun"]]
    absent = [peer.name for peer in report.peers if peer.name not in record.peers]
    paper = Paper(record.data, recorded)
    paper.blocks += [FIRST_LINE, f"# {escape(report.title)}", report.headline(record.ours)]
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


def add_notice(name: str, markdown: str | None, causes: Sequence[str]) -> str:
    """Add to a recorded paper, or to a bare heading, a notice of why it was not rebuilt."""
    notice = f"{NOTICE} {' '.join(map(escape, causes))} No other data was used in its place."
    if markdown is None:
        return f"{FIRST_LINE}\n\n# {escape(name)}\n\n{notice}\n"
    *opening, rest = remove_notice(markdown).split("\n\n", 2)
    return "\n\n".join([*opening, f"{notice} All that follows is as recorded.", rest])


def remove_notice(markdown: str) -> str:
    return re.sub(rf"\n\n{re.escape(NOTICE)}.*", "", markdown, count=1)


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
        if NOTICE in papers[name]:
            result = f"{NOTICE.removeprefix('> ')} {result and 'As recorded: '}{result}"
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
