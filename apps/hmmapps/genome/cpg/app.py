"""`hmm cpg`: CpG islands in DNA."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer
from hmmapps.genome.cpg.data.definition import MIN_LENGTH
from hmmapps.io.pieces import PieceSizes
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmdata
    from hmmapps.genome.cpg import evaluation, plot
    from hmmapps.genome.cpg.formats import fasta_pieces, writing
    from hmmapps.genome.cpg.formats import known as known_islands
    from hmmapps.genome.cpg.model import calling, shipped, storage, suitability, training
    from hmmapps.genome.cpg.model import textbook as textbook_model
    from hmmapps.genome.formats import batches, bed, intervals, regions, sequences

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.cpg.data.islands import Calls, Island
    from hmmapps.genome.cpg.model.calling import Model
    from hmmapps.genome.formats.batches import Batch
    from hmmapps.genome.formats.records import Record
    from hmmapps.io.sources import PathLike


Region = Annotated[str | None, "Use only NAME or NAME:FIRST-LAST (1-based), as in chrX:10M-20M."]
Mask = Annotated[
    bool | None, "Treat lower case as N, or as upper case. Default: skip its CpGs, as repeats."
]
MinLength = Annotated[int, "The shortest island to report."]
Force = Annotated[bool, "Label even the records in which CpGs are common throughout."]


class CpgAdapter(Adapter["Batch", "Model", "Calls"]):
    """The app that finds CpG islands. An item is a batch of DNA records."""

    name = "cpg"
    summary = "Find CpG islands in DNA."
    input_help = (
        "FASTA, FASTQ, 2bit, GenBank or EMBL files, - for standard input, "
        "or a name such as sample-dna."
    )
    labels_help = "Known islands, as BED, GFF3, GenBank or EMBL."
    model_help = "A model file, human (the default) or textbook."

    def read(self, source: Source, *, region: Region = None, mask: Mask = None) -> Iterable[Any]:
        if source.in_pieces and region is None and not mask:  # which look at the whole input
            return fasta_pieces.cut_into_batches(source, partial(_apply_mask, mask))
        return _make_batches(sequences.read_records(source, bool(mask), region), mask)

    def convert(self, data: Any, *, region: Region = None, mask: Mask = None) -> Iterable[Batch]:
        records = sequences.convert_records(data, bool(mask))
        return _make_batches(regions.select_region(records, region, "input"), mask)

    def read_inputs(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Batch]:
        for name in filter(None, map(options.get, ["known", "genes"])):
            Source(name).check_exists()  # now, as the plot reads it only after the labelling
        return super().read_inputs(inputs, options)

    def default_model(self) -> Model:
        return shipped.load_human_model()

    def load(self, path: PathLike) -> Model:
        """Load a model file, or the built-in model named `human` or `textbook`."""
        if str(path) not in ("human", "textbook") or Path(path).is_file():
            return super().load(path)
        if str(path) == "textbook":
            return textbook_model.make_published_model()
        return self.default_model()

    def summarise_model(self, model: Model) -> Metrics:
        return storage.summarise(model)

    def pack(self, model: Model) -> dict[str, Any]:
        return storage.pack(model)

    def unpack(self, content: dict[str, Any]) -> Model:
        return storage.unpack(content)

    def fit(
        self,
        items: Iterable[Batch],
        labels: Any,
        *,
        textbook: Annotated[bool, "Train the textbook 8-state HMM instead, by counting."] = False,
    ) -> Model:
        if labels is None:
            if textbook:
                raise BadInputError("--textbook counts in known islands; add --labels FILE.bed")
            return training.fit_unsupervised(items)
        return training.fit_supervised(known_islands.attach_known_islands(items, labels), textbook)

    def predict(
        self, model: Model, item: Batch, *, min_length: MinLength = MIN_LENGTH, force: Force = False
    ) -> Calls:
        return calling.find_islands(model, item, min_length, force)

    def announce(self, results: Iterator[Calls]) -> Iterator[Calls]:
        return suitability.report_strays(results)

    def parcels(self, model: Model, items: Iterable[Batch], **_: Any) -> Iterable[list[Batch]]:
        return ([batch] for batch in items)

    def piece_sizes(self, options: dict[str, Any]) -> PieceSizes:
        return PieceSizes(task=2**25, file=2**30)

    def condense(self, results: Iterable[Calls], write: Writer[Calls]) -> Iterable[Calls]:
        return map(partial(writing.condense, write=write), results)

    def score(
        self,
        model: Model,
        items: Iterable[Batch],
        labels: Any,
        *,
        min_length: MinLength = MIN_LENGTH,
        tss: Annotated[str | None, "A BED file of TSSs, to count the islands near them."] = None,
    ) -> Metrics:
        if labels is None:
            raise BadInputError("give the known islands with --labels FILE.bed")
        # An unsuitable model is not refused here, since its scores say as much.
        results = (
            (batch, self.predict(model, batch, min_length=min_length, force=True).intervals, known)
            for batch, known in known_islands.attach_known_islands(items, labels)
        )
        sites = None if tss is None else bed.read_bed(Source(tss), points=True)
        return evaluation.score_islands(results, sites)

    def writers(self) -> Mapping[str, Writer[Calls]]:
        return {
            ".bed": writing.write_bed,
            **dict.fromkeys([".gff", ".gff3"], writing.write_gff),
            **dict.fromkeys([".bedgraph", ".bg"], writing.write_bedgraph),
        }

    def draw(
        self,
        figure: Figure,
        results: list[Calls],
        *,
        known: Annotated[str | None, "A file of known islands, for --plot to show."] = None,
        genes: Annotated[str | None, "Genes for --plot to show, as GFF3, GTF or BED."] = None,
    ) -> None:
        sources = (None if name is None else Source(name) for name in (known, genes))
        plot.draw_islands(figure, results[0], *sources)

    def keep_for_plot(self, kept: list[Calls], result: Calls) -> list[Calls]:
        """Keep the first batch that has an island, or else the first, which may be a stray."""
        return kept if kept and (kept[0].islands or not result.islands) else [result]

    def demo(self, folder: Path) -> str:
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


def _make_batches(records: Iterable[Record], mask: bool | None) -> Iterable[Batch]:
    return batches.batch_records(map(partial(_apply_mask, mask), records))


def _apply_mask(mask: bool | None, record: Record) -> Record:
    """With --mask or --no-mask, lower case marks no repeats."""
    return record if mask is None else record._replace(repeats=intervals.NO_INTERVALS)


adapter = CpgAdapter()


def find(*inputs: Any, **options: Any) -> list[Island]:
    """Find CpG islands in DNA.

    Args:
        *inputs: Paths, catalogue names, Biopython `SeqRecord`s or `Seq`s, or iterables of the
            last two.
        **options: Those of `adapter.label`, such as `model`, `region` and `min_length`.

    Returns:
        The islands of all the inputs, in order.
    """
    return [island for calls in adapter.label(*inputs, **options) for island in calls.islands]
