"""Runs the finder on genomes, and names their genes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count

from hmmapps import BadInputError, printable, say
from hmmapps.genome.genes import MIN_CONFIDENCE
from hmmapps.genome.genes.finder import Found, GeneModel, find_genes
from hmmapps.genome.genes.gene import Annotation, Gene
from hmmapps.genome.genes.genome import Genome
from hmmapps.genome.seen_names import SeenNames


def annotated(
    genomes: Iterable[Genome],
    model: GeneModel | None,
    code: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    force: bool = False,
) -> Iterator[Annotation]:
    """Without a model, each genome trains its own."""
    if not 0 <= min_confidence < 1:
        raise BadInputError(f"--min-confidence must be from 0 to below 1, not {min_confidence}")
    if model is not None and code not in (None, model.code):
        raise BadInputError(f"the model is for genetic code {model.code}; leave out --code {code}")
    reason = "the model's" if model else "as given" if code else "found from the DNA"

    def annotation(genome: Genome, number: int) -> Annotation:
        shared = [record.name for record in genome.records if seen.add([record.name]) is not None]
        try:
            used, found = find_genes(genome.records, model, code, min_confidence, force)
        except BadInputError as error:
            raise BadInputError(f"{genome.origin}: {error}") from error
        genes = genes_of(genome, found, used.code, f".{number}" if shared else "")
        say(
            f"{printable(genome.origin)}: {len(genes):,} gene{'' if len(genes) == 1 else 's'} "
            f"in {genome.n_bases:,} bases; genetic code {used.code}, {reason}"
        )
        return Annotation(genome, used.code, genes, shared[0] if shared else None)

    with closing(SeenNames()) as seen:
        yield from map(annotation, genomes, count(1))  # a loop would hold two genomes at once


def genes_of(genome: Genome, found: Found, code: int, suffix: str = "") -> list[Gene]:
    """Ids are unique: what follows the last underscore tells apart those with the same name."""
    genes, counts = [], Counter[int]()
    for index, start, end, *facts in zip(*(column.tolist() for column in found), strict=True):
        counts[index] += 1
        record = genome.records[index]
        name = f"{record.name}_{counts[index]}{suffix}"
        strand, lacks_start, lacks_stop, confidence, start_confidence = facts
        genes.append(
            Gene(
                name,
                record,
                ((start, end),),
                strand,
                lacks_start,
                lacks_stop,
                confidence,
                start_confidence,
                code,
            )
        )
    return genes
