"""The adapter contract. A domain fills in the hooks and gets the verbs, in Python and the shell.

    INPUT --read--> items --predict--> results --writers--> OUT
                      |--fit--> model          `--draw--> plot
                      `--score--> metrics --draw_scores--> plot

An *item* is as much as is labelled at once: a sentence, a DNA record, a price series.
Items and results pass through one at a time, so memory does not grow with their number.

A keyword-only parameter of `read`, `convert`, `default_model`, `fit`, `predict`, `score`, `draw` or
`side_outputs` is an option of every verb that calls that hook. Hooks that name the same option
share its value.

    def predict(self, model, item, *, min_length: Annotated[int, "Shortest island."] = 200): ...

`hmm --help` imports every adapter, so import numpy, hmmcore and the like inside the hooks.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from hmmapps.adapter import per_input as each_file
from hmmapps.adapter.distributed import parcels_by_size
from hmmapps.adapter.label_call import LabelCall
from hmmapps.adapter.options import Hook, check_options, with_options
from hmmapps.console.messages import warn
from hmmapps.console.progress import working
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import read_model, write_model
from hmmapps.io.outputs import Writer, check_destinations
from hmmapps.io.pictures import check_picture_name, save_picture
from hmmapps.io.sources import PathLike, Source, files_among, is_name
from hmmapps.metrics import Metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.reports import Report

Item = TypeVar("Item")
Model = TypeVar("Model")
Result = TypeVar("Result")

HOOKS_OF_VERBS = {
    "label": ("read", "convert", "default_model", "predict", "side_outputs", "draw"),
    "train": ("read", "convert", "fit"),
    "evaluate": ("read", "convert", "default_model", "score"),
}


class Adapter(ABC, Generic[Item, Model, Result]):
    """Joins a domain to the engine.

    Subclass this, and register an instance in the entry-point group `hmmsuite.adapters`.
    """

    name: ClassVar[str]
    """The entry point's name. It also marks the app's model files."""
    summary: ClassVar[str]
    """One line for `hmm --help`."""
    input_help: ClassVar[str] = "Files, - for standard input, or names from `hmm data list`."
    labels_help: ClassVar[str | None] = None
    """What `--labels FILE` holds. None refuses the option."""
    results_drawn: ClassVar[int] = 1
    """How many results, from the first on, are kept for `draw`."""

    # Hooks that every adapter fills in.

    @abstractmethod
    def read(self, source: Source) -> Iterable[Item]:
        """Yield the items of one input. For a fault, `raise source.error(cause, line)`."""

    @abstractmethod
    def fit(self, items: Iterable[Item], labels: Any) -> Model:
        """Learn a model. `labels` is None, a `Source`, or the object given in Python."""

    @abstractmethod
    def predict(self, model: Model, item: Item) -> Result:
        """Label one item."""

    @abstractmethod
    def score(self, model: Model, items: Iterable[Item], labels: Any) -> Metrics:
        """Measure a model against the truth. `labels` is as for `fit`."""

    @abstractmethod
    def writers(self) -> Mapping[str, Writer[Result]]:
        """Writers by file ending, such as `.bed`. The first serves standard output."""

    # Hooks that an adapter may fill in.

    def convert(self, data: Any) -> Iterable[Item]:
        """Yield the items of an in-memory input. By default it is one item."""
        return [data]

    def predict_many(self, model: Model, items: Iterable[Item], **options: Any) -> Iterable[Result]:
        """Label items in order, given `predict`'s options. Override it to batch small items."""
        return map(partial(self.predict, model, **options), items)

    def parcels(self, model: Model, items: Iterable[Item], **options: Any) -> Iterable[list[Item]]:
        """Runs of items, each for one call of `predict_many` on a worker of a cluster.

        This sees all the items. Override it if an item's result depends on others.
        """
        return parcels_by_size(items)

    def side_outputs(self) -> Iterable[tuple[PathLike, Writer[Result]]]:
        """Further files that options ask `label` for. A writer is called once for each result."""
        return []

    def default_model(self) -> Model:
        """The model to use when none is given."""
        raise BadInputError(f"give a model with -m; `hmm {self.name} train` makes one")

    def pack(self, model: Model) -> dict[str, Any]:
        """The model as JSON values, numeric arrays and HMMs. By default it is one HMM."""
        return {"hmm": model}

    def unpack(self, content: dict[str, Any]) -> Model:
        """Undo `pack`. The file may be anyone's: raise ValueError if the parts do not fit."""
        from hmmcore import HMM

        if not isinstance(content["hmm"], HMM):
            raise ValueError("it holds no HMM")
        return cast(Model, content["hmm"])

    def import_families(self) -> None:
        """Import any emission families of the app's own. This precedes reading a model file."""
        return None

    def has_own_format(self, path: PathLike) -> bool:
        """Whether a file is a model that the app's own `load` reads, although it is no `.hmmz`."""
        return False

    def describe(self, result: Result) -> str:
        """A result in words. `label` then prints this, and writes results only when asked to."""
        raise NotImplementedError

    def draw(self, figure: "Figure", results: list[Result]) -> None:
        """Draw the first `results_drawn` results, at least one, on an empty figure."""
        raise BadInputError(f"{self.name} has no plot")

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        """Draw what `score` returned on an empty figure. This gives `evaluate` its --plot."""
        raise NotImplementedError

    def demo(self, folder: Path) -> str | None:
        """Label a shipped sample, write the output and a picture, and say what was found.

        Name the files after the app, as in `folder / "cpg.bed"`. None means there is no demo.
        """
        return None

    def report(self) -> "Report":
        """The paper that `hmm report` builds. `hmmapps.reports.LabellingReport` is a ready one."""
        raise NotImplementedError

    # The verbs. An input is a path, a catalogue name, `-`, or an object that `convert` takes.
    # A client is a `distributed.Client`, or the address of a Dask scheduler.

    @working("training")
    def train(
        self,
        *inputs: Any,
        labels: Any = None,
        output: PathLike | None = None,
        client: Any = None,
        **options: Any,
    ) -> Model:
        """Learn a model from the inputs, and save it if `output` is given."""
        from hmmcore import on_cluster

        check_options(self.hooks("train"), options)
        check_destinations([output], files_among(*inputs, labels, *options.values()))
        items, labels = self._items(inputs, options), self._labels(labels)
        with on_cluster(client) as cluster:
            model = with_options(self.fit, options)(items, labels)
        if client is not None and cluster is not None and not cluster.tasks_done:
            warn(f"this training of {self.name} cannot be spread; it ran on this machine alone")
        if output is not None:
            self.save(model, output)
        return model

    def label(
        self,
        *inputs: Any,
        model: Model | PathLike | None = None,
        output: PathLike | None = None,
        plot: PathLike | None = None,
        format: str | None = None,
        client: Any = None,
        **options: Any,
    ) -> list[Result]:
        """Return a result for each item, and write `output` and `plot` if they are given."""
        if each_file.is_for_each(output):
            raise BadInputError(f"{output}: for an output of each input, call `stream`")
        return LabelCall(self, plot, format, client, options).run(inputs, model, output, keep=None)

    def stream(
        self,
        *inputs: Any,
        model: Model | PathLike | None = None,
        output: PathLike = "-",
        plot: PathLike | None = None,
        format: str | None = None,
        client: Any = None,
        **options: Any,
    ) -> None:
        """Like `label`, but write each result as it comes and keep none.

        With `{name}` in `output`, each input has an output of its own.
        """
        call = LabelCall(self, plot, format, client, options)
        if each_file.is_for_each(output):
            call.run_each(inputs, model, os.fspath(output))
        else:
            call.run(inputs, model, output, keep=0 if plot is None else self.results_drawn)

    @working("scoring")
    def evaluate(
        self,
        *inputs: Any,
        labels: Any = None,
        model: Model | PathLike | None = None,
        plot: PathLike | None = None,
        **options: Any,
    ) -> Metrics:
        """Score a model on the inputs, and draw the scores if `plot` is given."""
        check_options(self.hooks("evaluate"), options)
        if plot is not None:
            if not self.draws_scores:
                raise BadInputError(f"{self.name} has no plot of its scores; leave out --plot")
            check_picture_name(plot)
            check_destinations([plot], files_among(*inputs, labels, model, *options.values()))
        items, labels = self._items(inputs, options), self._labels(labels)
        metrics = with_options(self.score, options)(self._model(model, options), items, labels)
        if plot is not None:
            save_picture(plot, lambda figure: self.draw_scores(figure, metrics))
        return metrics

    def save(self, model: Model, path: PathLike) -> None:
        """Write a model file, whole or not at all."""
        write_model(path, self.name, self.pack(model))

    def load(self, path: PathLike) -> Model:
        """Read a model file of this app."""
        self.import_families()
        return read_model(path, self.name, self.unpack)

    @property
    def draws_scores(self) -> bool:
        return type(self).draw_scores is not Adapter.draw_scores

    @property
    def describes_results(self) -> bool:
        return type(self).describe is not Adapter.describe

    def hooks(self, verb: str) -> list[Hook]:
        """The hooks that a verb calls, and whose options it therefore takes."""
        return [getattr(self, name) for name in HOOKS_OF_VERBS[verb]]

    # What the verbs' arguments stand for.

    def _items(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Item]:
        if not inputs:
            raise BadInputError("no input was given; use - for standard input")
        read, convert = with_options(self.read, options), with_options(self.convert, options)
        return chain.from_iterable(
            read(Source(given)) if is_name(given) else convert(given) for given in inputs
        )

    def _labels(self, labels: Any) -> Any:
        if labels is not None and self.labels_help is None:
            raise BadInputError(f"{self.name} takes no separate labels; leave out --labels")
        return Source(labels) if is_name(labels) else labels

    def _model(self, model: Model | PathLike | None, options: dict[str, Any]) -> Model:
        if model is None:
            return with_options(self.default_model, options)()
        return self.load(model) if is_name(model) else cast(Model, model)
