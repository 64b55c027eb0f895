"""`hmm cpg`: CpG islands in DNA."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.cpg.model.islands import Calls, Island, Model
    from hmmapps.genome.formats.batches import Batch
    from hmmapps.io.sources import PathLike

# Made by the command under "The shipped model" in docs/cpg.md.
HUMAN_MODEL = Path(__file__).with_name("human.hmmz")
MIN_LENGTH = 200

Region = Annotated[str | None, "Use only NAME or NAME:FIRST-LAST (1-based), as in chrX:10M-20M."]
Mask = Annotated[bool, "Treat FASTA's lower case (masked repeats) as N."]
MinLength = Annotated[int, "The shortest island to report."]
Force = Annotated[bool, "Go on even if the model takes much of the DNA for island."]


class CpgAdapter(Adapter["Batch", "Model", "Calls"]):
    """The app that finds CpG islands."""

    name = "cpg"
    summary = "Find CpG islands in DNA."
    input_help = "FASTA, GenBank or EMBL files, - for standard input, or a name such as sample-dna."
    labels_help = "Known islands, as BED, GFF3, GenBank or EMBL."

    def read(self, source: Source, *, region: Region = None, mask: Mask = False) -> Iterable[Batch]:
        from hmmapps.genome.formats.batches import batched
        from hmmapps.genome.formats.regions import select
        from hmmapps.genome.formats.sequences import read_records

        return batched(select(read_records(source, mask), region, source.name))

    def convert(self, data: Any, *, region: Region = None, mask: Mask = False) -> Iterable[Batch]:
        from hmmapps.genome.formats.batches import batched
        from hmmapps.genome.formats.regions import select
        from hmmapps.genome.formats.sequences import records_of

        return batched(select(records_of(data, mask), region, "input"))

    def default_model(self) -> Model:
        return super().load(HUMAN_MODEL)

    def load(self, path: PathLike) -> Model:
        """The model in a file, or else the one named `human` or `textbook`."""
        if str(path) not in ("human", "textbook") or Path(path).is_file():
            return super().load(path)
        from hmmapps.genome.cpg.model.textbook import published

        return published() if str(path) == "textbook" else self.default_model()

    def pack(self, model: Model) -> dict[str, Any]:
        return model.packed()

    def unpack(self, content: dict[str, Any]) -> Model:
        from hmmapps.genome.cpg.model.island_model import IslandModel
        from hmmapps.genome.cpg.model.textbook import TextbookModel

        if "textbook" in content:
            return TextbookModel.unpacked(content)
        return IslandModel.unpacked(content)

    def fit(
        self,
        items: Iterable[Batch],
        labels: Any,
        *,
        textbook: Annotated[bool, "Train the 8-state baseline instead, by counting."] = False,
    ) -> Model:
        from hmmapps.genome.cpg.formats.known import with_known_islands
        from hmmapps.genome.cpg.model import training
        from hmmapps.genome.cpg.model.textbook import counted
        from hmmapps.genome.formats.intervals import merged

        if labels is None:
            if textbook:
                raise BadInputError("--textbook counts in known islands; add --labels FILE.bed")
            return training.fit_without_labels(training.gathered((b, merged([])) for b in items))
        labelled = training.gathered(with_known_islands(items, labels))
        training.check_labels(labelled)
        return counted(labelled) if textbook else training.fit_to_known_islands(labelled)

    def predict(
        self, model: Model, item: Batch, *, min_length: MinLength = MIN_LENGTH, force: Force = False
    ) -> Calls:
        from hmmapps.genome.cpg.model.islands import find_islands
        from hmmapps.genome.cpg.model.suitability import check_suitable

        if min_length < 0:
            raise BadInputError(f"--min-length must be 0 or more, not {min_length}")
        calls = find_islands(model, item, min_length)
        if not force:
            check_suitable(calls)
        return calls

    def parcels(self, model: Model, items: Iterable[Batch], **_: Any) -> Iterable[list[Batch]]:
        return ([batch] for batch in items)

    def score(
        self,
        model: Model,
        items: Iterable[Batch],
        labels: Any,
        *,
        min_length: MinLength = MIN_LENGTH,
        tss: Annotated[str | None, "A BED file of transcription starts, to score nearness."] = None,
    ) -> Metrics:
        from hmmapps.genome.cpg.evaluation import score_islands
        from hmmapps.genome.cpg.formats.known import with_known_islands
        from hmmapps.genome.formats.bed import read_bed

        if labels is None:
            raise BadInputError("give the known islands with --labels FILE.bed")
        # An unsuitable model is not refused here, since its scores say as much.
        results = (
            (batch, self.predict(model, batch, min_length=min_length, force=True).places, known)
            for batch, known in with_known_islands(items, labels)
        )
        return score_islands(results, None if tss is None else read_bed(Source(tss), points=True))

    def writers(self) -> Mapping[str, Writer[Calls]]:
        from hmmapps.genome.cpg.formats.writing import write_bed, write_bedgraph, write_gff

        return {
            ".bed": write_bed,
            ".gff": write_gff,
            ".gff3": write_gff,
            ".bedgraph": write_bedgraph,
            ".bg": write_bedgraph,
        }

    def draw(
        self,
        figure: Figure,
        results: list[Calls],
        *,
        known: Annotated[str | None, "A file of known islands, for --plot to show."] = None,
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


def find(*inputs: Any, **options: Any) -> list[Island]:
    """The islands of all the inputs in one list. The arguments are those of `adapter.label`."""
    return [island for calls in adapter.label(*inputs, **options) for island in calls.islands]
