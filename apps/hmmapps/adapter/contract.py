"""The adapter contract: every hook that an app can implement, with its default.

    INPUT --read--> items --predict--> results --writers--> OUT
                      |--fit--> model          `--draw--> plot
                      `--score--> metrics --draw_scores--> plot

An app subclasses `hmmapps.Adapter` (in `verbs.py`), which adds `train`, `label`, `stream`,
`evaluate`, `save` and `load` to these hooks.

An *item* is the unit that is labelled at once: a sentence, a DNA record, a price series. Items and
results are streamed one at a time, so memory does not grow with their number.

Adding an option
----------------
A keyword-only parameter of `read`, `convert`, `default_model`, `fit`, `predict`, `score`,
`writers`, `draw` or `side_outputs` is an option of every verb that calls that hook. Hooks that name
the same option share its value.

    def predict(self, model, item, *, min_length: Annotated[int, "Shortest island."] = 200): ...

Any help text may be a dict by verb. The help of a verb that it lacks leaves the option out.

Adding an output format
-----------------------
Write a function `write(results, file)`, and list it under its file extension in the app's `writers`
hook. `-o out.jsonl`, `-o out.jsonl.gz` and `--format jsonl` then work with no other change. The
built-in apps keep their writers in their `formats/` folders.

    def writers(self):
        return {".tsv": write_tsv, ".jsonl": write_json_lines}

Keeping `hmm --help` fast
-------------------------
It imports every adapter, so import numpy, hmmcore and the like under `hmmapps.lazy_imports`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from hmmapps.adapter.distributed import chunk_by_size
from hmmapps.adapter.options import Help, bind_options
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer
from hmmapps.io.pieces import PieceSizes
from hmmapps.io.sources import PathLike, Source, is_name
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import Metrics

with lazy_imports():
    from importlib import metadata

    import hmmcore

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Item = TypeVar("Item")
Model = TypeVar("Model")
Result = TypeVar("Result")

ADAPTER_GROUP = "hmmsuite.adapters"
REPORT_GROUP = "hmmsuite.reports"


class AdapterHooks(ABC, Generic[Item, Model, Result]):
    """The attributes and methods that an app supplies. Subclass `Adapter`, which extends this.

    Attributes:
        name: The app's command, which must be its entry point's name. It also marks model files.
        summary: One line for `hmm --help`.
        input_help: The help text of INPUT.
        labels_help: The help text of `--labels FILE`. A verb that has none refuses the option.
        model_help: The help text of `-m`.
        distributes_training: Whether `fit` can use a cluster. If not, its help omits `--scheduler`.
        results_drawn: How many results, from the first on, are kept for `draw`.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    input_help: ClassVar[Help] = "Files, - for standard input, or names from `hmm data list`."
    labels_help: ClassVar[Help | None] = None
    model_help: ClassVar[Help] = "A model file that `train` wrote."
    distributes_training: ClassVar[bool] = True
    results_drawn: ClassVar[int] = 1

    # Required hooks.

    @abstractmethod
    def read(self, source: Source) -> Iterable[Item]:
        """Yield the items of one input.

        Args:
            source: A file, a folder, standard input or a data set. Read it with `source.open()`,
                and report bad input with `raise source.error(cause, line)`.
        """

    @abstractmethod
    def fit(self, items: Iterable[Item], labels: Any) -> Model:
        """Learn a model.

        Args:
            items: The items of all the inputs. They can be iterated once.
            labels: None, the `Source` that `--labels` names, or the object given in Python.

        Returns:
            The model: any object that `predict`, `score` and `pack` accept.
        """

    @abstractmethod
    def predict(self, model: Model, item: Item) -> Result:
        """Label one item.

        Args:
            model: A model from `fit`, `unpack` or `default_model`.
            item: An item from `read` or `convert`.

        Returns:
            The result: any object that the writers and `draw` accept.
        """

    @abstractmethod
    def score(self, model: Model, items: Iterable[Item], labels: Any) -> Metrics:
        """Score a model against the true labels.

        Args:
            model: The model to score.
            items: The items of all the inputs. They can be iterated once.
            labels: None, the `Source` that `--labels` names, or the object given in Python.

        Returns:
            The scores by name. The dict may nest, and may hold `Table`s.
        """

    @abstractmethod
    def writers(self) -> Mapping[str, Writer[Result]]:
        """Return the app's output formats.

        Returns:
            A function `write(results, file)` for each lower-case file extension, such as `.bed`.
            It is called once for each output, with an iterator of results and an open text file.
            The first is the default format, which standard output gets.
        """

    # Optional hooks: input.

    def convert(self, data: Any) -> Iterable[Item]:
        """Yield the items of an in-memory input. By default the input is one item.

        Args:
            data: An input, given in Python, that is neither a string nor a path.
        """
        return [data]

    def read_inputs(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Item]:
        """Yield the items of all the inputs, by calling `read` or `convert` on each.

        Override it to check something about the input as a whole.

        Args:
            inputs: The inputs that the verb was given.
            options: All the options that the verb was given.
        """
        if not inputs:
            raise BadInputError("no input was given; use - for standard input")
        read, convert = bind_options(self.read, options), bind_options(self.convert, options)
        return chain.from_iterable(
            read(Source(given)) if is_name(given) else convert(given) for given in inputs
        )

    # Optional hooks: prediction.

    def predict_many(self, model: Model, items: Iterable[Item], **options: Any) -> Iterable[Result]:
        """Yield a result for each item, in order. By default it calls `predict` on each.

        Override it to decode small items in batches. The results must equal those of `predict`.

        Args:
            model: The model to label with.
            items: The items to label.
            **options: The options of `predict`.
        """
        return map(partial(self.predict, model, **options), items)

    def parcels(self, model: Model, items: Iterable[Item], **options: Any) -> Iterable[list[Item]]:
        """Split the items into chunks for a cluster. By default a chunk has up to a megabyte.

        Override it if an item's result depends on other items.

        Args:
            model: The model to label with.
            items: All the items to label.
            **options: The options of `predict`.

        Returns:
            Lists of consecutive items. A worker passes each to one call of `predict_parcel`.
        """
        return chunk_by_size(items)

    def predict_parcel(self, model: Model, parcel: Iterable[Item], **options: Any) -> Iterable[Any]:
        """Label one chunk on a worker. By default it calls `predict_many`.

        Override it, with `merge_parcels`, if the chunks are parts of one result.

        Args:
            model: The model to label with.
            parcel: One of the chunks from `parcels`.
            **options: The options of `predict`.
        """
        return self.predict_many(model, parcel, **options)

    def merge_parcels(
        self, model: Model, results: Iterable[Any], **options: Any
    ) -> Iterable[Result]:
        """Make the results from what the workers gave. By default they are the same.

        Args:
            model: The model to label with.
            results: All that `predict_parcel` yielded, in the order of the chunks.
            **options: The options of `predict`.
        """
        return results

    def piece_sizes(self, options: dict[str, Any]) -> PieceSizes | None:
        """Return sizes to let a cluster's workers parse the input. By default they get items.

        When results go to one output alone, `read` then stands in for `read_inputs`. A worker
        calls it on a whole file. If `source.in_pieces` is set, it is called on the client, and may
        yield a `hmmapps.io.pieces.Piece` in place of any run of items.

        Args:
            options: All the options that the verb was given.
        """
        return None

    def condense(self, results: Iterable[Result], write: Writer[Result]) -> Iterable[Result]:
        """Make a worker's results cheap to send and to write, if the app has `piece_sizes`.

        Args:
            results: The results of one task.
            write: The output's writer. It and `announce` must do the same with what is returned.
        """
        return results

    # Optional hooks: models and model files.

    def default_model(self) -> Model:
        """Return the model to use when none is given. By default the user is asked for `-m`."""
        raise BadInputError(f"give a model with -m; `hmm {self.name} train` makes one")

    def pack(self, model: Model) -> dict[str, Any]:
        """Convert a model to the content of a model file. By default the model is one `HMM`.

        Args:
            model: The model to save.

        Returns:
            Nested dicts and lists of JSON values, numeric arrays and HMMs.
        """
        return {"hmm": model}

    def unpack(self, content: dict[str, Any]) -> Model:
        """Rebuild a model from the content of a model file: the inverse of `pack`.

        Args:
            content: The file's content. It is untrusted, so check it.

        Raises:
            ValueError: If the content is not a valid model.
        """
        if not isinstance(content["hmm"], hmmcore.HMM):
            raise ValueError("it holds no HMM")
        return cast(Model, content["hmm"])

    def import_families(self) -> None:
        """Import the app's own emission families, if any. It runs before a model file is read."""
        return None

    def has_own_format(self, path: PathLike) -> bool:
        """Return whether a file that is not `.hmmz` is a model that the app's own `load` reads.

        `hmm inspect` asks this of every app. By default the answer is no.

        Args:
            path: The file to recognise.
        """
        return False

    # Optional hooks: output.

    def announce(self, results: Iterator[Result]) -> Iterator[Result]:
        """Yield the results unchanged, and `say` their totals. By default nothing is said.

        Unlike `predict_many`, it sees all the results, even those of a cluster.

        Args:
            results: The results of `label` or `stream`, on their way to the writers.
        """
        return results

    def join(self, results: list[Result]) -> list[Result]:
        """Return what `label` returns in Python: by default, the results as they are.

        Override it if `read` cuts an input into items only to save memory.

        Args:
            results: The result of each item.
        """
        return results

    def side_outputs(self) -> Iterable[tuple[PathLike, Writer[Result]]]:
        """Return the extra files that this hook's options ask `label` for. By default, none.

        Returns:
            A path and a writer for each file. The writer is called once for each result.
        """
        return []

    def describe(self, result: Result) -> str:
        """Summarise a result in words. By default there is no summary.

        If an app has this hook, `hmm APP label` prints the summaries, and writes the results
        themselves only when given `-o` or `--format`.

        Args:
            result: A result from `predict`.
        """
        raise NotImplementedError

    def describe_many(self, results: list[Result]) -> str:
        """Summarise all the results of one `label`. By default it calls `describe` on each.

        Args:
            results: What `label` returns.
        """
        return "\n\n".join(map(self.describe, results))

    def describe_model(self, model: Model) -> str:
        """Summarise a model in words, for `hmm APP train` and `hmm inspect` to print.

        Args:
            model: A model of this app.
        """
        raise NotImplementedError

    def summarise_model(self, model: Model) -> Metrics:
        """Return the facts that `hmm inspect` lists. By default it lists the file's content.

        Args:
            model: A model of this app.
        """
        raise NotImplementedError

    def summarise(self, results: list[Result]) -> Metrics:
        """Return the summary as figures, for `label --json`. By default the option is refused.

        Args:
            results: What `label` returns.
        """
        raise NotImplementedError

    def keep_for_plot(self, kept: list[Result], result: Result) -> list[Result]:
        """Return the results to hold for `draw`: by default, the first `results_drawn`.

        It is called with each result in turn, and may take the options of `draw`.

        Args:
            kept: What the previous call returned, or at first an empty list.
            result: The next result.
        """
        return [*kept, result][: self.results_drawn]

    def draw(self, figure: Figure, results: list[Result]) -> None:
        """Plot results for `label --plot`. By default the option is refused.

        Args:
            figure: An empty matplotlib figure.
            results: What `keep_for_plot` held. There is at least one.
        """
        raise BadInputError(f"{self.name} has no plot")

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        """Plot scores for `evaluate --plot`. By default the option is hidden and refused.

        Args:
            figure: An empty matplotlib figure.
            metrics: The scores from `score`.
        """
        raise NotImplementedError

    # Optional hooks: `hmm demo` and `hmm report`.

    def demo(self, folder: Path) -> str | None:
        """Label a shipped sample for `hmm demo`. By default there is no demo.

        Args:
            folder: Where to write the output and a plot, named after the app: `cpg.bed`, `cpg.png`.

        Returns:
            A few sentences on what was found, or None if there is no demo.
        """
        return None

    def report(self) -> Any:
        """Return the `hmmapps.reports.Report` that `hmm report` builds for this app.

        By default it is the report registered under the app's name in the entry-point group
        `hmmsuite.reports`. A `SequenceAdapter` can return a `hmmapps.reports.LabellingReport`.

        Raises:
            NotImplementedError: If the app has no report.
        """
        for entry in metadata.entry_points(group=REPORT_GROUP, name=self.name):
            return entry.load()
        raise NotImplementedError(f"the app {self.name} has no report")
