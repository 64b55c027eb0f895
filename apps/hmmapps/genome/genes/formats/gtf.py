"""Write predicted genes as GTF, in which the stop codon is no part of the CDS."""

import re
from collections.abc import Iterator

from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.formats.writing import escape, format_row, make_writer

_RESERVED_IN_NAMES = re.compile(r"^[#>]")
_RESERVED_IN_VALUES = re.compile(r'[\x00-\x1f\x7f";]')


def _format_gtf(annotation: Annotation) -> Iterator[str]:
    for gene in annotation.genes:
        name = escape(gene.sequence, _RESERVED_IN_NAMES)
        gene_id = escape(gene.id, _RESERVED_IN_VALUES)
        tags = f'gene_id "{gene_id}"; transcript_id "{gene_id}.t1";'
        tags += ' partial "true";' * any(gene.open_ends)
        figures = f'transl_table "{gene.code}"; confidence "{gene.confidence:.3f}";'
        if not gene.lacks_start:
            figures += f' start_confidence "{gene.start_confidence:.3f}";'
        span = gene.start, gene.end
        yield format_row(name, gene, "transcript", span, gene.confidence, ".", f"{tags} {figures}")
        for kind, span, score, frame in sorted(_list_features(gene), key=lambda row: row[1][0]):
            yield format_row(name, gene, kind, span, score, frame, tags)


def _list_features(gene: Gene) -> Iterator[tuple[str, tuple[int, int], float, int | str]]:
    """Yield each row's type, interval, score and frame. An intron may split a codon's row."""
    size = sum(end - start for start, end in gene.parts)
    stop = size if gene.lacks_stop else size - 3
    ranges = {  # counted along the coding sequence
        "exon": (0, size),
        "CDS": (0, stop),
        "start_codon": (0, 0 if gene.lacks_start else 3),
        "stop_codon": (stop, size),
    }
    scores, n_read = gene.exon_confidences or [gene.confidence] * len(gene.parts), 0
    for (start, end), score in list(zip(gene.parts, scores, strict=True))[:: gene.strand]:
        for kind, (first, last) in ranges.items():
            left, right = max(first - n_read, 0), min(last - n_read, end - start)
            if left < right:
                span = (
                    (start + left, start + right) if gene.strand > 0 else (end - right, end - left)
                )
                yield kind, span, score, "." if kind == "exon" else (gene.phase - n_read - left) % 3
        n_read += end - start


write_gtf = make_writer(_format_gtf, needs_unique_names=True)
