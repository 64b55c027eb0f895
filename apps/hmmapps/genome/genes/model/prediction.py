"""Annotate DNA: each record by the finder that suits it, unless a model is given."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from heapq import nlargest
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hmmapps import BadInputError, printable, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.batches import cut_into_batches, find_main_code, join_annotations
from hmmapps.genome.genes.data.gene import Annotation, number_genes
from hmmapps.genome.genes.data.genetic_codes import check_code
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.model.microbial import finder
from hmmapps.genome.genes.model.microbial.calling import build_genes
from hmmapps.genome.genes.model.microbial.checks import check_not_all_tiny
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.pooling.pools import Assignment
from hmmapps.lazy import lazy_imports

with lazy_imports():  # A microbe's genome should not wait for these.
    from hmmapps.genome.genes.model.spliced import calling, shipped
    from hmmapps.genome.genes.model.spliced.selection import choice

if TYPE_CHECKING:
    from hmmapps.genome.genes.model.spliced.model import SplicedModel

_N_TELLING_RECORDS = 50


class Settings(NamedTuple):
    """The options of `label`. With `force` and no model, all the DNA is taken as microbial."""

    min_confidence: float | None = None
    code: int | None = None
    force: bool = False
    closed: bool = False
    style: str = "standard"


def annotate_genome(
    genome: Genome, model: "MicrobialModel | SplicedModel | None", settings: Settings
) -> Annotation:
    """Find the genes of a batch or a whole input."""
    min_confidence, code = settings.min_confidence, settings.code
    check_code(code)
    if min_confidence is not None and not 0 <= min_confidence < 1:
        raise BadInputError(f"--min-confidence must be from 0 to below 1, not {min_confidence}")
    if isinstance(model, MicrobialModel) and code not in (None, model.code):
        raise BadInputError(f"the model is for genetic code {model.code}; leave out --code {code}")

    cuts: Iterable[Genome] = (
        genome._replace(
            records=cut.records,
            is_first=genome.is_first and cut.is_first,
            is_last=genome.is_last and cut.is_last,
        )
        for cut in cut_into_batches(genome.origin, genome.records)
    )
    if model is None:
        cuts = share_choice(cuts, settings)
    try:
        return join_annotations([_annotate_batch(cut, model, settings) for cut in cuts])
    except BadInputError as error:
        raise BadInputError(f"{genome.origin}: {error}") from error


def share_choice(batches: Iterable[Genome], settings: Settings) -> Iterator[Genome]:
    """Choose one model for all of a large eukaryotic genome, from its first batch."""
    chosen = None

    def attach(batch: Genome) -> Genome:
        nonlocal chosen
        if batch.is_first:
            is_needed = not (batch.choice or batch.is_last or settings.force)
            chosen = _choose_if_eukaryotic(batch, settings) if is_needed else None
        return batch._replace(choice=batch.choice or chosen)

    return map(attach, batches)  # a loop would hold two batches at once


def _choose_if_eukaryotic(batch: Genome, settings: Settings) -> "choice.Choice | None":
    check_code(code := settings.code)
    longest = nlargest(_N_TELLING_RECORDS, batch.records, key=lambda record: len(record.letters))
    if not finder.assign_by_shipped_prior(longest).is_mostly_eukaryotic:
        return None
    is_eukaryotic = finder.assign_by_shipped_prior(batch.records).is_eukaryotic
    records = list(compress(batch.records, is_eukaryotic))
    _check_style(batch, records, settings.style)
    return choice.choose_model(records, code, shipped.load_all_species()) if records else None


def _check_style(batch: Genome, with_introns: Iterable[Record], style: str) -> None:
    """Refuse a style that would leave out most of the DNA, before any gene is sought."""
    if style == "prodigal" and 2 * sum(len(each.letters) for each in with_introns) > batch.n_bases:
        raise BadInputError("Prodigal's formats cannot hold introns; leave out --style prodigal")


def _annotate_batch(
    batch: Genome, model: "MicrobialModel | SplicedModel | None", settings: Settings
) -> Annotation:
    if model is not None and not isinstance(model, MicrobialModel):
        _check_style(batch, batch.records, settings.style)
    assign = cache(lambda: finder.assign_by_shipped_prior(batch.records))
    # Only the start of an input can be refused, so that a long run does not fail late.
    if batch.is_first and not settings.force:
        check_not_all_tiny(assign().lengths)
        if model is not None:
            _name_better_model(batch, model, assign())
    if model is not None and not isinstance(model, MicrobialModel):
        return _annotate_spliced(batch, model.with_code(settings.code), settings)
    assignment = assign()
    is_eukaryotic = assignment.is_eukaryotic
    if model is not None or settings.force or not is_eukaryotic.any():
        return _annotate_microbial(batch, model, settings, assignment)

    eukaryotic = list(compress(batch.records, is_eukaryotic))
    _check_style(batch, eukaryotic, settings.style)
    chosen = batch.choice or choice.choose_model(
        eukaryotic, settings.code, shipped.load_all_species()
    )
    parts = [
        replace(
            _annotate_spliced(batch._replace(records=records), own.model, settings),
            model_source=own.description,
        )
        for own, records in choice.divide_records(eukaryotic, chosen)
    ]
    if not is_eukaryotic.all():
        rest = batch._replace(records=list(compress(batch.records, ~is_eukaryotic)))
        found = _annotate_microbial(rest, None, settings, assignment.select(~is_eukaryotic))
        parts.insert(0, replace(found, model_source="the microbial finder for microbial records"))
    return _merge(batch, parts)


def _name_better_model(
    batch: Genome, model: "MicrobialModel | SplicedModel", assignment: Assignment
) -> None:
    """Warn if another model than the one given clearly fits the DNA better."""
    better = None
    if isinstance(model, MicrobialModel):
        better = "a model with introns" if assignment.is_mostly_eukaryotic else None
    elif assignment.is_surely_microbial:
        better = "the finder for bacteria, archaea and phages"
    elif name := choice.find_better_species(batch.records, model, shipped.load_all_species()):
        better = f"the {name} model"
    if better:
        warn(
            f"{printable(batch.origin)}: the model does not suit this DNA, and {better} fits it "
            "clearly better; leave out -m to use that"
        )


def _annotate_spliced(batch: Genome, model: "SplicedModel", settings: Settings) -> Annotation:
    least = calling.MIN_CONFIDENCE if settings.min_confidence is None else settings.min_confidence
    calling.check_hints(batch.records)
    genes, islands = calling.call_spliced_genes(model, batch.records, least)
    if settings.closed:
        genes = [gene for gene in genes if not any(gene.open_ends)]
    return Annotation(
        batch._replace(choice=None),
        model.code,
        number_genes(batch, genes),
        batch.shared_name,
        is_spliced=True,
        code_source="as given" if settings.code else "the model's",
        islands={record.name: own for record, own in zip(batch.records, islands, strict=False)},
    )


def _annotate_microbial(
    batch: Genome, model: MicrobialModel | None, settings: Settings, assignment: Assignment
) -> Annotation:
    least, code, force, closed, _ = settings
    least = finder.MIN_CONFIDENCE if least is None else least
    if model is not None and force:
        code = model.code  # also for the records that rule it out
    force = force or not batch.is_first
    found = finder.find_genes(batch.records, model, code, least, force, closed, None, assignment)
    codes = dict(zip([record.name for record in batch.records], found.codes.tolist(), strict=True))
    if model:
        source = (
            "the model's unless the DNA rules it out" if found.is_detected.any() else "the model's"
        )
    else:
        source = "as given" if code else "found from the DNA"
    return Annotation(
        batch._replace(choice=None),
        find_main_code(batch.records, codes),
        build_genes(batch, found.calls, found.codes),
        batch.shared_name,
        codes=codes,
        code_source=source,
        n_assumed=0 if model or code else int(np.count_nonzero(~found.is_detected)),
    )


def _merge(batch: Genome, parts: list[Annotation]) -> Annotation:
    """Put the genes that several models found back in the order of the batch's records."""
    joined = join_annotations(parts)
    order = {record.name: number for number, record in enumerate(batch.records)}
    genes = sorted(joined.genes, key=lambda gene: order[gene.sequence])
    return replace(joined, genome=batch._replace(choice=None), genes=genes)
