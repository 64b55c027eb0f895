"""Refuse DNA that the model takes for one great island, as the human model does most bacteria."""

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.cpg.model.islands import Calls, composition

FEWEST_BASES_TO_JUDGE = 20_000  # a shorter piece of a mammal may well be all island
UNDEPLETED = 0.9  # observed over expected CpGs; even human islands average less
MOST_SHARE_IF_UNDEPLETED = 0.1
MOST_SHARE = 0.5


def check_suitable(calls: Calls) -> None:
    batch, size = calls.batch, len(calls.batch.letters)
    if size < FEWEST_BASES_TO_JUDGE or calls.likely_bases <= MOST_SHARE_IF_UNDEPLETED * size:
        return
    share, (_, _, ratio) = calls.likely_bases / size, composition(batch, 0, size)
    ratio *= 1 - batch.letters.count(b"N") / size
    lengths = np.diff(batch.bounds)
    # Short records, such as promoters, may have been picked for their islands.
    if ratio >= UNDEPLETED or (share > MOST_SHARE and lengths.max() >= FEWEST_BASES_TO_JUDGE):
        name = batch.records[lengths.argmax()].name
        raise BadInputError(
            f"the model does not suit this DNA: it takes {share:.0%} of the {size:,} bases in and "
            f"around {name!r} for island, since CpGs are common throughout (observed/expected "
            f"{ratio:.2f}; human DNA has about 0.2). Train for the species with `hmm cpg train "
            "FILE -o my.hmmz` and add `-m my.hmmz`, or add --force"
        )
