"""`hmm genes`: the protein-coding genes of prokaryotes and phages, and those with introns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.genes.formats.gene import Annotation
    from hmmapps.genome.genes.formats.genome import Genome
    from hmmapps.genome.genes.formats.known import Known
    from hmmapps.genome.genes.model.microbial.finder import GeneModel
    from hmmapps.genome.genes.model.spliced.model import SplicedModel
    from hmmapps.io.sources import PathLike

    Model = GeneModel | SplicedModel

MIN_CONFIDENCE = 0.5
# Made by the command under "The fly model" in docs/spliced-genes.md.
NAMED_MODELS = {"fly": Path(__file__).parent / "model" / "spliced" / "fly.hmmz"}

Circular = Annotated[bool | None, "Take every record as circular, or none. Default: as each says."]
Mask = Annotated[bool, "Treat FASTA's lower case (masked repeats) as N."]
Code = Annotated[int | None, "The genetic code, 11 or 4. Default: found from the DNA."]
MinConfidence = Annotated[float, "Report the genes whose confidence is above this."]
Force = Annotated[bool, "Go on even if the DNA seems not to be a prokaryote's, or not the model's."]


class GenesAdapter(Adapter["Genome", "Model | None", "Annotation"]):
    """The app that finds protein-coding genes, with or without introns."""

    name = "genes"
    summary = "Find the genes of bacteria, archaea and phages, or with -m fly those with introns."
    input_help = (
        "FASTA, GenBank or EMBL files, each one genome; - for standard input, "
        "or a name such as sample-genome."
    )
    labels_help = (
        "Known genes, as GFF3, GTF, GenBank, EMBL or BED. Default: the input's own CDS features."
    )

    def read(
        self, source: Source, *, circular: Circular = None, mask: Mask = False
    ) -> Iterable[Genome]:
        from hmmapps.genome.formats.sequences import read_records
        from hmmapps.genome.genes.formats.genome import gathered

        return [gathered(source.name, read_records(source, mask), circular)]

    def convert(
        self, data: Any, *, circular: Circular = None, mask: Mask = False
    ) -> Iterable[Genome]:
        from hmmapps.genome.formats.sequences import records_of
        from hmmapps.genome.genes.formats.genome import gathered

        return [gathered("input", records_of(data, mask), circular)]

    def default_model(self) -> None:
        """Each genome trains its own."""

    def pack(self, model: Model | None) -> dict[str, Any]:
        from hmmapps.genome.genes.model.microbial.finder import GeneModel, packed
        from hmmapps.genome.genes.model.spliced import storage

        if model is None:
            raise BadInputError("there is no model to save; `train` makes one")
        return packed(model) if isinstance(model, GeneModel) else {"spliced": storage.packed(model)}

    def unpack(self, content: dict[str, Any]) -> Model:
        from hmmapps.genome.genes.model.microbial.finder import unpacked
        from hmmapps.genome.genes.model.spliced import storage

        return storage.unpacked(content["spliced"]) if "spliced" in content else unpacked(content)

    def load(self, path: PathLike) -> Model | None:
        """A model file, or a shipped model by its name. A file of that name is `./fly`."""
        is_a_name = isinstance(path, str) and path.isalpha() and not Path(path).exists()
        if is_a_name and path not in NAMED_MODELS:
            raise BadInputError(
                f"{path}: no such model file, and of shipped models there is only "
                f"{', '.join(NAMED_MODELS)}; `hmm genes train --labels` makes one for a species"
            )
        return super().load(NAMED_MODELS.get(path, path) if isinstance(path, str) else path)

    def fit(
        self,
        items: Iterable[Genome],
        labels: Any,
        *,
        code: Code = None,
        force: Force = False,
        unlabelled: Annotated[bool, "Ignore the input's own CDS features."] = False,
    ) -> Model:
        from hmmapps.genome.genes.model.training import learnt

        return learnt(items, labels, code, force, unlabelled)

    def predict(
        self,
        model: Model | None,
        item: Genome,
        *,
        code: Code = None,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
        force: Force = False,
    ) -> Annotation:
        from hmmapps.genome.genes.model.annotating import annotated

        [annotation] = annotated([item], model, code, min_confidence, force)
        return annotation

    def predict_many(
        self, model: Model | None, items: Iterable[Genome], **options: Any
    ) -> Iterable[Annotation]:
        from hmmapps.genome.genes.model.annotating import annotated

        return annotated(items, model, **options)

    def parcels(
        self, model: Model | None, items: Iterable[Genome], **_: Any
    ) -> Iterable[list[Genome]]:
        from hmmapps.genome.genes.formats.genome import told_apart

        return ([genome] for genome in told_apart(items))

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
        from hmmapps.genome.genes.evaluation.microbial import score_genes
        from hmmapps.genome.genes.evaluation.spliced import score_structures
        from hmmapps.genome.genes.formats.known import with_known_genes
        from hmmapps.genome.genes.model.spliced.model import SplicedModel

        def pairs() -> Iterator[tuple[Annotation, list[Known]]]:
            for genome, known in with_known_genes(items, labels):
                if not known:
                    raise BadInputError(
                        f"{genome.origin}: it has no CDS features; give known genes with --labels"
                    )
                found = self.predict(
                    model, genome, code=code, min_confidence=min_confidence, force=force
                )
                yield found, known

        return (score_structures if isinstance(model, SplicedModel) else score_genes)(pairs())

    def writers(self) -> Mapping[str, Writer[Annotation]]:
        from hmmapps.genome.genes.formats import writing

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
        from hmmapps.genome.genes.formats.writing import (
            write_nucleotides,
            write_proteins,
            write_track,
        )

        wanted = (proteins, write_proteins), (nucleotides, write_nucleotides), (track, write_track)
        return [(path, write) for path, write in wanted if path is not None]

    def draw(
        self,
        figure: Figure,
        results: list[Annotation],
        *,
        window: Annotated[str | None, "What --plot enlarges: NAME or NAME:FIRST-LAST."] = None,
    ) -> None:
        from hmmapps.genome.genes.plot import draw_genes

        draw_genes(figure, results[0], window)

    def demo(self, folder: Path) -> str:
        import hmmdata
        from hmmapps.genome.genes.evaluation.microbial import score_genes
        from hmmapps.genome.genes.formats.known import with_known_genes

        [found] = self.label(
            hmmdata.fetch("sample-genome"),
            output=folder / "genes.gff",
            proteins=folder / "genes.faa",
            plot=folder / "genes.png",
        )
        [(_, known)] = with_known_genes(
            [found.genome], Source(hmmdata.fetch("sample-genome-genes"))
        )
        scores = score_genes([(found, known)])
        return (
            f"Found {len(found.genes)} genes in {found.genome.n_bases:,} bases of the bacterium "
            f"Leptospira kirschneri, under genetic code {found.code}.\n"
            f"Against RefSeq's {scores['known_genes']} genes: F1 {scores['f1']:.2f}, "
            f"and {scores['exact_starts']:.0%} of the matches have the same start."
        )


adapter = GenesAdapter()
