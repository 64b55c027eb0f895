"""From known genes to the loci that training learns from: sound genes, with DNA on their sides."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.isoforms import genes_among
from hmmapps.genome.genes.formats.known import Known, is_intron
from hmmapps.genome.genes.formats.translation import reverse_complement, translated
from hmmapps.genome.genes.model.spliced.exons import SHORTEST
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.model import CODE

# Far from a known gene there may be unknown ones, and more DNA teaches little.
_FLANKS, _LONGEST_INTRON = (100, 2_000), 6_000


class Locus(NamedTuple):
    """A whole gene, as it is read. Its long introns have lost their middles."""

    letters: bytes
    exons: Array
    """Rows of begin and end."""
    intron_lengths: Array
    """As they were."""


class Survey(NamedTuple):
    loci: list[Locus]
    distances: Array
    """Between neighbouring genes."""
    left_out: Counter[str]
    """Transcripts, by the reason."""


def surveyed(records: Sequence[Record], known: Sequence[Known]) -> Survey:
    """Of each gene's sound transcripts, the longest is taken."""
    left_out, by_record = Counter[str](), defaultdict(list)
    for transcripts in genes_among(known):
        letters = records[transcripts[0].record].letters
        faults = [_fault(letters, transcript) for transcript in transcripts]
        sound = [own for own, fault in zip(transcripts, faults, strict=True) if not fault]
        left_out.update(
            [*filter(None, faults), *["beside a longer one of their gene"] * (len(sound) - 1)]
        )
        longest = max(sound or transcripts, key=lambda own: sum(b - a for a, b in own.parts))
        span = longest.parts[0][0], longest.parts[-1][1]
        by_record[longest.record].append((*span, longest, bool(sound)))

    loci, distances = [], []
    for record, genes in by_record.items():
        letters = records[record].letters
        genes.sort()
        lefts, rights = np.array([gene[:2] for gene in genes]).T
        between = lefts[1:] - np.maximum.accumulate(rights)[:-1]
        distances += between[between >= 0].tolist()
        flanks = np.r_[_FLANKS[1], between // 2, _FLANKS[1]].clip(*_FLANKS).tolist()
        for (*_, gene, is_sound), sides in zip(genes, pairwise(flanks), strict=True):
            if is_sound:
                loci.append(_locus(letters, gene, *sides))
    return Survey(loci, np.array(distances, int), left_out)


def count_introns(records: Sequence[Record], known: Sequence[Known]) -> int:
    """Those that a spliceosome could have cut."""
    return sum(
        is_intron(records[gene.record].letters, begin, end, gene.strand)
        for gene in known
        for (_, begin), (end, _) in pairwise(gene.parts)
    )


def _fault(letters: bytes | bytearray, gene: Known) -> str | None:
    coding = b"".join(letters[begin:end] for begin, end in gene.parts)
    coding = coding if gene.strand > 0 else reverse_complement(coding)
    protein = translated(coding, CODE)
    if gene.parts[-1][1] > len(letters):
        return "across the origin"
    if any(gene.trimmed) or not coding.startswith(b"ATG") or len(coding) % 3:
        return "partial, out of frame or without ATG"
    if protein.find("*") != len(protein) - 1:
        return "with an inner stop" if "*" in protein else "without a stop"
    if not all(is_intron(letters, a[1], b[0], gene.strand) for a, b in pairwise(gene.parts)):
        return "with an intron that is tiny, or neither GT-AG nor GC-AG"
    if min(end - begin for begin, end in gene.parts) < SHORTEST:
        return f"with an exon under {SHORTEST} bases"
    if coding.translate(None, b"ACGT"):
        return "with unknown bases"
    return None


def _locus(letters: bytes | bytearray, gene: Known, left: int, right: int) -> Locus:
    edges = [edge for part in gene.parts for edge in part]
    cuts = [max(edges[0] - left, 0), *edges, edges[-1] + right]
    stretches = [bytes(letters[begin:end]) for begin, end in pairwise(cuts)]
    if gene.strand < 0:
        stretches = [reverse_complement(stretch) for stretch in reversed(stretches)]
    introns, half = stretches[2:-1:2], _LONGEST_INTRON // 2
    stretches[2:-1:2] = [own[:half] + own[half:][-half:] for own in introns]
    exons = np.cumsum([len(stretch) for stretch in stretches[:-1]]).reshape(-1, 2)
    return Locus(b"".join(stretches), exons, np.array([len(own) for own in introns], int))
