"""Write hits as the tables of hmmsearch's `--tblout` and `--domtblout`, or of nhmmer's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

from hmmapps.genome.profile.data.alphabets import DNA
from hmmapps.genome.profile.data.hits import Domain, Hit, Search

# Each column's heading and width. Names are aligned to the left, and numbers to the right.
_TARGET = (("target name", -20), ("accession", -10))
_QUERY = (("query name", -20), ("accession", -10))
_SCORE = ("E-value", 9), ("score", 6), ("bias", 5)
_PLACE = ("hmmfrom", 7), ("hmm to", 7), ("alifrom", 7), ("ali to", 7), ("envfrom", 7), ("env to", 7)
_DESCRIPTION = "description of target", 0
_COUNTS = ((heading, 3) for heading in ("reg", "clu", "ov", "env", "dom", "rep", "inc"))
_SEQUENCE_COLUMNS = *_TARGET, *_QUERY, *_SCORE, *_SCORE, ("exp", 5), *_COUNTS, _DESCRIPTION
_DNA_COLUMNS = *_TARGET, *_QUERY, *_PLACE, ("sq len", 7), ("strand", 6), *_SCORE, _DESCRIPTION
_DOMAIN_COLUMNS = (
    *(*_TARGET, ("tlen", 5), *_QUERY, ("qlen", 5), *_SCORE, ("#", 3), ("of", 3), ("c-Evalue", 9)),
    *(("i-Evalue", 9), *_SCORE[1:], *_PLACE, ("acc", 4), _DESCRIPTION),
)


def write_sequence_table(searches: Iterable[Search], file: TextIO) -> None:
    for search in searches:
        hits = _group_by_profile(search.hits)
        if search.alphabet is DNA:
            _write(_DNA_COLUMNS, map(_describe_locus, hits), file)
        else:
            _write(_SEQUENCE_COLUMNS, (_describe_sequence(search, hit) for hit in hits), file)


def write_domain_table(searches: Iterable[Search], file: TextIO) -> None:
    for search in searches:
        members = Counter(hit.profile.number for hit in search.hits)
        rows = (
            _describe_domain(hit, number, domain, members[hit.profile.number])
            for hit in _group_by_profile(search.hits)
            for number, domain in enumerate(hit.domains, start=1)
        )
        _write(_DOMAIN_COLUMNS, rows, file)


def _group_by_profile(hits: list[Hit]) -> list[Hit]:
    """Parsers expect each query's rows together, and each target's within them."""
    ranks: dict[tuple[int, str], int] = {}
    for hit in hits:
        ranks.setdefault((hit.profile.number, hit.target), len(ranks))
    return sorted(hits, key=lambda hit: (hit.profile.number, ranks[hit.profile.number, hit.target]))


def _describe_sequence(search: Search, hit: Hit) -> list[object]:
    expected, *counts = hit.counts
    included = len(search.include_domains(hit))
    return [
        *(*_name_target(hit), *_name_query(hit), *_format_score(hit.evalue, hit)),
        *_format_score(hit.domain_evalue(hit.best), hit.best),
        *(f"{expected:.1f}", *counts, hit.counts.envelopes, len(hit.domains), included),
        hit.description,
    ]


def _describe_locus(hit: Hit) -> list[object]:
    return [
        *(*_name_target(hit), *_name_query(hit), *_locate(hit.best), hit.length, hit.best.strand),
        *(*_format_score(hit.evalue, hit), hit.description),
    ]


def _describe_domain(hit: Hit, number: int, domain: Domain, n_members: int) -> list[object]:
    return [
        *(*_name_target(hit), hit.length, *_name_query(hit), hit.profile.n_columns),
        *(*_format_score(hit.evalue, hit), number, len(hit.domains)),
        *(f"{domain.pvalue * n_members:.2g}", *_format_score(hit.domain_evalue(domain), domain)),
        *(*_locate(domain), f"{domain.accuracy:.2f}", hit.description),
    ]


def _name_target(hit: Hit) -> tuple[str, str]:
    return "_" * hit.target.startswith("#") + hit.target, ""  # A leading # marks a comment.


def _name_query(hit: Hit) -> tuple[str, str]:
    return hit.family, "_".join(hit.profile.accession.split())


def _format_score(evalue: float, scored: Hit | Domain) -> tuple[str, str, str]:
    return f"{evalue:.2g}", f"{scored.bits:.1f}", f"{scored.bias:.1f}"


def _locate(domain: Domain) -> tuple[int, ...]:
    first, last = domain.columns
    return (
        first + 1,
        last,
        *domain.orient(domain.start, domain.end),
        *domain.orient(*domain.envelope),
    )


def _write(
    columns: Sequence[tuple[str, int]], rows: Iterable[Sequence[object]], file: TextIO
) -> None:
    layout = " ".join(f"%{width or ''}s" for _, width in columns) + "\n"
    headings = [heading for heading, _ in columns]
    rules = ["-" * (abs(width) or len(heading)) for heading, width in columns]
    header = ["# " + headings[0], *headings[1:]], ["#" + rules[0][1:], *rules[1:]]
    for row in chain(header, rows):
        file.write(layout % tuple("-" if cell == "" else cell for cell in row))
    print("#", "# Program:         hmmsuite", "# [ok]", sep="\n", file=file)
