"""The annotated genomes, and the finders that the report and the benchmark compare on them."""

from functools import cache

from hmmapps import Source
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.finder.rebuild import CODES, fit_typical, from_catalogue
from hmmapps.genome.genes.formats.gene import Annotation, Gene
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.formats.known import Known, with_known_genes
from hmmapps.genome.genes.model.annotating import genes_of
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.microbial.model import Typical


@cache
def load(name: str, labels: str = "genes") -> tuple[Genome, list[Known]]:
    [pair] = with_known_genes(adapter.read(Source(name)), Source(f"{name}-{labels}"))
    return pair


@cache
def typical_without(name: str) -> Typical:
    """Starting values that have not seen this genome, as the shipped ones have."""
    return fit_typical([from_catalogue(other) for other in CODES if other != name])


def ours(genome: Genome, typical: Typical | None = None) -> Annotation:
    model, found = find_genes(genome.records, typical=typical)
    return Annotation(genome, model.code, genes_of(genome, found, model.code))


def pyrodigal(genome: Genome, code: int | None = None) -> Annotation:
    """Self-trained under `code`, or else in its meta mode, which chooses among shipped models."""
    from pyrodigal import GeneFinder

    finder, genes = GeneFinder(meta=code is None), []
    if code is not None:
        finder.train(*(bytes(record.letters) for record in genome.records), translation_table=code)
    for record in genome.records:
        for call in finder.find_genes(bytes(record.letters)):
            no_start, no_stop = (call.partial_begin, call.partial_end)[:: call.strand]
            parts, table = ((call.begin - 1, call.end),), call.translation_table
            genes.append(Gene("", record, parts, call.strand, no_start, no_stop, 1.0, 1.0, table))
    return Annotation(genome, code or 11, genes)
