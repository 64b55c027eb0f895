"""The message that sums up each input: its genes, its bases and its genetic codes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from hmmapps import printable, say
from hmmapps.genome.genes.data.batches import join_phrases
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.data.genetic_codes import USUAL_CODE
from hmmcore.inspection.summary import format_count


def announce_totals(annotations: Iterable[Annotation]) -> Iterator[Annotation]:
    """Yield the annotations of batches, and say an input's totals at its last one."""
    totals, n_records, models = Counter[str](), Counter[int](), ""
    for found in annotations:
        totals.update(genes=len(found.genes), bases=found.genome.n_bases, assumed=found.n_assumed)
        n_records.update(found.codes.values())
        models = join_phrases([models, found.model_source])
        if found.genome.is_last:
            say(
                f"{printable(found.genome.origin)}: {format_count(totals['genes'], 'gene')} in "
                f"{totals['bases']:,} bases; "
                + (models and f"{models}; ")
                + _describe_codes(n_records, found.code_source, totals["assumed"])
            )
            totals, n_records, models = Counter(), Counter(), ""
        yield found
        del found  # before the next batch is read


def _describe_codes(n_records: Counter[int], source: str, n_assumed: int) -> str:
    if len(n_records) == 1:
        codes = str(next(iter(n_records)))
    else:
        codes = ", ".join(
            f"{code} in {format_count(n, 'record')}" for code, n in n_records.most_common()
        )
    if n_assumed == n_records.total():
        return f"genetic code {codes}, assumed, as the DNA does not tell"
    if n_assumed:
        source += (
            f"; {USUAL_CODE} assumed for {n_assumed:,} of the {n_records.total():,} records, "
            "as their DNA does not tell"
        )
    return f"genetic code {codes}, {source}"
