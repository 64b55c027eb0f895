"""The search pipeline: the prefilter, then forward scores, then domain definition."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.profile.data.alphabets import DNA
from hmmapps.genome.profile.data.family import Family
from hmmapps.genome.profile.data.hits import Domain, Hit, Search
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmapps.genome.profile.model.calibration import forward_pvalue, forward_threshold
from hmmapps.genome.profile.model.scoring import make_local_profile
from hmmapps.genome.profile.model.search.domains import DomainScores, define_domains
from hmmapps.genome.profile.model.search.prefilter import apply_prefilter
from hmmapps.genome.profile.model.targets import Targets
from hmmcore import Spans

# HMMER's default thresholds. Each is divided by the number of profiles.
REPORTING_EVALUE, INCLUSION_EVALUE = 10.0, 0.01

_CHUNK_LETTERS = 1 << 20

_LocatedDomain = tuple[tuple[str, int], Domain]  # a domain, after its target's name and length


@dataclass(frozen=True)
class SearchOptions:
    """The options of `hmm profile label`. None stands for the default."""

    max_evalue: float | None = None
    database_size: int | None = None
    prefilter: bool = True

    def __post_init__(self) -> None:
        if self.max_evalue is not None and not self.max_evalue > 0:
            raise BadInputError(f"--max-evalue is {self.max_evalue}, but must be above 0")
        if self.database_size is not None and not 1 <= self.database_size <= 1e18:
            raise BadInputError(f"--database-size is {self.database_size}, but must be 1 to 1e18")


def search(
    families: list[Family], batches: Iterable[SequenceBatch], options: SearchOptions
) -> Search:
    targets = (Targets.from_batch(families[0].alphabet, batch) for batch in batches)
    return search_targets(families, targets, options)


def search_targets(
    families: list[Family], batches: Iterable[Targets], options: SearchOptions
) -> Search:
    """Search with every profile. Only the hits and the current batch are held in memory."""
    max_evalue = options.max_evalue or REPORTING_EVALUE / len(families)
    hits: list[Hit] = []
    n_searched, n_sequences = Counter[str](), 0
    for targets in batches:
        n_sequences += len(targets.names)
        for family in families:
            x = targets.make_windows(len(family.emissions))
            n_searched[family.name] += len(x)
            # Later batches can only raise the E-values, so nothing is lost by this bound.
            max_pvalue = max_evalue / (options.database_size or max(n_searched[family.name], 1))
            hits += _find_hits(family, targets, x, max_pvalue, options.prefilter)
    for hit in hits:
        hit.database_size = options.database_size or n_searched[hit.family]
    hits = [hit for hit in hits if hit.evalue <= max_evalue]
    hits.sort(key=lambda hit: (hit.evalue, -hit.bits))
    return Search(families, hits, n_sequences, min(max_evalue, INCLUSION_EVALUE / len(families)))


def _find_hits(
    family: Family, targets: Targets, x: Spans, max_pvalue: float, prefilter: bool
) -> list[Hit]:
    """Return the hits among the spans `x` whose P-value is at most `max_pvalue`."""
    profile = make_local_profile(family.alphabet, family.emissions, family.transitions)
    min_bits = np.full(len(x), forward_threshold(family.evalue_parameters.forward, max_pvalue))
    if prefilter:
        x, min_bits = apply_prefilter(family, profile, x, max_pvalue)
    make_hits = _make_dna_hits if family.alphabet is DNA else _make_protein_hits
    hits, groups = [], np.cumsum(x.lengths) // _CHUNK_LETTERS
    for chosen in (groups == group for group in dict.fromkeys(groups.tolist())):
        if scores := define_domains(family.alphabet, profile, x[chosen], min_bits[chosen]):
            found = make_hits(family, scores, _locate_domains(family, targets, scores))
            hits += [hit for hit in found if hit.pvalue <= max_pvalue]
    return _remove_duplicates(hits) if family.alphabet is DNA else hits


def _locate_domains(family: Family, targets: Targets, scores: DomainScores) -> list[_LocatedDomain]:
    _, begins, paths, bits, _ = scores.domains
    sizes = np.array([len(states) for states in paths], np.int64)
    sequences, starts, is_reversed = targets.locate(begins, sizes)
    strands = np.where(is_reversed, "-", "+" if family.alphabet is DNA else ".").tolist()
    symbols = targets.strands.symbols
    pvalues = forward_pvalue(family.evalue_parameters.forward, bits)
    letters = [
        family.alphabet.decode(symbols[begin : begin + size])
        for begin, size in zip(begins, sizes, strict=True)
    ]
    states = [path.copy() for path in paths]  # a view would keep the whole batch in memory
    domains = map(
        Domain, starts.tolist(), strands, letters, states, bits.tolist(), pvalues.tolist()
    )
    places = ((targets.names[s], int(targets.forward.lengths[s])) for s in sequences)
    return list(zip(places, domains, strict=True))


def _make_protein_hits(
    family: Family, scores: DomainScores, domains: list[_LocatedDomain]
) -> Iterator[Hit]:
    pvalues, hits = forward_pvalue(family.evalue_parameters.forward, scores.bits), dict[int, Hit]()
    for s, (target, domain) in zip(scores.domains.sequences.tolist(), domains, strict=True):
        if s not in hits:
            values = float(scores.bits[s]), float(scores.bias[s]), float(pvalues[s])
            hits[s] = Hit(*target, family.name, *values, [])
        hits[s].domains.append(domain)
    for hit in hits.values():
        # Drop the domains that score no better than the null model, but always keep the best.
        best = max(hit.domains, key=lambda domain: domain.bits)
        hit.domains = [domain for domain in hit.domains if domain.bits > 0] or [best]
        yield hit


def _make_dna_hits(
    family: Family, scores: DomainScores, domains: list[_LocatedDomain]
) -> Iterator[Hit]:
    for (target, domain), bias in zip(domains, scores.domains.bias.tolist(), strict=True):
        yield Hit(*target, family.name, domain.bits, bias, domain.pvalue, [domain])


def _remove_duplicates(hits: list[Hit]) -> list[Hit]:
    """Keep the better hit where overlapping windows found the same domain, or parts of it."""
    strands: dict[tuple[str, str], list[Hit]] = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: hit.domains[0].start):
        [domain] = hit.domains
        kept = strands[hit.target, domain.strand]
        if kept and _is_same_domain(kept[-1].domains[0], domain):
            kept[-1] = max(kept[-1], hit, key=lambda hit: hit.bits)
        else:
            kept.append(hit)
    return [hit for kept in strands.values() for hit in kept]


def _is_same_domain(first: Domain, second: Domain) -> bool:
    """Whether they overlap by over half of the shorter one. `second` must not start earlier."""
    shared = min(first.end, second.end) - second.start
    return 2 * shared > min(len(first.letters), len(second.letters))
