"""`hmm profile`: profile HMMs of protein and DNA families."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer, warn
from hmmapps.io.outputs import check_destinations, choose_writer, open_output
from hmmapps.io.pictures import check_picture_name, save_picture
from hmmapps.io.sources import PathLike, ending_of, files_among

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.genome.profile.model.family import Family
    from hmmapps.genome.profile.model.hits import Search

HMMER_ENDING = ".hmm"

MaxEvalue = Annotated[
    float | None,
    "The highest E-value of a hit. Default: 10, or 0.01 to evaluate, over the number of profiles.",
]
DatabaseSize = Annotated[int | None, "Give E-values as if this many sequences were searched."]
Prefilter = Annotated[bool, "Pass over sequences without a good ungapped match, for speed."]


class ProfileAdapter(Adapter[Any, "list[Family]", "Search"]):
    """The app that learns profiles of families and searches with them.

    An item is a whole input, which is read only once the model has fixed its alphabet.
    """

    name = "profile"
    summary = "Find the members of protein and DNA families, with profile HMMs."
    input_help = (
        "FASTA, Stockholm or Clustal files, or - for standard input. "
        "To train, each is a family, or a file of profiles to take in."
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
        alphabet: Annotated[str | None, "protein or dna. Default: by the letters."] = None,
        aligned: Annotated[bool | None, "Whether the input is. Default: by its gaps."] = None,
        width: Annotated[int | None, "Find a motif this wide in unaligned sequences."] = None,
        plot: Annotated[str | None, "Draw the logo to a .png, .svg or .pdf file."] = None,
    ) -> list[Family]:
        from hmmapps.genome.profile.formats.storage import holds_profiles, together
        from hmmapps.genome.profile.model.training.profiles import Recipe, trained

        if labels is not None:
            raise BadInputError("each input is a family of its own; leave out --labels")
        recipe = Recipe(name, alphabet, aligned, width)
        families: list[Family] = []
        for item in items:
            families += self.load(item.given) if holds_profiles(item) else trained(item, recipe)
        families = together(families, "the input")
        if plot is not None:
            from hmmapps.genome.profile.plot import draw_logo

            if len(families) > 1:
                raise BadInputError(
                    f"--plot draws one logo, but there are {len(families)} families"
                )
            save_picture(plot, lambda figure: draw_logo(figure, families[0]))
        return families

    def train(
        self, *inputs: Any, labels: Any = None, output: PathLike | None = None, **options: Any
    ) -> list[Family]:
        if (plot := options.get("plot")) is not None:
            check_picture_name(plot)
            check_destinations([output, plot], files_among(*inputs))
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
        """All the inputs are one database, so there is one result."""
        from hmmapps.genome.profile.formats.reading import database_of
        from hmmapps.genome.profile.model.search.searching import Settings, search

        return [search(model, database_of(items), Settings(**options))]

    def parcels(self, model: list[Family], items: Iterable[Any], **_: Any) -> Iterable[list[Any]]:
        from hmmapps.genome.profile.formats.reading import database_of

        warn("a search cannot be spread; one worker does all of it")
        return [list(database_of(items))]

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
        from hmmapps.genome.profile.evaluation import score_search
        from hmmapps.genome.profile.formats.reading import database_of
        from hmmapps.genome.profile.model.search.searching import Settings

        settings = Settings(max_evalue, database_size, prefilter)
        return score_search(model, database_of(items), labels, settings)

    def writers(self) -> Mapping[str, Writer[Search]]:
        from hmmapps.genome.profile.formats.writing import ALIGNMENT_WRITERS, write_table

        return {".tsv": write_table, **ALIGNMENT_WRITERS}

    def side_outputs(
        self, *, alignment: Annotated[str | None, "Also align the hits, as .sto or .afa."] = None
    ) -> Iterable[tuple[str, Writer[Search]]]:
        from hmmapps.genome.profile.formats.writing import ALIGNMENT_WRITERS

        if alignment is None:
            return []
        return [(alignment, choose_writer(ALIGNMENT_WRITERS, alignment, None))]

    def draw(self, figure: Figure, results: list[Search]) -> None:
        from hmmapps.genome.profile.plot import draw_hits

        draw_hits(figure, results[0])

    def pack(self, model: list[Family]) -> dict[str, Any]:
        from hmmapps.genome.profile.formats.storage import packed

        return packed(model)

    def unpack(self, content: dict[str, Any]) -> list[Family]:
        from hmmapps.genome.profile.formats.storage import unpacked

        return unpacked(content)

    def save(self, model: list[Family], path: PathLike) -> None:
        """As HMMER3's text if the name ends in `.hmm`."""
        from hmmapps.genome.profile.formats.hmmer import write_hmmer

        if ending_of(path) != HMMER_ENDING:
            return super().save(model, path)
        with open_output(path) as file:
            write_hmmer(model, file)

    def load(self, path: PathLike) -> list[Family]:
        """From a `.hmmz` file, HMMER3's text, or a folder of either."""
        from hmmapps.genome.profile.formats.hmmer import read_hmmer
        from hmmapps.genome.profile.formats.storage import is_archive, together

        if not Path(path).exists():
            raise BadInputError(f"{path}: no such model file")
        unzip, files = super().load, Source(path).files(".hmmz", HMMER_ENDING)
        found = (unzip(file.given) if is_archive(file) else read_hmmer(file) for file in files)
        return together(list(chain.from_iterable(found)), str(path))

    def has_own_format(self, path: PathLike) -> bool:
        from hmmapps.genome.profile.formats.storage import holds_hmmer_text

        return ending_of(path) == HMMER_ENDING or holds_hmmer_text(Source(path))


adapter = ProfileAdapter()
