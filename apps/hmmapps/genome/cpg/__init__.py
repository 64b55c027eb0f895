"""`hmm cpg`: CpG islands in DNA."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.batches import Batch
    from hmmapps.genome.cpg.islands import Calls
    from hmmcore import HMM

# Made by the command under "The shipped model" in docs/cpg.md.
HUMAN_MODEL = Path(__file__).with_name("human.hmmz")
MIN_LENGTH = 200

Region = Annotated[str | None, "Use only NAME or NAME:FIRST-LAST (1-based), as in chrX:10M-20M."]
Mask = Annotated[bool, "Treat FASTA's lower case (masked repeats) as N."]
MinLength = Annotated[int, "The shortest island to report."]


class CpgAdapter(Adapter["Batch", "HMM", "Calls"]):
    name = "cpg"
    summary = "Find CpG islands in DNA."
    input_help = "FASTA, GenBank or EMBL files, - for standard input, or a name such as sample-dna."
    labels_help = "A BED file of known islands."

    def read(self, source: Source, *, region: Region = None, mask: Mask = False) -> Iterable[Batch]:
        from hmmapps.genome.batches import batched
        from hmmapps.genome.regions import select
        from hmmapps.genome.sequences import read_records

        return batched(select(read_records(source, mask), region, source.name))

    def convert(self, data: Any, *, region: Region = None, mask: Mask = False) -> Iterable[Batch]:
        from hmmapps.genome.batches import batched
        from hmmapps.genome.regions import select
        from hmmapps.genome.sequences import records_of

        return batched(select(records_of(data, mask), region, "input"))

    def default_model(self) -> HMM:
        return self.load(HUMAN_MODEL)

    def unpack(self, content: dict[str, Any]) -> HMM:
        from hmmapps.genome.cpg.model import checked

        return checked(content["hmm"])

    def fit(self, items: Iterable[Batch], labels: Any) -> HMM:
        from hmmapps.genome.cpg.known import with_known_islands
        from hmmapps.genome.cpg.training import fit_to_known_islands, fit_without_labels

        if labels is None:
            return fit_without_labels(items)
        return fit_to_known_islands(with_known_islands(items, labels))

    def predict(self, model: HMM, item: Batch, *, min_length: MinLength = MIN_LENGTH) -> Calls:
        from hmmapps.genome.cpg.islands import find_islands

        if min_length < 0:
            raise BadInputError(f"--min-length must be 0 or more, not {min_length}")
        return find_islands(model, item, min_length)

    def score(
        self, model: HMM, items: Iterable[Batch], labels: Any, *, min_length: MinLength = MIN_LENGTH
    ) -> Metrics:
        from hmmapps.genome.cpg.evaluation import score_islands
        from hmmapps.genome.cpg.known import with_known_islands

        if labels is None:
            raise BadInputError("give the known islands with --labels FILE.bed")
        return score_islands(
            (self.predict(model, batch, min_length=min_length).places, known)
            for batch, known in with_known_islands(items, labels)
        )

    def writers(self) -> Mapping[str, Writer[Calls]]:
        from hmmapps.genome.cpg.writing import write_bed

        return {".bed": write_bed}

    def draw(
        self,
        figure: Figure,
        results: list[Calls],
        *,
        known: Annotated[str | None, "A BED file of known islands, for --plot to show."] = None,
    ) -> None:
        from hmmapps.genome.cpg.plot import draw_islands

        draw_islands(figure, results[0], None if known is None else Source(known))

    def demo(self, folder: Path) -> str:
        import hmmdata

        dna, known = hmmdata.fetch("sample-dna"), hmmdata.fetch("sample-dna-islands")
        [calls] = self.label(dna, output=folder / "cpg.bed", plot=folder / "cpg.png", known=known)
        scores = self.evaluate(dna, labels=known)
        longest = max(calls.islands, key=lambda island: island.length)
        return (
            f"Found {len(calls.islands)} islands in {len(calls.batch.letters):,} bases of human "
            f"chromosome X that the model has not seen.\n"
            f"The longest has {longest.length:,} bases, {longest.cpg_count} CpGs "
            f"and {longest.gc_share:.0%} G + C.\n"
            f"Against UCSC's {scores['known_islands']} islands: "
            f"F1 {scores['island']['f1']:.2f} by island, {scores['base']['f1']:.2f} by base."
        )


adapter = CpgAdapter()
