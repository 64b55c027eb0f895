"""The annotated genomes, and the finders that the report and the benchmark compare on them."""

from functools import cache

from hmmapps import Source
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.finder.rebuild import CODES, fit_prior, from_catalogue
from hmmapps.genome.genes.formats.matching import attach_reference
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.prediction import build_genes
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import pyrodigal


@cache
def load(name: str, labels: str = "genes") -> tuple[Genome, list[ReferenceGene]]:
    [pair] = attach_reference(adapter.read(Source(name)), Source(f"{name}-{labels}"))
    return pair


@cache
def fit_prior_without(name: str) -> PriorModel:
    """Fit a prior that has not seen this genome, as the shipped one has."""
    return fit_prior([from_catalogue(other) for other in CODES if other != name])


def run_ours(genome: Genome, prior: PriorModel | None = None) -> Annotation:
    found = find_genes(genome.records, prior=prior)
    code = int(found.codes[0])
    return Annotation(genome, code, build_genes(genome, found.calls, code))


def run_pyrodigal(genome: Genome, code: int | None = None) -> Annotation:
    """Run pyrodigal: self-trained under `code`, or else in meta mode, with its shipped models."""
    finder, genes = pyrodigal.GeneFinder(meta=code is None), []
    if code is not None:
        finder.train(*(bytes(record.letters) for record in genome.records), translation_table=code)
    for record in genome.records:
        for call in finder.find_genes(bytes(record.letters)):
            no_start, no_stop = (call.partial_begin, call.partial_end)[:: call.strand]
            parts, table = ((call.begin - 1, call.end),), call.translation_table
            genes.append(Gene("", record, parts, call.strand, no_start, no_stop, 1.0, 1.0, table))
    return Annotation(genome, code or 11, genes)
