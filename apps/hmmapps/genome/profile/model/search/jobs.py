"""A job is one batch of targets against one block of profiles. It needs nothing else to run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.profile.data.alphabets import DNA, Alphabet
from hmmapps.genome.profile.data.family import Family, ProfileHeader
from hmmapps.genome.profile.data.hits import AlignedSequence, Domain, Hit
from hmmapps.genome.profile.model.calibration import (
    choose_hit_tail,
    forward_pvalue,
    forward_threshold,
)
from hmmapps.genome.profile.model.scoring import (
    flank_self_transitions,
    make_local_profile,
    shift_to_nhmmer,
)
from hmmapps.genome.profile.model.search.domains import Domains, DomainScores, define_domains
from hmmapps.genome.profile.model.search.options import SearchOptions
from hmmapps.genome.profile.model.search.overlaps import drop_duplicates
from hmmapps.genome.profile.model.search.prefilter import Candidates, apply_prefilter
from hmmapps.genome.profile.model.search.regions import MAX_CELLS
from hmmapps.genome.profile.model.targets import Targets, size_windows
from hmmcore import Spans
from hmmcore.arrays import Floats
from hmmcore.parallel.threads import map_in_threads

_CHUNK_LETTERS = 1 << 19  # whose domains are defined at once


class Progress(NamedTuple):
    """How much of the database a job and those before it have covered.

    Attributes:
        first: The number in the library of the job's first profile.
        sizes: For each of its profiles, the proteins or windows of DNA: the database size so far.
        n_sequences: The sequences so far.
    """

    first: int
    sizes: list[int]
    n_sequences: int


class JobResult(NamedTuple):
    alphabet: Alphabet
    progress: Progress
    hits: list[Hit]
    aligned: dict[ProfileHeader, list[AlignedSequence]]


@dataclass(frozen=True)
class SearchJob:
    targets: Targets
    families: list[Family]
    progress: Progress
    options: SearchOptions
    max_evalue: float

    def run(self) -> JobResult:
        numbers, hits = range(len(self.families)), list[Hit]()
        if self.targets.alphabet is DNA:  # Each profile has windows of its own.
            for number in numbers:
                hits += drop_duplicates(self._search(range(number, number + 1)))
        else:
            hits = self._search(numbers)
        aligned = {self._get_header(0): self._align_all()} if self.options.align_all else {}
        return JobResult(self.targets.alphabet, self.progress, hits, aligned)

    def _search(self, numbers: range) -> list[Hit]:
        families, hits = self.families[numbers.start : numbers.stop], list[Hit]()
        max_pvalues = list(map(self._choose_max_pvalue, numbers))
        for background, x in self.targets.group_windows(len(families[0].emissions)):
            choose = apply_prefilter if self.options.prefilter else _pass_all
            work = [
                (numbers[found.number], found.spans, found.min_bits, background)
                for found in choose(families, max_pvalues, x, background)
            ]
            for own in map_in_threads(lambda each: self._find_hits(*each), work):
                hits += own
        return hits

    def _choose_max_pvalue(self, number: int) -> float:
        # Later batches can only raise the E-values, so nothing is lost by this bound.
        size = self.options.database_size or max(self.progress.sizes[number], 1)
        family = self.families[number]
        min_bits = self.options.choose_min_bits(family)[0]
        bound = min(self.max_evalue / size, 1.0)
        if min_bits == -np.inf:
            return bound
        if family.alphabet is DNA:  # No domain gains more than one that fills `max_length`.
            window, full = np.array(
                [[sum(size_windows(len(family.emissions)))], [family.max_length]]
            )
            min_bits -= shift_to_nhmmer(window, full, family.max_length)[0]
        return min(bound, float(forward_pvalue(choose_hit_tail(family), min_bits)))

    def _find_hits(self, number: int, x: Spans, needed: Floats, background: Floats) -> list[Hit]:
        family, max_pvalue = self.families[number], self._choose_max_pvalue(number)
        min_bits, min_domain_bits = self.options.choose_min_bits(family)
        profile = make_local_profile(
            family.alphabet, family.emissions, family.transitions, background
        )
        hits, groups = list[Hit](), np.cumsum(x.lengths) // _CHUNK_LETTERS
        for chosen in (groups == group for group in dict.fromkeys(groups.tolist())):
            if scores := define_domains(family.alphabet, profile, x[chosen], needed[chosen]):
                hits += self._make_hits(number, scores, min_domain_bits)
        return [hit for hit in hits if hit.pvalue <= max_pvalue and hit.bits >= min_bits]

    def _make_hits(
        self, number: int, scores: DomainScores, min_domain_bits: float | None
    ) -> Iterator[Hit]:
        family, header = self.families[number], self._get_header(number)
        pvalues = forward_pvalue(choose_hit_tail(family), scores.bits)
        wholes = np.column_stack([scores.bits, scores.bias, pvalues]).tolist()
        is_dna = family.alphabet is DNA
        groups: dict[tuple[int, int], list[Domain]] = defaultdict(list)
        located = _locate_domains(family, self.targets, scores.domains)
        for s, (sequence, domain) in zip(scores.domains.sequences.tolist(), located, strict=True):
            groups[s, sequence].append(domain)
        for (s, sequence), own in groups.items():
            target = self.targets.describe(sequence)
            for domains in [[domain] for domain in own] if is_dna else [own]:
                best = max(domains, key=lambda domain: domain.bits)
                if min_domain_bits is None:  # those that beat the null model, or else the best
                    kept = [domain for domain in domains if domain.bits > 0] or [best]
                else:
                    kept = [domain for domain in domains if domain.bits >= min_domain_bits]
                bits, bias, pvalue = (best.bits, best.bias, best.pvalue) if is_dna else wholes[s]
                if kept or not is_dna:
                    yield Hit(*target, header, bits, bias, pvalue, kept, best, scores.counts[s])

    def _get_header(self, number: int) -> ProfileHeader:
        return self.families[number].make_header(self.progress.first + number)

    def _align_all(self) -> list[AlignedSequence]:
        """Align each sequence as it is given, in one pass, as hmmalign does."""
        [family], names, x = self.families, self.targets.names, self.targets.forward
        if x.lengths.max() > (longest := MAX_CELLS // len(family.emissions)):
            raise BadInputError(
                f"{names[x.lengths.argmax()]!r} is longer than the limit of {longest:,} for "
                "--align-all with this profile; leave that out to align the hits"
            )
        profile = make_local_profile(family.alphabet, family.emissions, family.transitions)
        found = profile.align(x, flank_self_transitions(x.lengths, 2))
        rows = [AlignedSequence(name, "", np.zeros(0, np.int64)) for name in names]
        for s, begin, states in zip(found.sequences, found.begins, found.states, strict=True):
            letters = family.spell(family.alphabet.decode(x.symbols[x.begins[s] : x.ends[s]]))
            start, end = begin - x.begins[s], begin - x.begins[s] + len(states)
            flanks = letters[:start], letters[end:]
            rows[s] = AlignedSequence(names[s], letters[start:end], states, flanks)
        return rows


def _pass_all(
    families: list[Family], max_pvalues: list[float], x: Spans, _: Floats
) -> Iterator[Candidates]:
    for number, (family, max_pvalue) in enumerate(zip(families, max_pvalues, strict=True)):
        needed = forward_threshold(choose_hit_tail(family), max_pvalue)
        yield Candidates(number, x, np.broadcast_to(needed, len(x)))


def _locate_domains(family: Family, targets: Targets, found: Domains) -> list[tuple[int, Domain]]:
    """Return each domain after the index of its target."""
    sizes, envelopes = np.array(list(map(len, found.states)), np.int64), found.envelopes
    sequences, starts, is_reversed = targets.locate(found.begins, sizes)
    envelope_starts = targets.locate(envelopes.begins, envelopes.lengths)[1]
    letters = [
        family.spell(family.alphabet.decode(targets.strands.symbols[begin : begin + size]))
        for begin, size in zip(found.begins, sizes, strict=True)
    ]
    bits = found.bits
    if family.alphabet is DNA:
        bits = bits + shift_to_nhmmer(found.lengths, envelopes.lengths, family.max_length)
    domains = map(
        Domain,
        starts.tolist(),
        np.where(is_reversed, "-", "+" if family.alphabet is DNA else ".").tolist(),
        letters,
        found.states,
        bits.tolist(),
        forward_pvalue(choose_hit_tail(family), found.bits).tolist(),
        found.bias.tolist(),
        zip(envelope_starts.tolist(), (envelope_starts + envelopes.lengths).tolist(), strict=True),
        found.accuracy.tolist(),
    )
    return list(zip(sequences.tolist(), domains, strict=True))
