"""`hmm profile`: profile HMMs of protein and DNA families."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer
from hmmapps.io.model_files import ModelFile, write_model
from hmmapps.io.outputs import check_destinations, choose_writer, open_output
from hmmapps.io.plots import check_plot_name, save_plot
from hmmapps.io.sources import PathLike, find_input_files, get_extension
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmapps.genome.profile import evaluation
    from hmmapps.genome.profile import plot as plots
    from hmmapps.genome.profile.data import family
    from hmmapps.genome.profile.formats import hmmer_tables, reading, writing
    from hmmapps.genome.profile.formats.profiles import (
        archives,
        hmmer_reading,
        hmmer_writing,
        library,
    )
    from hmmapps.genome.profile.model.search import options as search_options
    from hmmapps.genome.profile.model.search import pipeline
    from hmmapps.genome.profile.model.training import building

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.profile.data.family import Families, Family
    from hmmapps.genome.profile.data.hits import Search

HMMER_EXTENSION = ".hmm"
_INPUTS = "FASTA, FASTQ, 2bit, GenBank, EMBL, Stockholm or Clustal files, or - for standard input."

MaxEvalue = Annotated[
    float | None,
    {
        verb: f"The E-value threshold. Default: {default} divided by the number of profiles."
        for verb, default in {"label": 10, "evaluate": 0.01}.items()
    },
]
DatabaseSize = Annotated[int | None, "Give E-values as if this many sequences were searched."]
Prefilter = Annotated[bool, "Skip sequences without a good ungapped match, for speed."]
CutGa = Annotated[
    bool, "Report the hits that reach each profile's gathering cutoffs, as Pfam does."
]
CutTc = Annotated[bool, "Report the hits that reach each profile's trusted cutoffs."]
CutNc = Annotated[bool, "Report the hits that reach each profile's noise cutoffs."]
MinBits = Annotated[float | None, "Report the hits with this bit score or more, as HMMER's -T."]


class ProfileAdapter(Adapter[Any, "Families", "Search"]):
    """The app that builds profile HMMs of families, and searches sequences with them.

    A model is a list of `Family`, or a `Library` that reads them as they are searched. An item is
    a whole input, which is read only once the model has fixed its alphabet.
    """

    name = "profile"
    summary = "Find the members of protein and DNA families, with profile HMMs."
    input_help: ClassVar = {
        "train": f"{_INPUTS} Each is a family, or a file of profiles to import.",
        "label": _INPUTS,
        "evaluate": _INPUTS,
    }
    labels_help: ClassVar = {"evaluate": "A table of sequences and their families."}
    distributes_training = False
    model_help = "The profiles: a .hmmz file, a HMMER3 text file, or a folder of either."

    def read(self, source: Source) -> Iterable[Source]:
        return [source]

    def fit(
        self,
        items: Iterable[Any],
        labels: Any,
        *,
        name: Annotated[str | None, "The family's name. Default: the file's."] = None,
        alphabet: Annotated[str | None, "protein or dna. Default: detect it."] = None,
        aligned: Annotated[bool | None, "Treat the input as aligned. Default: detect it."] = None,
        width: Annotated[int | None, "Find a motif this wide in unaligned sequences."] = None,
        plot: Annotated[str | None, "Draw the logo to a .png, .svg or .pdf file."] = None,
    ) -> list[Family]:
        options = building.BuildOptions(name, alphabet, aligned, width)
        families: list[Family] = []
        for item in items:
            if library.holds_profiles(item):
                families += self.load(item.given)
            else:
                batches = reading.read_training_sets(item)
                families += [building.build_family(batch, options) for batch in batches]
        families = list(library.check_library(families, "the input"))
        if plot is not None:
            if len(families) > 1:
                raise BadInputError(
                    f"--plot draws one logo, but there are {len(families)} families"
                )
            save_plot(plot, lambda figure: plots.draw_logo(figure, families[0]))
        return families

    def train(
        self, *inputs: Any, labels: Any = None, output: PathLike | None = None, **options: Any
    ) -> list[Family]:
        if (plot := options.get("plot")) is not None:
            check_plot_name(plot)
            check_destinations([output, plot], find_input_files(*inputs))
        return list(super().train(*inputs, labels=labels, output=output, **options))

    def stream(self, *inputs: Any, output: PathLike = "-", **options: Any) -> None:
        if options.get("align_all") and options.get("alignment") is None:
            write = choose_writer(self.writers(), output, options.get("format"))
            if write not in writing.ALIGNMENT_WRITERS.values():
                raise BadInputError("--align-all makes an alignment; add -o FILE.sto or FILE.afa")
        super().stream(*inputs, output=output, **options)

    def predict(
        self,
        model: Families,
        item: Any,
        *,
        max_evalue: MaxEvalue = None,
        cut_ga: CutGa = False,
        cut_tc: CutTc = False,
        cut_nc: CutNc = False,
        min_bits: MinBits = None,
        min_domain_bits: Annotated[float | None, "The same for domains, as --domT."] = None,
        best_only: Annotated[bool, "Of overlapping domains, keep only the best."] = False,
        align_all: Annotated[bool, "Align every sequence whole, and not only the hits."] = False,
        database_size: DatabaseSize = None,
        prefilter: Prefilter = True,
    ) -> Search:
        bits = cut_ga, cut_tc, cut_nc, min_bits, min_domain_bits
        options = search_options.SearchOptions(
            max_evalue, database_size, prefilter, *bits, best_only, align_all
        )
        return pipeline.search(model, reading.read_database([item]), options)

    def predict_many(self, model: Families, items: Iterable[Any], **options: Any) -> list[Search]:
        """Search all the inputs as one database, which gives a single result."""
        chosen = search_options.SearchOptions(**options)
        return [pipeline.search(model, reading.read_database(items), chosen)]

    def parcels(self, model: Families, items: Iterable[Any], **options: Any) -> Iterable[list[Any]]:
        chosen = search_options.SearchOptions(**options)
        return ([job] for job in pipeline.plan_jobs(model, reading.read_database(items), chosen))

    def predict_parcel(self, model: Families, parcel: Iterable[Any], **_: Any) -> Iterable[Any]:
        return (job.run() for job in parcel)

    def merge_parcels(
        self, model: Families, results: Iterable[Any], **options: Any
    ) -> list[Search]:
        return [pipeline.merge_results(model, results, search_options.SearchOptions(**options))]

    def score(
        self,
        model: Families,
        items: Iterable[Any],
        labels: Any,
        *,
        max_evalue: MaxEvalue = None,
        cut_ga: CutGa = False,
        cut_tc: CutTc = False,
        cut_nc: CutNc = False,
        min_bits: MinBits = None,
        database_size: DatabaseSize = None,
        prefilter: Prefilter = True,
    ) -> Metrics:
        options = search_options.SearchOptions(
            max_evalue, database_size, prefilter, cut_ga, cut_tc, cut_nc, min_bits
        )
        return evaluation.score_search(model, reading.read_database(items), labels, options)

    def writers(self) -> Mapping[str, Writer[Search]]:
        return {
            ".tsv": writing.write_table,
            **dict.fromkeys([".domtbl", ".domtblout"], hmmer_tables.write_domain_table),
            **dict.fromkeys([".tbl", ".tblout"], hmmer_tables.write_sequence_table),
            **writing.ALIGNMENT_WRITERS,
        }

    def side_outputs(
        self, *, alignment: Annotated[str | None, "Also align the hits, as .sto or .afa."] = None
    ) -> Iterable[tuple[str, Writer[Search]]]:
        if alignment is None:
            return []
        return [(alignment, choose_writer(writing.ALIGNMENT_WRITERS, alignment, None))]

    def draw(self, figure: Figure, results: list[Search]) -> None:
        plots.draw_hits(figure, results[0])

    def summarise_model(self, model: Families) -> Metrics:
        return family.summarise_families(list(model))

    def pack(self, model: Families) -> dict[str, Any]:
        return archives.pack(library.check_library(model, "the model"))

    def unpack(self, content: dict[str, Any]) -> list[Family]:
        return list(archives.unpack(content))

    def save(self, model: Families, path: PathLike) -> None:
        """Write a `.hmmz` file, or HMMER3's text format if the name ends in `.hmm`."""
        if get_extension(path) != HMMER_EXTENSION:
            # Probabilities hardly shrink, and unpacking them would take longer than a small search.
            return write_model(path, self.name, self.pack(model), compress=False)
        with open_output(path) as file:
            hmmer_writing.write_profiles(model, file)

    def load(self, path: PathLike) -> list[Family]:
        """Read profiles from a `.hmmz` file, a HMMER3 text file, or a folder of either."""
        return list(iter(library.Library(path)))  # Without `iter`, they would be counted first.

    def open_model(self, path: PathLike) -> Families:
        return library.Library(path)

    def has_own_format(self, path: PathLike) -> bool:
        file = ModelFile.find(path)
        return file.ending == HMMER_EXTENSION or hmmer_reading.holds_hmmer_text(file)


adapter = ProfileAdapter()
