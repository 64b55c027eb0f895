"""Run a model on annotated genomes, and score it in the way that suits its kind."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from hmmapps import BadInputError, Metrics
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.microbial import score_genes
from hmmapps.genome.genes.evaluation.spliced import score_structures
from hmmapps.genome.genes.formats.summary import announce_totals


def score_genomes(
    predict: Callable[[Genome], Annotation],
    genomes: Iterable[tuple[Genome, list[ReferenceGene]]],
) -> Metrics:
    def predict_each() -> Iterator[tuple[Annotation, list[ReferenceGene]]]:
        for genome, reference in genomes:
            if not reference:
                raise BadInputError(
                    f"{genome.origin}: it has no CDS features; give an annotation with --labels"
                )
            [found] = announce_totals([predict(genome)])
            yield found, reference

    pairs = predict_each()
    first = next(pairs)
    return (score_structures if first[0].is_spliced else score_genes)(chain([first], pairs))
