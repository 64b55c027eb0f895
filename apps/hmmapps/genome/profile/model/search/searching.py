"""The search: a prefilter, the forward score of what passes, and the domains of what is left."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.profile.formats.reading import Batch
from hmmapps.genome.profile.model.alphabets import DNA
from hmmapps.genome.profile.model.family import Family, chance_of_sum, least_sum
from hmmapps.genome.profile.model.hits import Domain, Hit, Search
from hmmapps.genome.profile.model.search.domains import Parse, parsed
from hmmapps.genome.profile.model.search.prefilter import promising
from hmmapps.genome.profile.model.targets import Targets
from hmmcore import Spans

# E-values for all the profiles together.
REPORTED, BELIEVED = 10.0, 0.01

_PARSED_AT_ONCE = 1 << 20  # letters


_Placed = tuple[tuple[str, int], Domain]  # after its sequence's name and length


@dataclass(frozen=True)
class Settings:
    max_evalue: float | None = None
    database_size: int | None = None
    prefilter: bool = True

    def __post_init__(self) -> None:
        if self.max_evalue is not None and not self.max_evalue > 0:
            raise BadInputError(f"--max-evalue is {self.max_evalue}, but must be above 0")
        if self.database_size is not None and not 1 <= self.database_size <= 1e18:
            raise BadInputError(f"--database-size is {self.database_size}, but must be 1 to 1e18")


def search(families: list[Family], batches: Iterable[Batch], settings: Settings) -> Search:
    targets = (Targets.of(families[0].alphabet, batch) for batch in batches)
    return search_targets(families, targets, settings)


def search_targets(
    families: list[Family], batches: Iterable[Targets], settings: Settings
) -> Search:
    """Memory grows with the hits and the longest sequence, and not with the number of them."""
    reported = settings.max_evalue or REPORTED / len(families)
    hits: list[Hit] = []
    trials, n_sequences = Counter[str](), 0
    for targets in batches:
        n_sequences += len(targets.names)
        for family in families:
            x = targets.windows(len(family.emissions))
            trials[family.name] += len(x)
            # Later batches can only raise the E-values, so nothing is lost by this bound.
            most = reported / (settings.database_size or max(trials[family.name], 1))
            hits += _hits(family, targets, x, most, settings.prefilter)
    for hit in hits:
        hit.trials = settings.database_size or trials[hit.family]
    hits = [hit for hit in hits if hit.evalue <= reported]
    hits.sort(key=lambda hit: (hit.evalue, -hit.bits))
    return Search(families, hits, n_sequences, min(reported, BELIEVED / len(families)))


def _hits(family: Family, targets: Targets, x: Spans, most: float, prefilter: bool) -> list[Hit]:
    """Those with a P-value up to `most`."""
    trellis = family.trellis()
    least = np.full(len(x), least_sum(family.tails.forward, most))
    if prefilter:
        x, least = promising(family, trellis, x, most)
    gather = _each_domain if family.alphabet is DNA else _each_protein
    hits, groups = [], np.cumsum(x.lengths) // _PARSED_AT_ONCE
    for chosen in (groups == group for group in dict.fromkeys(groups.tolist())):
        if parse := parsed(family.alphabet, trellis, x[chosen], least[chosen]):
            found = gather(family, parse, _domains(family, targets, parse))
            hits += [hit for hit in found if hit.pvalue <= most]
    return _without_repeats(hits) if family.alphabet is DNA else hits


def _domains(family: Family, targets: Targets, parse: Parse) -> list[_Placed]:
    _, begins, paths, bits, _ = parse.domains
    sizes = np.array([len(states) for states in paths], np.int64)
    sequences, starts, is_reversed = targets.locate(begins, sizes)
    strands = np.where(is_reversed, "-", "+" if family.alphabet is DNA else ".").tolist()
    symbols, pvalues = targets.strands.symbols, chance_of_sum(family.tails.forward, bits)
    letters = [
        family.alphabet.decode(symbols[begin : begin + size])
        for begin, size in zip(begins, sizes, strict=True)
    ]
    states = [path.copy() for path in paths]  # A view would keep its whole batch's.
    domains = map(
        Domain, starts.tolist(), strands, letters, states, bits.tolist(), pvalues.tolist()
    )
    places = ((targets.names[s], int(targets.forward.lengths[s])) for s in sequences)
    return list(zip(places, domains, strict=True))


def _each_protein(family: Family, parse: Parse, domains: list[_Placed]) -> Iterator[Hit]:
    pvalues, hits = chance_of_sum(family.tails.forward, parse.bits), dict[int, Hit]()
    for s, (target, domain) in zip(parse.domains.sequences.tolist(), domains, strict=True):
        if s not in hits:
            scores = float(parse.bits[s]), float(parse.bias[s]), float(pvalues[s])
            hits[s] = Hit(*target, family.name, *scores, [])
        hits[s].domains.append(domain)
    for hit in hits.values():
        # A stretch that scores no better than chance is no domain, unless it is all there is.
        best = max(hit.domains, key=lambda domain: domain.bits)
        hit.domains = [domain for domain in hit.domains if domain.bits > 0] or [best]
        yield hit


def _each_domain(family: Family, parse: Parse, domains: list[_Placed]) -> Iterator[Hit]:
    for (target, domain), bias in zip(domains, parse.domains.bias.tolist(), strict=True):
        yield Hit(*target, family.name, domain.bits, bias, domain.pvalue, [domain])


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    """Where windows overlap, both may find a domain, or one only a part of it."""
    strands: dict[tuple[str, str], list[Hit]] = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: hit.domains[0].start):
        [domain] = hit.domains
        kept = strands[hit.target, domain.strand]
        if kept and _are_one(kept[-1].domains[0], domain):
            kept[-1] = max(kept[-1], hit, key=lambda hit: hit.bits)
        else:
            kept.append(hit)
    return [hit for kept in strands.values() for hit in kept]


def _are_one(first: Domain, second: Domain) -> bool:
    shared = min(first.end, second.end) - second.start
    return 2 * shared > min(len(first.letters), len(second.letters))
