"""Which known transcripts belong to one gene."""

from collections import defaultdict
from collections.abc import Sequence

from hmmapps.genome.genes.formats.known import Known


def genes_among(known: Sequence[Known]) -> list[list[Known]]:
    """Transcripts that share coding bases on one strand are one gene, whatever their ids."""
    leaders = list(range(len(known)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    exons = [
        ((own.record, own.strand), *part, k) for k, own in enumerate(known) for part in own.parts
    ]
    last_strand, reach, last = None, 0, 0
    for strand, start, end, number in sorted(exons):
        if strand == last_strand and start < reach:
            leaders[leader(number)], reach = leader(last), max(reach, end)
        else:
            last_strand, reach, last = strand, end, number
    genes = defaultdict(list)
    for number, transcript in enumerate(known):
        genes[leader(number)].append(transcript)
    return list(genes.values())
