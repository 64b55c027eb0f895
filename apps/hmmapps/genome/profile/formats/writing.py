"""Write hits as a table of domains, or as a multiple alignment."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

import numpy as np

from hmmapps import BadInputError, Writer, warn
from hmmapps.console.user_text import as_cell
from hmmapps.genome.profile.data.alignments import align_paths
from hmmapps.genome.profile.data.alphabets import GAP
from hmmapps.genome.profile.data.hits import Domain, Search

COLUMNS = (
    *("target", "family", "bits", "evalue", "bias", "assigned", "domain", "domains"),
    *("start", "end", "strand", "profile_start", "profile_end", "domain_bits", "domain_evalue"),
)


def write_table(searches: Iterable[Search], file: TextIO) -> None:
    """Write one row per domain. Positions count from 1 and include both ends."""
    print(*COLUMNS, sep="\t", file=file)
    for search in searches:
        assigned = search.assignments()
        for hit in search.hits:
            names = _escape_name(hit.target), _escape_name(hit.family)
            hit_cells = *names, f"{hit.bits:.1f}", f"{hit.evalue:.3g}", f"{hit.bias:.1f}"
            for number, domain in enumerate(hit.domains, start=1):
                rank = _escape_name(assigned.get(hit.target, "")), number, len(hit.domains)
                first, last = domain.columns
                place = domain.start + 1, domain.end, domain.strand, first + 1, last
                domain_cells = f"{domain.bits:.1f}", f"{hit.domain_evalue(domain):.3g}"
                print(*hit_cells, *rank, *place, *domain_cells, sep="\t", file=file)


def _escape_name(name: str) -> str:
    """Keep a spreadsheet from reading a name as a formula, even behind a leading quote."""
    return "'" + name if name.startswith('"') else as_cell(name)


class _Alignment(NamedTuple):
    """One family's aligned domains. `reference` is the RF line, with x in each match column."""

    family: str
    rows: dict[str, str]
    reference: str


def write_stockholm(searches: Iterable[Search], file: TextIO) -> None:
    for family, rows, reference in _align_hits(searches):
        # The format would take a name that starts with # for annotation.
        lines = {"_" * name.startswith("#") + name: row for name, row in rows.items()}
        lines["#=GC RF"] = reference
        width = max(map(len, lines))
        print("# STOCKHOLM 1.0", f"#=GF ID {family}", "", sep="\n", file=file)
        print(*(f"{name:<{width}} {row}" for name, row in lines.items()), "//", sep="\n", file=file)


def write_fasta(searches: Iterable[Search], file: TextIO) -> None:
    alignments = list(_align_hits(searches))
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


def _align_hits(searches: Iterable[Search]) -> Iterator[_Alignment]:
    """Align each family's significant domains. Insertions are lower case, padded with dots."""
    for search in searches:
        found: dict[str, dict[str, Domain]] = defaultdict(dict)
        for hit in search.significant:
            best = max(hit.domains, key=lambda domain: domain.bits)
            for domain in hit.domains:
                # The target is known to be a member, so the domain's P-value is its conditional
                # E-value.
                if domain is best or domain.pvalue <= search.inclusion:
                    ends = (domain.start + 1, domain.end)[:: -1 if domain.strand == "-" else 1]
                    found[hit.family][f"{hit.target}/{ends[0]}-{ends[1]}"] = domain
        if not found:
            warn("no hit is significant, so the alignment is empty")
        for family in search.families:
            if domains := found.get(family.name):
                yield _align_domains(family.name, len(family.emissions), domains)


def _align_domains(family: str, n_columns: int, domains: dict[str, Domain]) -> _Alignment:
    letters = [np.frombuffer(domain.letters.encode(), np.uint8) for domain in domains.values()]
    rows, is_match = align_paths(n_columns, letters, [domain.states for domain in domains.values()])
    gaps = np.where(is_match, ord("-"), ord(".")).astype(np.uint8)
    lowering = np.where(is_match, 0, ord("a") - ord("A")).astype(np.uint8)
    texts = (np.where(row == GAP, gaps, row | lowering).tobytes().decode() for row in rows)
    reference = gaps.tobytes().decode().replace("-", "x")
    return _Alignment(family, dict(zip(domains, texts, strict=True)), reference)
