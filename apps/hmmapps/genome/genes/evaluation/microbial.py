"""Found genes against known ones. Two match if they share a strand and a 3' end."""

from collections import defaultdict
from collections.abc import Iterable

from hmmapps import Metrics, calibration, precision_recall_f1, ratio
from hmmapps.genome.genes.formats.gene import Annotation, Parts
from hmmapps.genome.genes.formats.known import Known


def score_genes(pairs: Iterable[tuple[Annotation, list[Known]]]) -> Metrics:
    n_known, codes = 0, []
    confidences, is_right, start_confidences, is_exact = [], [], [], []
    for annotation, known in pairs:
        records = annotation.genome.records
        truth = defaultdict(set)
        for index, parts, strand, _ in known:
            name, size = records[index].name, len(records[index].letters)
            stop, start = _ends(parts, strand, size)
            truth[name, strand, stop].add(start)
        n_known += len(truth)
        codes.append(annotation.code)
        for gene in annotation.genes:
            stop, start = _ends(gene.parts, gene.strand, len(gene.record.letters))
            starts = truth.pop((gene.sequence, gene.strand, stop), None)
            confidences.append(gene.confidence)
            is_right.append(starts is not None)
            if starts is not None:
                start_confidences.append(gene.start_confidence)
                is_exact.append(start in starts)
    return {
        "genetic_codes": codes,
        "known_genes": n_known,
        "called_genes": len(is_right),
        "matched_genes": len(is_exact),
        **precision_recall_f1(len(is_exact), len(is_right), n_known),
        "exact_starts": ratio(sum(is_exact), len(is_exact)),
        "calibration": calibration(confidences, is_right),
        "start_calibration": calibration(start_confidences, is_exact),
    }


def _ends(parts: Parts, strand: int, size: int) -> tuple[int, int]:
    """The last base that is read, and the first."""
    left, right = parts[0][0] % size, (parts[-1][1] - 1) % size
    return (right, left) if strand > 0 else (left, right)
