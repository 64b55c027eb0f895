"""Islands as BED: six standard columns, then length, CpG count, GC share, observed/expected."""

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, TextIO

from hmmapps import BadInputError, say, warn
from hmmapps.genome.seen_names import SeenNames

if TYPE_CHECKING:
    from hmmapps.genome.cpg.islands import Calls

# Islands are about 1% of a mammal's genome, but may fill a short stretch of it.
MOST_PLAUSIBLE_SHARE = 0.25
FEWEST_BASES_TO_JUDGE = 100_000


def write_bed(results: Iterable["Calls"], file: TextIO) -> None:
    count = bases = covered = 0
    with closing(SeenNames()) as seen:
        for batch, islands, _ in results:
            # The reader checks each input alone.
            names = list(dict.fromkeys(island.sequence for island in islands))
            if (repeat := seen.add(names)) is not None:
                raise BadInputError(f"duplicate id {names[repeat]!r}: it is in two of the inputs")
            file.writelines(
                f"{island.sequence}\t{island.start}\t{island.end}\tCpG:{island.cpg_count}\t0\t.\t"
                f"{island.length}\t{island.cpg_count}\t{island.gc_share:.3f}\t"
                f"{island.observed_to_expected:.3f}\n"
                for island in islands
            )
            count, bases = count + len(islands), bases + len(batch.letters)
            covered += sum(island.length for island in islands)
    say(f"found {count:,} island{'' if count == 1 else 's'} in {bases:,} bases")
    if bases >= FEWEST_BASES_TO_JUDGE and covered > MOST_PLAUSIBLE_SHARE * bases:
        warn(
            f"islands cover {covered / bases:.0%} of this DNA; unless it was picked for its CpGs, "
            "the model does not suit the species"
        )
