"""Hits as a table, and as a multiple alignment."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

import numpy as np

from hmmapps import BadInputError, Writer, warn
from hmmapps.console.user_text import as_cell
from hmmapps.genome.profile.model.alphabets import GAP
from hmmapps.genome.profile.model.hits import Domain, Search
from hmmapps.genome.profile.model.stacking import stacked

COLUMNS = (
    *("target", "family", "bits", "evalue", "bias", "assigned", "domain", "domains"),
    *("start", "end", "strand", "profile_start", "profile_end", "domain_bits", "domain_evalue"),
)


def write_table(searches: Iterable[Search], file: TextIO) -> None:
    """A row for each domain. Positions count from 1 and include both ends."""
    print(*COLUMNS, sep="\t", file=file)
    for search in searches:
        assigned = search.assignments()
        for hit in search.hits:
            names = as_text(hit.target), as_text(hit.family)
            whole = *names, f"{hit.bits:.1f}", f"{hit.evalue:.3g}", f"{hit.bias:.1f}"
            for number, domain in enumerate(hit.domains, start=1):
                rank = as_text(assigned.get(hit.target, "")), number, len(hit.domains)
                first, last = domain.columns
                place = domain.start + 1, domain.end, domain.strand, first + 1, last
                own = f"{domain.bits:.1f}", f"{hit.evalue_of(domain):.3g}"
                print(*whole, *rank, *place, *own, sep="\t", file=file)


def as_text(name: str) -> str:
    """A spreadsheet would also take a leading quote for markup, and look behind it."""
    return "'" + name if name.startswith('"') else as_cell(name)


class _Alignment(NamedTuple):
    family: str
    rows: dict[str, str]
    marks: str


def write_stockholm(searches: Iterable[Search], file: TextIO) -> None:
    for family, rows, marks in _alignments(searches):
        # The format would take a name that starts with # for annotation.
        lines = {"_" * name.startswith("#") + name: row for name, row in rows.items()}
        lines["#=GC RF"] = marks
        width = max(map(len, lines))
        print("# STOCKHOLM 1.0", f"#=GF ID {family}", "", sep="\n", file=file)
        print(*(f"{name:<{width}} {row}" for name, row in lines.items()), "//", sep="\n", file=file)


def write_fasta(searches: Iterable[Search], file: TextIO) -> None:
    alignments = list(_alignments(searches))
    if len(alignments) > 1:
        raise BadInputError(
            f"FASTA holds one alignment, but {len(alignments)} families have hits; write .sto"
        )
    for _, rows, _ in alignments:
        for name, row in rows.items():
            print(f">{name}", *textwrap.wrap(row, 60, break_on_hyphens=False), sep="\n", file=file)


ALIGNMENT_WRITERS: dict[str, Writer[Search]] = {
    **dict.fromkeys([".sto", ".stk", ".stockholm"], write_stockholm),
    **dict.fromkeys([".afa", ".a2m", ".fa", ".fasta"], write_fasta),
}


def _alignments(searches: Iterable[Search]) -> Iterator[_Alignment]:
    """The significant domains. Inserts are in lower case, and padded with dots."""
    for search in searches:
        found: dict[str, dict[str, Domain]] = defaultdict(dict)
        for hit in search.significant:
            best = max(hit.domains, key=lambda domain: domain.bits)
            for domain in hit.domains:
                # Given that the sequence is a member, the domain has had only the one trial.
                if domain is best or domain.pvalue <= search.inclusion:
                    ends = (domain.start + 1, domain.end)[:: -1 if domain.strand == "-" else 1]
                    found[hit.family][f"{hit.target}/{ends[0]}-{ends[1]}"] = domain
        if not found:
            warn("no hit is significant, so the alignment is empty")
        for family in search.families:
            if domains := found.get(family.name):
                yield _aligned(family.name, len(family.emissions), domains)


def _aligned(family: str, n_columns: int, domains: dict[str, Domain]) -> _Alignment:
    letters = [np.frombuffer(domain.letters.encode(), np.uint8) for domain in domains.values()]
    rows, is_match = stacked(n_columns, letters, [domain.states for domain in domains.values()])
    gaps = np.where(is_match, ord("-"), ord(".")).astype(np.uint8)
    lowering = np.where(is_match, 0, ord("a") - ord("A")).astype(np.uint8)
    texts = (np.where(row == GAP, gaps, row | lowering).tobytes().decode() for row in rows)
    marks = gaps.tobytes().decode().replace("-", "x")
    return _Alignment(family, dict(zip(domains, texts, strict=True)), marks)
