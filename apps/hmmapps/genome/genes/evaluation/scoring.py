"""Label annotated genomes, and score the genes in the way that suits their kind."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import chain, starmap

from hmmapps import BadInputError, Metrics
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.microbial import score_genes
from hmmapps.genome.genes.evaluation.spliced import score_structures
from hmmapps.genome.genes.formats.summary import announce_totals


def score_genomes(
    predict: Callable[[Genome], Annotation],
    batches: Iterable[tuple[Genome, list[ReferenceGene]]],
    has_labels: bool,
) -> Metrics:
    """Score batch by batch. The first one's annotation decides which scores are given."""
    references, n_known = deque[list[ReferenceGene]](), 0

    def label(batch: Genome, reference: list[ReferenceGene]) -> Annotation:
        nonlocal n_known
        n_known = len(reference) + (0 if batch.is_first else n_known)
        if not n_known and not has_labels and (batch.is_last or not _has_features(batch)):
            raise BadInputError(
                f"{batch.origin}: it has no CDS features; give an annotation with --labels"
            )
        if not n_known and batch.is_last:
            raise BadInputError(f"{batch.origin}: none of the reference genes lies in this DNA")
        references.append(reference)
        return predict(batch)

    # Loops would hold each batch while the next is read.
    annotations = announce_totals(starmap(label, batches))
    pairs = map(lambda found: (found, references.popleft()), annotations)  # noqa: C417
    head = [next(pairs)]
    score = score_structures if head[0][0].is_spliced else score_genes
    pairs_again = chain(iter(head), pairs)
    del head
    return score(pairs_again)


def _has_features(batch: Genome) -> bool:
    return any(record.features for record in batch.records)
