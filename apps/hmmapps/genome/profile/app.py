"""`hmm profile`: profile HMMs of protein and DNA families."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer, warn
from hmmapps.io.model_files import ModelFile
from hmmapps.io.outputs import check_destinations, choose_writer, open_output
from hmmapps.io.plots import check_plot_name, save_plot
from hmmapps.io.sources import PathLike, find_input_files, get_extension
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmapps.genome.profile import evaluation
    from hmmapps.genome.profile import plot as plots
    from hmmapps.genome.profile.formats import hmmer, model_files, reading, writing
    from hmmapps.genome.profile.model.search import pipeline
    from hmmapps.genome.profile.model.training import building

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.profile.data.family import Family
    from hmmapps.genome.profile.data.hits import Search

HMMER_EXTENSION = ".hmm"

MaxEvalue = Annotated[
    float | None,
    "The E-value threshold. Default: 10 (0.01 in evaluate) divided by the number of profiles.",
]
DatabaseSize = Annotated[int | None, "Give E-values as if this many sequences were searched."]
Prefilter = Annotated[bool, "Skip sequences without a good ungapped match, for speed."]


class ProfileAdapter(Adapter[Any, "list[Family]", "Search"]):
    """The app that builds profile HMMs of families, and searches sequences with them.

    A model is a list of `Family`. An item is a whole input, which is read only once the model has
    fixed its alphabet.
    """

    name = "profile"
    summary = "Find the members of protein and DNA families, with profile HMMs."
    input_help = (
        "FASTA, FASTQ, 2bit, Stockholm or Clustal files, or - for standard input. "
        "To train, each is a family, or a file of profiles to import."
    )
    labels_help = "To evaluate: a table of sequences and their families."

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
        if labels is not None:
            raise BadInputError("each input is a family of its own; leave out --labels")
        options = building.BuildOptions(name, alphabet, aligned, width)
        families: list[Family] = []
        for item in items:
            if model_files.holds_profiles(item):
                families += self.load(item.given)
            else:
                batches = reading.read_training_sets(item)
                families += [building.build_family(batch, options) for batch in batches]
        families = model_files.check_library(families, "the input")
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
        return super().train(*inputs, labels=labels, output=output, **options)

    def predict(
        self,
        model: list[Family],
        item: Any,
        *,
        max_evalue: MaxEvalue = None,
        database_size: DatabaseSize = None,
        prefilter: Prefilter = True,
    ) -> Search:
        [found] = self.predict_many(
            model, [item], max_evalue=max_evalue, database_size=database_size, prefilter=prefilter
        )
        return found

    def predict_many(
        self, model: list[Family], items: Iterable[Any], **options: Any
    ) -> Iterable[Search]:
        """Search all the inputs as one database, which gives a single result."""
        database = reading.read_database(items)
        return [pipeline.search(model, database, pipeline.SearchOptions(**options))]

    def parcels(self, model: list[Family], items: Iterable[Any], **_: Any) -> Iterable[list[Any]]:
        warn("a search cannot be distributed; one worker does all of it")
        return [list(reading.read_database(items))]

    def score(
        self,
        model: list[Family],
        items: Iterable[Any],
        labels: Any,
        *,
        max_evalue: MaxEvalue = None,
        database_size: DatabaseSize = None,
        prefilter: Prefilter = True,
    ) -> Metrics:
        options = pipeline.SearchOptions(max_evalue, database_size, prefilter)
        return evaluation.score_search(model, reading.read_database(items), labels, options)

    def writers(self) -> Mapping[str, Writer[Search]]:
        return {".tsv": writing.write_table, **writing.ALIGNMENT_WRITERS}

    def side_outputs(
        self, *, alignment: Annotated[str | None, "Also align the hits, as .sto or .afa."] = None
    ) -> Iterable[tuple[str, Writer[Search]]]:
        if alignment is None:
            return []
        return [(alignment, choose_writer(writing.ALIGNMENT_WRITERS, alignment, None))]

    def draw(self, figure: Figure, results: list[Search]) -> None:
        plots.draw_hits(figure, results[0])

    def pack(self, model: list[Family]) -> dict[str, Any]:
        return model_files.pack(model)

    def unpack(self, content: dict[str, Any]) -> list[Family]:
        return model_files.unpack(content)

    def save(self, model: list[Family], path: PathLike) -> None:
        """Write a `.hmmz` file, or HMMER3's text format if the name ends in `.hmm`."""
        if get_extension(path) != HMMER_EXTENSION:
            return super().save(model, path)
        with open_output(path) as file:
            hmmer.write_hmmer(model, file)

    def load(self, path: PathLike) -> list[Family]:
        """Read profiles from a `.hmmz` file, a HMMER3 text file, or a folder of either."""
        paths = [path]
        if Path(path).is_dir():
            paths = [source.given for source in Source(path).files(".hmmz", HMMER_EXTENSION)]
        files = map(ModelFile.find, paths)
        load_archive = super().load
        found = (
            load_archive(file) if model_files.is_archive(file) else hmmer.read_hmmer(file)
            for file in files
        )
        return model_files.check_library(list(chain.from_iterable(found)), str(path))

    def has_own_format(self, path: PathLike) -> bool:
        file = ModelFile.find(path)
        return file.ending == HMMER_EXTENSION or model_files.holds_hmmer_text(file)


adapter = ProfileAdapter()
