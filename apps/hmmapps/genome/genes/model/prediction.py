"""Annotate DNA with the finder that suits the model, and give the genes their ids."""

from itertools import groupby, repeat

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.genes.data.batches import cut_into_batches, find_main_code, join_annotations
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import GeneCalls
from hmmapps.genome.genes.model.microbial.finder import MIN_CONFIDENCE, find_genes
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.spliced.calling import call_spliced_genes
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.suitability import check_no_introns, check_not_prokaryotic

_MIN_SPLICED_CONFIDENCE = 0.5


def annotate_genome(
    genome: Genome,
    model: MicrobialModel | SplicedModel | None,
    min_confidence: float | None = None,
    code: int | None = None,
    force: bool = False,
    closed: bool = False,
) -> Annotation:
    """Find the genes of a batch or a whole input. Without a model, the finder self-trains."""
    if min_confidence is None:
        min_confidence = (
            _MIN_SPLICED_CONFIDENCE if isinstance(model, SplicedModel) else MIN_CONFIDENCE
        )
    if not 0 <= min_confidence < 1:
        raise BadInputError(f"--min-confidence must be from 0 to below 1, not {min_confidence}")
    if model is not None and code not in (None, model.code):
        raise BadInputError(f"the model is for genetic code {model.code}; leave out --code {code}")
    if model is not None and force:
        code = model.code  # also for the records that rule it out

    def annotate(cut: Genome) -> Annotation:
        batch = genome._replace(records=cut.records, is_last=genome.is_last and cut.is_last)
        # Only the start of an input can be refused, so that a long run does not fail late.
        is_forced = force or not (genome.is_first and cut.is_first)
        if isinstance(model, SplicedModel):
            return _annotate_spliced(batch, model, min_confidence, is_forced, closed)
        return _annotate_microbial(batch, model, min_confidence, code, is_forced, closed)

    cuts = list(cut_into_batches(genome.origin, genome.records))
    try:
        return join_annotations([annotate(cut) for cut in cuts])
    except BadInputError as error:
        raise BadInputError(f"{genome.origin}: {error}") from error


def _annotate_spliced(
    batch: Genome, model: SplicedModel, min_confidence: float, force: bool, closed: bool
) -> Annotation:
    genes = list(call_spliced_genes(model, batch.records, min_confidence))
    if not force:
        check_not_prokaryotic(model, batch.records, genes)
    if closed:
        genes = [gene for gene in genes if not any(gene.open_ends)]
    ids = _make_ids([gene.sequence for gene in genes], batch.suffix)
    genes = [gene._replace(id=gene_id) for gene, gene_id in zip(genes, ids, strict=True)]
    return Annotation(
        batch, model.code, genes, batch.shared_name, is_spliced=True, code_source="the model's"
    )


def _annotate_microbial(
    batch: Genome,
    model: MicrobialModel | None,
    min_confidence: float,
    code: int | None,
    force: bool,
    closed: bool,
) -> Annotation:
    found = find_genes(batch.records, model, code, min_confidence, force, closed)
    if not force:
        check_no_introns(batch.records, found.coding_density)
    codes = dict(zip([record.name for record in batch.records], found.codes.tolist(), strict=True))
    if model:
        source = (
            "the model's unless the DNA rules it out" if found.is_detected.any() else "the model's"
        )
    else:
        source = "as given" if code else "found from the DNA"
    return Annotation(
        batch,
        find_main_code(batch.records, codes),
        build_genes(batch, found.calls, found.codes),
        batch.shared_name,
        codes=codes,
        code_source=source,
        n_assumed=0 if model or code else int(np.count_nonzero(~found.is_detected)),
    )


def build_genes(genome: Genome, calls: GeneCalls, codes: Array | int) -> list[Gene]:
    """Turn the finder's arrays into `Gene`s. `codes` has each record's, or one for all."""
    records = [genome.records[index] for index in calls.records.tolist()]
    fields = zip(
        _make_ids([record.name for record in records], genome.suffix),
        records,
        zip(zip(calls.starts.tolist(), calls.ends.tolist(), strict=True)),
        calls.strands.tolist(),
        calls.lacks_start.tolist(),
        calls.lacks_stop.tolist(),
        calls.confidences.tolist(),
        calls.start_confidences.tolist(),
        np.broadcast_to(codes, len(genome.records))[calls.records].tolist(),
        repeat(0),  # the phase
        repeat(()),  # the exons' confidences
        calls.coding_scores.tolist(),
        calls.site_scores.tolist(),
        calls.rbs_spacers.tolist(),
    )
    return list(map(Gene._make, fields))


def _make_ids(record_names: list[str], suffix: str) -> list[str]:
    """Number the genes within each record. The ids are unique, as a number has no underscore."""
    return [
        f"{name}_{number}{suffix}"
        for _, names in groupby(record_names)
        for number, name in enumerate(names, start=1)
    ]
