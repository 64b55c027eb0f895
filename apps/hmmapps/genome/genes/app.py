"""The declaration of `hmm genes`: its options, and the function that serves each hook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmdata
    from hmmapps.genome.formats import sequences
    from hmmapps.genome.genes import plot
    from hmmapps.genome.genes.data import genome
    from hmmapps.genome.genes.evaluation import microbial, scoring
    from hmmapps.genome.genes.formats import matching, writing
    from hmmapps.genome.genes.model import prediction, storage, training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.genes.data.gene import Annotation
    from hmmapps.genome.genes.data.genome import Genome
    from hmmapps.genome.genes.model.storage import Model

MIN_CONFIDENCE = 0.5

Circular = Annotated[bool | None, "Take every record as circular, or none. Default: as each says."]
Mask = Annotated[bool, "Treat FASTA's lower case (masked repeats) as N."]
Code = Annotated[int | None, "The genetic code, 11 or 4. Default: detected from the DNA."]
MinConfidence = Annotated[float, "Report the genes whose confidence is above this."]
Force = Annotated[bool, "Go on even if the DNA seems not to be a prokaryote's, or not the model's."]


class GenesAdapter(Adapter["Genome", "Model | None", "Annotation"]):
    """The app that finds protein-coding genes, with or without introns.

    `label` returns an `Annotation` for each input. `train` returns a `MicrobialModel`, or a
    `SplicedModel` if the reference annotation has introns.
    """

    name = "genes"
    summary = "Find the genes of bacteria, archaea and phages, or with -m fly those with introns."
    input_help = (
        "FASTA, GenBank or EMBL files, each one genome; - for standard input, "
        "or a name such as sample-genome."
    )
    labels_help = (
        "Reference annotation, as GFF3, GTF, GenBank, EMBL or BED. "
        "Default: the input's own CDS features."
    )

    def read(
        self, source: Source, *, circular: Circular = None, mask: Mask = False
    ) -> Iterable[Genome]:
        return [genome.build_genome(source.name, sequences.read_records(source, mask), circular)]

    def convert(
        self, data: Any, *, circular: Circular = None, mask: Mask = False
    ) -> Iterable[Genome]:
        return [genome.build_genome("input", sequences.convert_records(data, mask), circular)]

    def default_model(self) -> None:
        """Return no model, so that the finder self-trains on each genome."""

    def pack(self, model: Model | None) -> dict[str, Any]:
        if model is None:
            raise BadInputError("there is no model to save; `train` makes one")
        return storage.pack_model(model)

    def unpack(self, content: dict[str, Any]) -> Model:
        return storage.unpack_model(content)

    def load(self, path: PathLike) -> Model | None:
        """Load a model.

        Args:
            path: A model file, or `"fly"` for the shipped model. A file of that name is `./fly`.

        Returns:
            The model, with or without introns.
        """
        return super().load(storage.resolve_model_path(path))

    def fit(
        self,
        items: Iterable[Genome],
        labels: Any,
        *,
        code: Code = None,
        force: Force = False,
        unlabelled: Annotated[bool, "Ignore the input's own CDS features."] = False,
    ) -> Model:
        if not unlabelled:
            return training.train_model(matching.attach_reference(items, labels), code, force)
        if labels is not None:
            raise BadInputError("--unlabelled and --labels contradict each other; give one")
        return training.train_model(((item, []) for item in items), code, force)

    def predict(
        self,
        model: Model | None,
        item: Genome,
        *,
        code: Code = None,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
        force: Force = False,
    ) -> Annotation:
        [annotation] = prediction.annotate_genomes([item], model, min_confidence, code, force)
        return annotation

    def predict_many(
        self, model: Model | None, items: Iterable[Genome], **options: Any
    ) -> Iterable[Annotation]:
        options.setdefault("min_confidence", MIN_CONFIDENCE)
        return prediction.annotate_genomes(items, model, **options)

    def parcels(
        self, model: Model | None, items: Iterable[Genome], **_: Any
    ) -> Iterable[list[Genome]]:
        return ([item] for item in genome.mark_shared_names(items))

    def score(
        self,
        model: Model | None,
        items: Iterable[Genome],
        labels: Any,
        *,
        code: Code = None,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
        force: Force = False,
    ) -> Metrics:
        predict = partial(
            self.predict, model, code=code, min_confidence=min_confidence, force=force
        )
        return scoring.score_genomes(model, predict, matching.attach_reference(items, labels))

    def writers(self) -> Mapping[str, Writer[Annotation]]:
        return {
            **dict.fromkeys([".gff", ".gff3"], writing.write_gff),
            **dict.fromkeys([".gb", ".gbk", ".gbff", ".genbank"], writing.write_genbank),
            ".bed": writing.write_bed,
            ".faa": writing.write_proteins,
            **dict.fromkeys([".fna", ".ffn"], writing.write_nucleotides),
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
    ) -> Iterable[tuple[str, Writer[Annotation]]]:
        outputs = [
            (proteins, writing.write_proteins),
            (nucleotides, writing.write_nucleotides),
            (track, writing.write_track),
        ]
        return [(path, write) for path, write in outputs if path is not None]

    def draw(
        self,
        figure: Figure,
        results: list[Annotation],
        *,
        window: Annotated[str | None, "What --plot enlarges: NAME or NAME:FIRST-LAST."] = None,
    ) -> None:
        plot.draw_genes(figure, results[0], window)

    def demo(self, folder: Path) -> str:
        [found] = self.label(
            hmmdata.fetch("sample-genome"),
            output=folder / "genes.gff",
            proteins=folder / "genes.faa",
            plot=folder / "genes.png",
        )
        labels = Source(hmmdata.fetch("sample-genome-genes"))
        [(_, reference)] = matching.attach_reference([found.genome], labels)
        scores = microbial.score_genes([(found, reference)])
        return (
            f"Found {len(found.genes)} genes in {found.genome.n_bases:,} bases of the bacterium "
            f"Leptospira kirschneri, under genetic code {found.code}.\n"
            f"Against RefSeq's {scores['known_genes']} genes: F1 {scores['f1']:.2f}, "
            f"and {scores['exact_starts']:.0%} of the matches have the same start."
        )


adapter = GenesAdapter()
