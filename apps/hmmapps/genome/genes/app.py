"""The declaration of `hmm genes`: its options, and the function that serves each hook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice, starmap
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmdata
    from hmmapps.genome.formats import regions, sequences
    from hmmapps.genome.genes import plot
    from hmmapps.genome.genes.data import batches, genome, repeats
    from hmmapps.genome.genes.evaluation import microbial, scoring, spliced
    from hmmapps.genome.genes.formats import gtf, matching, prodigal, summary, writing
    from hmmapps.genome.genes.formats import hints as intron_hints
    from hmmapps.genome.genes.model import prediction, storage, training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.genes.data.gene import Annotation
    from hmmapps.genome.genes.data.genome import Genome
    from hmmapps.genome.genes.data.reference import ReferenceGene
    from hmmapps.genome.genes.model.storage import Model

Circular = Annotated[bool | None, "Take every record as circular, or none. Default: as each says."]
Region = Annotated[str | None, "Use only NAME or NAME:FIRST-LAST (1-based), as in chrX:10M-20M."]
Mask = Annotated[bool, "Leave out the genes that are mostly lower case (masked repeats)."]
Hints = Annotated[str | None, "Introns from RNA-seq, as GFF, BED or STAR's SJ.out.tab."]
Code = Annotated[int | None, "The genetic code: an NCBI table. Default: found for each record."]
MinConfidence = Annotated[
    float | None, "Report the genes above this confidence. Default: 0.4, or 0.5 with introns."
]
Force = Annotated[bool, "Without -m, take all the DNA as a prokaryote's. With it, skip the checks."]
Closed = Annotated[bool, "Allow no partial gene."]
Style = Annotated[
    Literal["standard", "prodigal"], "With prodigal, GFF and FASTA are written as Prodigal's."
]
Window = Annotated[str | None, "What --plot enlarges: NAME or NAME:FIRST-LAST."]


class GenesAdapter(Adapter["Genome", "Model | None", "Annotation"]):
    """The app that finds protein-coding genes, with or without introns.

    An item is a batch of records: a whole genome, or a part of a large input.
    `label` returns an `Annotation` for each input. `train` returns a `MicrobialModel`, or a
    `SplicedModel` if the reference genes have introns or unlabelled DNA is a eukaryote's.
    """

    name = "genes"
    summary = "Find the protein-coding genes of bacteria, archaea, phages and eukaryotes."
    input_help = (
        "FASTA, FASTQ, 2bit, GenBank or EMBL files of genomes, contigs or reads; "
        "- for standard input, or a name such as sample-genome."
    )
    distributes_training = False
    model_help = (
        "A model file, or human, fly, worm, arabidopsis, yeast, pombe, zymoseptoria or plasmodium. "
        "Default: one is chosen or self-trained for each input."
    )
    labels_help = (
        "Reference annotation, as GFF3, GTF, GenBank, EMBL or BED. "
        "Default: the input's own CDS features."
    )

    def read(
        self, source: Source, *, circular: Circular = None, region: Region = None
    ) -> Iterable[Genome]:
        records = sequences.read_records(source, region=region)
        return batches.cut_into_batches(
            source.name, genome.check_records(source.name, records, circular)
        )

    def convert(
        self, data: Any, *, circular: Circular = None, region: Region = None
    ) -> Iterable[Genome]:
        records = regions.select_region(sequences.convert_records(data), region, "input")
        return batches.cut_into_batches("input", genome.check_records("input", records, circular))

    def read_inputs(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Genome]:
        if options.get("style") == "prodigal" and options.get("circular") is None:
            options = options | {"circular": False}  # Its parsers know no gene across the origin.
        items = super().read_inputs(inputs, options)
        if options.get("hints") is not None:  # here, so that one file serves all the inputs
            items = intron_hints.attach_hints(items, options["hints"], len(inputs))
        if (window := options.get("window")) is not None:
            items = chain(map(partial(plot.check_window, window), islice(items, 1)), items)
        return genome.tell_inputs_apart(items) if len(inputs) > 1 else items

    def default_model(self) -> None:
        """Return no model, so that one is chosen or self-trained for each input."""

    def pack(self, model: Model | None) -> dict[str, Any]:
        if model is None:
            raise BadInputError("there is no model to save; `train` makes one")
        return storage.pack_model(model)

    def unpack(self, content: dict[str, Any]) -> Model:
        return storage.unpack_model(content)

    def summarise_model(self, model: Model | None) -> Metrics:
        return {} if model is None else storage.summarise_model(model)

    def load(self, path: PathLike) -> Model | None:
        """Load a model.

        Args:
            path: A model file, or a shipped species such as `"human"`. A file so named: `./human`.

        Returns:
            The model, with or without introns.
        """
        return super().load(storage.resolve_model_path(path))

    def fit(
        self,
        items: Iterable[Genome],
        labels: Any,
        *,
        code: Annotated[
            int | None,
            "The model's genetic code: an NCBI table. Default: detect it, or 1 with introns.",
        ] = None,
        force: Annotated[bool, "Take unlabelled DNA as a prokaryote's."] = False,
        unlabelled: Annotated[bool, "Ignore the input's own CDS features."] = False,
        mask: Annotated[bool, "Ignore known genes that are mostly lower case (repeats)."] = False,
    ) -> Model:
        if unlabelled and labels is not None:
            raise BadInputError("--unlabelled and --labels contradict each other; give one")
        pairs: Iterable[tuple[Genome, list[ReferenceGene]]]
        if unlabelled:
            pairs = map(lambda batch: (batch, []), items)  # noqa: C417 (a loop would hold two)
        else:
            pairs = matching.attach_by_batch(items, labels)
        if mask:
            pairs = starmap(repeats.drop_masked_reference, pairs)
        return training.train_model(pairs, code, force)

    def predict(
        self,
        model: Model | None,
        item: Genome,
        *,
        code: Code = None,
        min_confidence: MinConfidence = None,
        force: Force = False,
        closed: Closed = False,
        mask: Mask = False,
        hints: Hints = None,  # which `read_inputs` has put into the records
        style: Style = "standard",
    ) -> Annotation:
        settings = prediction.Settings(min_confidence, code, force, closed, style)
        found = prediction.annotate_genome(item, model, settings)
        return repeats.drop_masked_genes(found) if mask else found

    def predict_many(
        self, model: Model | None, items: Iterable[Genome], **options: Any
    ) -> Iterable[Annotation]:
        return super().predict_many(model, _share_choice(model, items, **options), **options)

    def parcels(
        self, model: Model | None, items: Iterable[Genome], **options: Any
    ) -> Iterable[list[Genome]]:
        return ([batch] for batch in _share_choice(model, items, **options))

    def announce(self, results: Iterator[Annotation]) -> Iterator[Annotation]:
        return summary.announce_totals(results)

    def join(self, results: list[Annotation]) -> list[Annotation]:
        return list(batches.join_by_input(results))

    def score(
        self,
        model: Model | None,
        items: Iterable[Genome],
        labels: Any,
        *,
        code: Code = None,
        min_confidence: MinConfidence = None,
        force: Force = False,
        closed: Closed = False,
        mask: Mask = False,
        hints: Hints = None,
    ) -> Metrics:
        predict = partial(
            self.predict,
            model,
            code=code,
            min_confidence=min_confidence,
            force=force,
            closed=closed,
            mask=mask,
        )
        pairs = matching.attach_by_batch(_share_choice(model, items, code, force), labels)
        return scoring.score_genomes(predict, pairs, has_labels=labels is not None)

    def writers(self, *, style: Style = "standard") -> Mapping[str, Writer[Annotation]]:
        styled = _get_style(style)
        return {
            **dict.fromkeys([".gff", ".gff3"], styled.write_gff),
            **dict.fromkeys([".gb", ".gbk", ".gbff", ".genbank"], writing.write_genbank),
            ".gtf": gtf.write_gtf,
            ".bed": writing.write_bed,
            ".faa": styled.write_proteins,
            **dict.fromkeys([".fna", ".ffn"], styled.write_nucleotides),
        }

    def side_outputs(
        self,
        *,
        proteins: Annotated[str | None, "Also write the proteins to this FASTA file."] = None,
        nucleotides: Annotated[str | None, "Also write the genes' DNA to this FASTA file."] = None,
        track: Annotated[
            str | None,
            "Also write coding, intron and intergenic runs to this BED file.",
        ] = None,
        style: Style = "standard",
    ) -> Iterable[tuple[str, Writer[Annotation]]]:
        outputs = [
            (proteins, _get_style(style).write_proteins),
            (nucleotides, _get_style(style).write_nucleotides),
            (track, writing.write_track),
        ]
        return [(path, write) for path, write in outputs if path is not None]

    def keep_for_plot(
        self, kept: list[Annotation], result: Annotation, *, window: Window = None
    ) -> list[Annotation]:
        if kept and kept[0].genome.is_last:  # Only the first input is drawn.
            return kept
        return [plot.keep_drawn_record(batches.join_annotations([*kept, result]), window)]

    def draw(self, figure: Figure, results: list[Annotation], *, window: Window = None) -> None:
        plot.draw_genes(figure, results[0], window)

    def demo(self, folder: Path) -> str:
        def label(name: str, stem: str) -> tuple[Annotation, list[ReferenceGene]]:
            [found] = self.label(
                hmmdata.fetch(name),
                output=folder / f"{stem}.gff",
                proteins=folder / f"{stem}.faa",
                plot=folder / f"{stem}.png",
            )
            labels = Source(hmmdata.fetch(f"{name}-genes"))
            [(_, reference)] = matching.attach_reference([found.genome], labels)
            return found, reference

        human, bacterium = label("sample-dna", "genes.human"), label("sample-genome", "genes")
        levels, scores = spliced.score_structures([human]), microbial.score_genes([bacterium])
        return (
            f"Found {len(human[0].genes)} genes in {human[0].genome.n_bases:,} bases of "
            "human chromosome X, which the model has not seen.\n"
            f"Against Ensembl's {levels['gene']['known']} genes: "
            f"F1 {levels['exon']['f1']:.2f} by exon, {levels['gene']['f1']:.2f} by whole gene.\n"
            f"Found {len(bacterium[0].genes)} genes in {bacterium[0].genome.n_bases:,} bases of "
            f"the bacterium Leptospira kirschneri, under genetic code {bacterium[0].code}.\n"
            f"Against RefSeq's {scores['known_genes']} genes: F1 {scores['f1']:.2f}, "
            f"and {scores['exact_starts']:.0%} of the matches have the same start."
        )


def _share_choice(
    model: Model | None,
    items: Iterable[Genome],
    code: int | None = None,
    force: bool = False,
    style: str = "standard",
    **_: Any,
) -> Iterable[Genome]:
    settings = prediction.Settings(code=code, force=force, style=style)
    return items if model else prediction.share_choice(items, settings)


def _get_style(style: str) -> ModuleType:
    """Return the module that writes GFF and FASTA in this style."""
    styles = {"standard": writing, "prodigal": prodigal}
    if style not in styles:
        raise BadInputError(f"--style must be {' or '.join(styles)}, not {style!r}")
    return styles[style]


adapter = GenesAdapter()
