"""Runs the finder on genomes, and names their genes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from hmmapps import BadInputError, printable, say
from hmmapps.genome.genes.app import MIN_CONFIDENCE
from hmmapps.genome.genes.formats.gene import Annotation, Gene
from hmmapps.genome.genes.formats.genome import Genome, told_apart
from hmmapps.genome.genes.model.microbial.finder import Found, GeneModel, find_genes, guess_code
from hmmapps.genome.genes.model.spliced.calling import spliced_genes
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.suitability import check_no_introns, check_not_prokaryotic


def annotated(
    genomes: Iterable[Genome],
    model: GeneModel | SplicedModel | None,
    code: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    force: bool = False,
) -> Iterator[Annotation]:
    """Without a model, each genome trains its own."""
    if not 0 <= min_confidence < 1:
        raise BadInputError(f"--min-confidence must be from 0 to below 1, not {min_confidence}")
    if model is not None and code not in (None, model.code):
        raise BadInputError(f"the model is for genetic code {model.code}; leave out --code {code}")

    def search(genome: Genome, suffix: str) -> tuple[list[Gene], int, str]:
        """The genes, their genetic code, and why it is that one."""
        if isinstance(model, SplicedModel):
            genes = list(spliced_genes(model, genome.records, min_confidence))
            if not force:
                check_not_prokaryotic(model, genome.records, genes)
            return _named(genes, suffix), model.code, "the model's"
        chosen, reason = _code_for(genome, model, code, force)
        used, found = find_genes(genome.records, model, chosen, min_confidence, force)
        if not force:
            check_no_introns(genome.records, used.coding_share)
        return genes_of(genome, found, chosen, suffix), chosen, reason

    def annotation(genome: Genome) -> Annotation:
        try:
            genes, used, reason = search(genome, genome.suffix)
        except BadInputError as error:
            raise BadInputError(f"{genome.origin}: {error}") from error
        say(
            f"{printable(genome.origin)}: {len(genes):,} gene{'' if len(genes) == 1 else 's'} "
            f"in {genome.n_bases:,} bases; genetic code {used}, {reason}"
        )
        is_spliced = isinstance(model, SplicedModel)
        return Annotation(genome, used, genes, genome.shared_name, is_spliced)

    yield from map(annotation, told_apart(genomes))  # a loop would hold two genomes at once


def _code_for(
    genome: Genome, model: GeneModel | None, given: int | None, force: bool
) -> tuple[int, str]:
    """The genetic code to use, and why."""
    if model is None and given is not None:
        return given, "as given"
    guess = guess_code(genome.records)
    if model is None:
        reason = "found from the DNA" if guess.is_told else "assumed, as the DNA does not tell"
        return guess.code, reason
    if guess.is_beyond_doubt and guess.code != model.code and not force:
        raise BadInputError(
            f"this DNA has genetic code {guess.code}, but the model is for code {model.code}; "
            "leave out -m to train on the DNA itself, or add --force"
        )
    return model.code, "the model's"


def genes_of(genome: Genome, found: Found, code: int, suffix: str = "") -> list[Gene]:
    rows = zip(*(column.tolist() for column in found), strict=True)
    genes = (
        Gene(
            "",
            genome.records[index],
            ((start, end),),
            strand,
            no_start,
            no_stop,
            own,
            of_start,
            code,
        )
        for index, start, end, strand, no_start, no_stop, own, of_start in rows
    )
    return _named(genes, suffix)


def _named(genes: Iterable[Gene], suffix: str) -> list[Gene]:
    """Ids are unique: what follows the last underscore tells apart those with the same name."""
    return [
        replace(gene, id=f"{name}_{number}{suffix}")
        for name, own in groupby(genes, lambda gene: gene.sequence)
        for number, gene in enumerate(own, start=1)
    ]
