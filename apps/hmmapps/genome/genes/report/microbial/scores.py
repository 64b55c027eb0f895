"""The scores of `hmm genes evaluate` on one genome, with intervals and by length."""

from collections import defaultdict
from dataclasses import replace

from hmmapps import Metrics, bootstrap_interval
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.microbial import score_genes

BLOCK = 20_000  # genes come in operons and islands, so the bootstrap draws blocks of DNA
LENGTHS = {"under 150": 150, "150-299": 300, "300-599": 600, "600 or more": float("inf")}


def score_with_intervals(found: Annotation, reference: list[ReferenceGene]) -> Metrics:
    """Score one genome, with block-bootstrap intervals."""
    overall = score_genes([(found, reference)])
    calls, truth = defaultdict(list), defaultdict(list)
    for gene in found.genes:
        calls[_assign_block(gene)].append(gene)
    for annotated in reference:
        truth[_assign_block(annotated)].append(annotated)
    blocks = [
        score_genes([(replace(found, genes=calls[k]), truth[k])]) for k in sorted({*calls, *truth})
    ]
    matched = [block["matched_genes"] for block in blocks]
    counted = [(block["called_genes"] + block["known_genes"]) / 2 for block in blocks]
    exact = [round((block["exact_starts"] or 0) * block["matched_genes"]) for block in blocks]
    return {name: overall[name] for name in ("recall", "precision", "f1", "exact_starts")} | {
        "f1_interval": bootstrap_interval(matched, counted),
        "exact_starts_interval": bootstrap_interval(exact, matched),
    }


def count_errors_by_length(pairs: list[tuple[Annotation, list[ReferenceGene]]]) -> Metrics:
    """Count errors by length: a reference gene goes by its own length, and so does a call."""

    def count_errors(length: str) -> Metrics:
        def fits(gene: Gene | ReferenceGene) -> bool:
            return _classify_length(gene) == length

        genes = score_genes((found, list(filter(fits, reference))) for found, reference in pairs)
        calls = score_genes(
            (replace(found, genes=list(filter(fits, found.genes))), reference)
            for found, reference in pairs
        )
        return {
            "known": genes["known_genes"],
            "missed": genes["known_genes"] - genes["matched_genes"],
            "called": calls["called_genes"],
            "wrong": calls["called_genes"] - calls["matched_genes"],
        }

    return {length: count_errors(length) for length in LENGTHS}


def _classify_length(gene: Gene | ReferenceGene) -> str:
    bases = sum(end - start for start, end in gene.parts)
    return next(name for name, limit in LENGTHS.items() if bases < limit)


def _assign_block(gene: Gene | ReferenceGene) -> int:
    """Assign a gene to a block by its 3' end, which a call shares with its match."""
    return (gene.parts[-1][1] if gene.strand > 0 else gene.parts[0][0]) // BLOCK
