"""Runs `label` and `stream`: results flow from the inputs to the outputs and the plot."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

from hmmapps.adapter import per_input, raw_input
from hmmapps.adapter.contract import AdapterHooks
from hmmapps.adapter.distributed import predict_on_cluster
from hmmapps.adapter.options import Hook, bind_options, check_options, get_hooks, select_options
from hmmapps.console.progress import show_progress
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer, check_destinations, choose_writer, open_output
from hmmapps.io.plots import check_plot_name, save_plot
from hmmapps.io.sources import PathLike, Source, find_input_files, is_name
from hmmapps.lazy import lazy_imports

with lazy_imports():
    import hmmcore


class LabelCall:
    """One call of `label` or `stream`. `resolve_model` turns its `model` argument into a model."""

    def __init__(
        self,
        adapter: AdapterHooks[Any, Any, Any],
        resolve_model: Callable[[Any, dict[str, Any]], Any],
        plot: PathLike | None,
        format: str | None,
        client: Any,
        options: dict[str, Any],
    ) -> None:
        check_options(get_hooks(adapter, "label"), options)
        self.adapter, self.resolve_model, self.options = adapter, resolve_model, options
        self.plot, self.format, self.client = plot, format, client
        self.writers = bind_options(adapter.writers, options)()
        self.side_outputs = list(bind_options(adapter.side_outputs, options)())

    @show_progress("labelling")
    def run(
        self, inputs: tuple[Any, ...], model: Any, output: PathLike | None, keep: bool
    ) -> list[Any]:
        """Label, write and plot. Return the results if `keep` is set."""
        self._check_outputs(output, [*inputs, model])
        write = choose_writer(self.writers, output or "-", self.format)
        items = self.adapter.read_inputs(inputs, self.options)
        model = self.resolve_model(model, self.options)
        with ExitStack() as files:  # one stack, so that a failure leaves none of the files
            is_only_written = not (keep or self.plot or self.side_outputs)
            results = files.enter_context(
                self._open_predictions(model, inputs, items, write if is_only_written else None)
            )
            results, drawn = self.adapter.announce(results), list[Any]()
            if self.plot is not None:
                results = self._keep_for_plot(results, drawn)
            for path, write_side in self.side_outputs:
                results = _tee(results, write_side, files.enter_context(open_output(path)))
            kept = list(results) if keep else []
            if output is not None:
                results = _prefetch_first(chain(kept, results))
                write(results, files.enter_context(open_output(output)))
            if self.plot is not None:
                self._draw(self.plot, drawn)
        return self.adapter.join(kept)

    def run_per_input(
        self, inputs: tuple[Any, ...], model: Any, pattern: str, stream: Callable[..., None]
    ) -> None:
        """Label each input into an output of its own. On a cluster, the workers call `stream`."""
        if not inputs or self.plot is not None or self.side_outputs:
            raise BadInputError(
                f"{pattern}: this needs inputs, and takes no plot or further output"
            )
        outputs = per_input.expand_pattern(inputs, pattern)
        check_destinations(outputs, find_input_files(*inputs, model, *self.options.values()))
        choose_writer(self.writers, pattern, self.format)
        model, sources = self.resolve_model(model, self.options), list(map(Source, inputs))
        needs_more_files = any(map(os.path.exists, find_input_files(*self.options.values())))
        with hmmcore.on_cluster(self.client) as cluster:
            if cluster and not needs_more_files and all(map(per_input.can_be_sent, sources)):
                per_input.label_files_on_cluster(
                    cluster, partial(stream, model=model), sources, outputs
                )
                return
        for given, output in zip(inputs, outputs, strict=True):
            self.run((given,), model, output, keep=False)

    def _check_outputs(self, output: PathLike | None, read: list[Any]) -> None:
        output_options = select_options([self.adapter.side_outputs], self.options)
        others = [value for name, value in self.options.items() if name not in output_options]
        destinations = [output, self.plot, *(path for path, _ in self.side_outputs)]
        check_destinations(destinations, find_input_files(*read, *others))
        if self.plot is not None:
            check_plot_name(self.plot)
            return
        hooks = [hook for hook in get_hooks(self.adapter, "label") if hook != self.adapter.draw]
        used = select_options(hooks, self.options)
        for name, value in self.options.items():
            if value is not None and name not in used:
                raise BadInputError(f"--{name.replace('_', '-')} is for the plot; add --plot FILE")

    @contextmanager
    def _open_predictions(
        self, model: Any, inputs: tuple[Any, ...], items: Iterable[Any], write: Writer[Any] | None
    ) -> Iterator[Iterator[Any]]:
        """Give the results. With `write`, which alone will see them, they may be condensed."""
        options = select_options([self.adapter.predict], self.options)
        if self.client is None:
            yield iter(self.adapter.predict_many(model, items, **options))
            return
        with hmmcore.on_cluster(self.client) as cluster:
            assert cluster is not None
            predict: Hook = partial(self.adapter.predict_parcel, model, **options)
            make_chunks: Hook = partial(self.adapter.parcels, model, **options)
            sizes = self.adapter.piece_sizes(self.options)
            if write and sizes and all(map(is_name, inputs)):
                read = bind_options(self.adapter.read, self.options)
                tasks: Iterable[list[Any]] = raw_input.make_tasks(
                    inputs, read, make_chunks, sizes, cluster.n_threads
                )
                condense = partial(self.adapter.condense, write=write)
                predict = partial(raw_input.run_task, predict, condense)
            else:
                tasks = make_chunks(items)
            parts = predict_on_cluster(cluster, predict, tasks)
            yield iter(self.adapter.merge_parcels(model, parts, **options))

    def _keep_for_plot(self, results: Iterator[Any], drawn: list[Any]) -> Iterator[Any]:
        """Pass the results on, and keep in `drawn` those that the plot needs."""
        keep = bind_options(self.adapter.keep_for_plot, self.options)
        for result in results:
            drawn[:] = keep(drawn, result)
            yield result
            del result  # it may be large, so free it before the next is computed

    def _draw(self, plot: PathLike, results: list[Any]) -> None:
        if not results:
            raise BadInputError(f"{plot}: the input is empty, so there is nothing to draw")
        draw = bind_options(self.adapter.draw, self.options)
        save_plot(plot, lambda figure: draw(figure, results))


def _tee(results: Iterator[Any], write: Writer[Any], file: TextIO) -> Iterator[Any]:
    """Write each result to a side output as it passes through."""
    for result in results:
        write([result], file)
        yield result
        del result  # it may be large, so free it before the next is computed


def _prefetch_first(results: Iterator[Any]) -> Iterator[Any]:
    """Compute the first result now, so that input that is bad from the start prints no header."""
    return chain(iter(list(islice(results, 1))), results)
