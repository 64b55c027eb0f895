"""`Adapter`: the verbs that users call, built on the hooks in `contract.py`."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from hmmapps.adapter import per_input
from hmmapps.adapter.contract import AdapterHooks, Item, Model, Result
from hmmapps.adapter.label_call import LabelCall
from hmmapps.adapter.options import Hook, bind_options, check_options, get_help, get_hooks
from hmmapps.console.messages import warn
from hmmapps.console.progress import show_progress
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import read_model, write_model
from hmmapps.io.outputs import check_destinations
from hmmapps.io.plots import check_plot_name, save_plot
from hmmapps.io.sources import PathLike, Source, find_input_files, is_name
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import Metrics

with lazy_imports():
    import hmmcore

if TYPE_CHECKING:
    from distributed import Client


class Adapter(AdapterHooks[Item, Model, Result]):
    """The base class of an app, which connects a domain's files and objects to the engine.

    Set `name` and `summary`, implement the hooks `read`, `fit`, `predict`, `score` and `writers`,
    and register an instance in the entry-point group `hmmsuite.adapters`. The app then has the
    verbs `train`, `label` and `evaluate`, in Python and as commands.
    `hmmapps/adapter/contract.py` documents every hook.
    """

    @show_progress("training")
    def train(
        self,
        *inputs: Any,
        labels: Any = None,
        output: PathLike | None = None,
        client: Client | str | None = None,
        **options: Any,
    ) -> Model:
        """Learn a model from the inputs.

        Args:
            *inputs: Paths, data set names, `-` for standard input, or the app's in-memory objects.
            labels: The true labels, as a name or an object, for an app that takes them separately.
            output: A model file to write.
            client: A `distributed.Client`, or the address of a Dask scheduler, to train on.
            **options: The app's options.

        Returns:
            The model.
        """
        check_options(self.hooks("train"), options)
        check_destinations([output], find_input_files(*inputs, labels, *options.values()))
        items, labels = self.read_inputs(inputs, options), self._resolve_labels(labels, "train")
        with hmmcore.on_cluster(client) as cluster:
            model = bind_options(self.fit, options)(items, labels)
        if client is not None and cluster is not None and not cluster.tasks_done:
            warn(
                f"this training of {self.name} cannot be distributed; it ran on this machine alone"
            )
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
        client: Client | str | None = None,
        **options: Any,
    ) -> list[Result]:
        """Label the inputs, and return the results.

        Args:
            *inputs: Paths, data set names, `-` for standard input, or the app's in-memory objects.
            model: A model, the path of a model file, or None for the app's default.
            output: A file to write the results to. Its extension picks the format.
            plot: A .png, .svg or .pdf file to plot the first results to.
            format: The output format, as an extension such as `bed`. It overrides that of `output`.
            client: A `distributed.Client`, or the address of a Dask scheduler, to label on.
            **options: The app's options.

        Returns:
            A result for each item, in order, unless the app's `join` merges them.
        """
        if per_input.is_pattern(output):
            raise BadInputError(f"{output}: for an output of each input, call `stream`")
        call = LabelCall(self, self._resolve_model, plot, format, client, options)
        return call.run(inputs, model, output, keep=True)

    def stream(
        self,
        *inputs: Any,
        model: Model | PathLike | None = None,
        output: PathLike = "-",
        plot: PathLike | None = None,
        format: str | None = None,
        client: Client | str | None = None,
        **options: Any,
    ) -> None:
        """Label the inputs like `label`, but write each result as it comes and keep none.

        Args:
            *inputs: Paths, data set names, `-` for standard input, or the app's in-memory objects.
            model: A model, the path of a model file, or None for the app's default.
            output: A file, or `-` for standard output. With `{name}` in it, each input gets an
                output of its own.
            plot: A .png, .svg or .pdf file to plot the first results to.
            format: The output format, as an extension such as `bed`. It overrides that of `output`.
            client: A `distributed.Client`, or the address of a Dask scheduler, to label on.
            **options: The app's options.
        """
        call = LabelCall(self, self._resolve_model, plot, format, client, options)
        if per_input.is_pattern(output):
            stream_on_worker = partial(self.stream, format=format, **options)
            call.run_per_input(inputs, model, os.fspath(output), stream_on_worker)
        else:
            call.run(inputs, model, output, keep=False)

    @show_progress("scoring")
    def evaluate(
        self,
        *inputs: Any,
        labels: Any = None,
        model: Model | PathLike | None = None,
        plot: PathLike | None = None,
        **options: Any,
    ) -> Metrics:
        """Score a model on the inputs.

        Args:
            *inputs: Paths, data set names, `-` for standard input, or the app's in-memory objects.
            labels: The true labels, as a name or an object, for an app that takes them separately.
            model: A model, the path of a model file, or None for the app's default.
            plot: A .png, .svg or .pdf file to plot the scores to.
            **options: The app's options.

        Returns:
            The scores by name.
        """
        check_options(self.hooks("evaluate"), options)
        if plot is not None:
            if not self.implements("draw_scores"):
                raise BadInputError(f"{self.name} has no plot of its scores; leave out --plot")
            check_plot_name(plot)
            check_destinations([plot], find_input_files(*inputs, labels, model, *options.values()))
        items, labels = self.read_inputs(inputs, options), self._resolve_labels(labels, "evaluate")
        score = bind_options(self.score, options)
        metrics = score(self._resolve_model(model, options), items, labels)
        if plot is not None:
            save_plot(plot, lambda figure: self.draw_scores(figure, metrics))
        return metrics

    def save(self, model: Model, path: PathLike) -> None:
        """Write a model file atomically.

        Args:
            model: A model of this app.
            path: The `.hmmz` file to write.
        """
        write_model(path, self.name, self.pack(model))

    def load(self, path: PathLike) -> Model:
        """Read a model file.

        Args:
            path: A file that this app's `train` or `save` wrote.

        Returns:
            The model.
        """
        self.import_families()
        return read_model(path, self.name, self.unpack)

    def open_model(self, path: PathLike) -> Model:
        """Return the model that `label` and `evaluate` use when given a file. By default, `load`'s.

        Override it to read a model that is too large to hold as it is used.

        Args:
            path: A file that this app's `train` or `save` wrote.
        """
        return self.load(path)

    def hooks(self, verb: str) -> list[Hook]:
        """Return the hooks whose options a verb takes.

        Args:
            verb: `train`, `label` or `evaluate`.
        """
        return get_hooks(self, verb)

    def implements(self, hook: str) -> bool:
        """Return whether the app overrides a hook's default.

        Args:
            hook: The name of a hook, such as `draw`.
        """
        return getattr(type(self), hook) is not getattr(AdapterHooks, hook)

    def _resolve_labels(self, labels: Any, verb: str) -> Any:
        if labels is not None and get_help(self.labels_help, verb) is None:
            raise BadInputError(
                f"{self.name} takes no separate labels to {verb}; leave out --labels"
            )
        return Source(labels) if is_name(labels) else labels

    def _resolve_model(self, model: Model | PathLike | None, options: dict[str, Any]) -> Model:
        if model is None:
            return bind_options(self.default_model, options)()
        return self.open_model(model) if is_name(model) else cast(Model, model)
