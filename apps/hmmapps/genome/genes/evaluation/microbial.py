"""Score genes without introns. Two genes match if they share a strand and a 3' end."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hmmapps import Metrics, calibration, precision_recall_f1, ratio
from hmmapps.genome.genes.data.gene import Annotation, Parts
from hmmapps.genome.genes.data.reference import ReferenceGene


def score_genes(pairs: Iterable[tuple[Annotation, list[ReferenceGene]]]) -> Metrics:
    """Return precision, recall, start accuracy and calibration, pooled over the genomes."""
    n_reference, codes, bases_by_code = 0, list[int](), Counter[int]()
    confidences, start_confidences = list[float](), list[float]()
    is_match, is_exact = list[bool](), list[bool]()

    def add(annotation: Annotation, reference: list[ReferenceGene]) -> None:
        nonlocal n_reference
        records = annotation.genome.records
        starts_by_stop = defaultdict(set)
        for index, parts, strand, _ in reference:
            name, size = records[index].name, len(records[index].letters)
            stop, start = _locate_ends(parts, strand, size)
            starts_by_stop[name, strand, stop].add(start)
        n_reference += len(starts_by_stop)
        for record in records:
            bases_by_code[annotation.codes[record.name]] += len(record.letters)
        if annotation.genome.is_last:  # An input's main code comes first.
            main = bases_by_code.most_common(1)[0][0]
            codes.extend([main, *sorted(bases_by_code.keys() - {main})])
            bases_by_code.clear()
        for gene in annotation.genes:
            stop, start = _locate_ends(gene.parts, gene.strand, len(gene.record.letters))
            starts = starts_by_stop.pop((gene.sequence, gene.strand, stop), None)
            confidences.append(gene.confidence)
            is_match.append(starts is not None)
            if starts is not None:
                start_confidences.append(gene.start_confidence)
                is_exact.append(start in starts)

    for pair in pairs:
        add(*pair)
        del pair  # before the next batch is read
    return {
        "genetic_codes": codes,
        "known_genes": n_reference,
        "called_genes": len(is_match),
        "matched_genes": len(is_exact),
        **precision_recall_f1(len(is_exact), len(is_match), n_reference),
        "exact_starts": ratio(sum(is_exact), len(is_exact)),
        "calibration": calibration(confidences, is_match),
        "start_calibration": calibration(start_confidences, is_exact),
    }


def _locate_ends(parts: Parts, strand: int, size: int) -> tuple[int, int]:
    """Return the positions of a gene's 3' base and of its 5' base."""
    left, right = parts[0][0] % size, (parts[-1][1] - 1) % size
    return (right, left) if strand > 0 else (left, right)
