"""Refuse DNA without CpG depletion, such as most bacteria, which the human model cannot label."""

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.cpg.data.islands import Calls
from hmmapps.genome.cpg.model.calling import measure_composition

MIN_BASES = 20_000  # a shorter piece of a mammal may well be all island
UNDEPLETED_RATIO = 0.9  # the observed/expected CpG ratio; even human islands average less
MAX_FRACTION_IF_UNDEPLETED = 0.1
MAX_FRACTION = 0.5


def check_suitable(calls: Calls) -> None:
    """Raise BadInputError if an implausible fraction of the batch was decoded as island."""
    batch, size = calls.batch, len(calls.batch.letters)
    if size < MIN_BASES or calls.candidate_bases <= MAX_FRACTION_IF_UNDEPLETED * size:
        return
    fraction, (_, _, ratio) = calls.candidate_bases / size, measure_composition(batch, 0, size)
    ratio *= 1 - batch.letters.count(b"N") / size
    lengths = np.diff(batch.bounds)
    # Short records, such as promoters, may have been picked for their islands.
    if ratio >= UNDEPLETED_RATIO or (fraction > MAX_FRACTION and lengths.max() >= MIN_BASES):
        name = batch.records[lengths.argmax()].name
        raise BadInputError(
            f"the model does not suit this DNA: it calls {fraction:.0%} of the {size:,} bases in "
            f"and around {name!r} island, since CpGs are common throughout (observed/expected "
            f"{ratio:.2f}; human DNA has about 0.2). Train for the species with `hmm cpg train "
            "FILE -o my.hmmz` and add `-m my.hmmz`, or add --force"
        )
