"""Annotate genomes with the finder that suits the model, and give the genes their ids."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from hmmapps import BadInputError, printable, say
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome, mark_shared_names
from hmmapps.genome.genes.model.microbial.calling import GeneCalls
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.suitability import check_no_introns, check_not_prokaryotic


def annotate_genomes(
    genomes: Iterable[Genome],
    model: MicrobialModel | SplicedModel | None,
    min_confidence: float,
    code: int | None = None,
    force: bool = False,
) -> Iterator[Annotation]:
    """Yield the genes of each genome. Without a model, the finder self-trains on each."""
    if not 0 <= min_confidence < 1:
        raise BadInputError(f"--min-confidence must be from 0 to below 1, not {min_confidence}")
    if model is not None and code not in (None, model.code):
        raise BadInputError(f"the model is for genetic code {model.code}; leave out --code {code}")

    def call(genome: Genome, suffix: str) -> tuple[list[Gene], int, str]:
        """Return the genes, their genetic code, and the reason for that code."""
        if isinstance(model, SplicedModel):
            genes = list(call_spliced_genes(model, genome.records, min_confidence))
            if not force:
                check_not_prokaryotic(model, genome.records, genes)
            return _assign_ids(genes, suffix), model.code, "the model's"
        found = find_genes(genome.records, model, code, min_confidence, force)
        if not force:
            check_no_introns(genome.records, found.coding_density)
        reason = (
            "found from the DNA" if found.is_detected[0] else "assumed, as the DNA does not tell"
        )
        reason = "the model's" if model else "as given" if code else reason
        chosen_code = int(found.codes[0])
        return build_genes(genome, found.calls, chosen_code, suffix), chosen_code, reason

    def annotate(genome: Genome) -> Annotation:
        try:
            genes, chosen_code, reason = call(genome, genome.suffix)
        except BadInputError as error:
            raise BadInputError(f"{genome.origin}: {error}") from error
        say(
            f"{printable(genome.origin)}: {len(genes):,} gene{'' if len(genes) == 1 else 's'} "
            f"in {genome.n_bases:,} bases; genetic code {chosen_code}, {reason}"
        )
        is_spliced = isinstance(model, SplicedModel)
        return Annotation(genome, chosen_code, genes, genome.shared_name, is_spliced)

    yield from map(annotate, mark_shared_names(genomes))  # a loop would hold two genomes at once


def build_genes(genome: Genome, calls: GeneCalls, code: int, suffix: str = "") -> list[Gene]:
    """Turn the microbial finder's arrays into `Gene`s."""
    rows = zip(*(column.tolist() for column in calls[:8]), strict=True)
    genes = (
        Gene(
            "",
            genome.records[index],
            ((start, end),),
            strand,
            lacks_start,
            lacks_stop,
            confidence,
            start_confidence,
            code,
        )
        for index, start, end, strand, lacks_start, lacks_stop, confidence, start_confidence in rows
    )
    return _assign_ids(genes, suffix)


def _assign_ids(genes: Iterable[Gene], suffix: str) -> list[Gene]:
    """Number the genes within each record. The ids are unique, as a number has no underscore."""
    return [
        replace(gene, id=f"{name}_{number}{suffix}")
        for name, group in groupby(genes, lambda gene: gene.sequence)
        for number, gene in enumerate(group, start=1)
    ]
