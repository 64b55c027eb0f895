"""The scores of `hmm genes evaluate` on one genome, with intervals and by length."""

from collections import defaultdict
from dataclasses import replace

from hmmapps import Metrics, bootstrap_interval
from hmmapps.genome.genes.evaluation.microbial import score_genes
from hmmapps.genome.genes.formats.gene import Annotation, Gene
from hmmapps.genome.genes.formats.known import Known

BLOCK = 20_000  # genes come in operons and islands, so the bootstrap draws blocks of DNA
LENGTHS = {"under 150": 150, "150-299": 300, "300-599": 600, "600 or more": float("inf")}


def scores(found: Annotation, known: list[Known]) -> Metrics:
    whole = score_genes([(found, known)])
    calls, truth = defaultdict(list), defaultdict(list)
    for gene in found.genes:
        calls[_block(gene)].append(gene)
    for one in known:
        truth[_block(one)].append(one)
    blocks = [
        score_genes([(replace(found, genes=calls[k]), truth[k])]) for k in sorted({*calls, *truth})
    ]
    matched = [own["matched_genes"] for own in blocks]
    counted = [(own["called_genes"] + own["known_genes"]) / 2 for own in blocks]
    exact = [round((own["exact_starts"] or 0) * own["matched_genes"]) for own in blocks]
    return {name: whole[name] for name in ("recall", "precision", "f1", "exact_starts")} | {
        "f1_interval": bootstrap_interval(matched, counted),
        "exact_starts_interval": bootstrap_interval(exact, matched),
    }


def errors_by_length(pairs: list[tuple[Annotation, list[Known]]]) -> Metrics:
    """Known genes go by their own length, and calls by theirs."""

    def errors(length: str) -> Metrics:
        def fits(gene: Gene | Known) -> bool:
            return _length(gene) == length

        genes = score_genes((found, list(filter(fits, known))) for found, known in pairs)
        calls = score_genes(
            (replace(found, genes=list(filter(fits, found.genes))), known) for found, known in pairs
        )
        return {
            "known": genes["known_genes"],
            "missed": genes["known_genes"] - genes["matched_genes"],
            "called": calls["called_genes"],
            "wrong": calls["called_genes"] - calls["matched_genes"],
        }

    return {length: errors(length) for length in LENGTHS}


def _length(gene: Gene | Known) -> str:
    bases = sum(end - start for start, end in gene.parts)
    return next(name for name, limit in LENGTHS.items() if bases < limit)


def _block(gene: Gene | Known) -> int:
    """By the 3' end, which a call shares with its match."""
    return (gene.parts[-1][1] if gene.strand > 0 else gene.parts[0][0]) // BLOCK
