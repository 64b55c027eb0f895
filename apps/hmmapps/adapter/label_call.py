"""A call of `label` or `stream`: results flow from the inputs to the outputs and the plot."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

from hmmapps.adapter import per_input as each_file
from hmmapps.adapter.distributed import predicted_on
from hmmapps.adapter.options import Hook, check_options, options_for, with_options
from hmmapps.console.progress import working
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer, check_destinations, choose_writer, open_output
from hmmapps.io.pictures import check_picture_name, save_picture
from hmmapps.io.sources import PathLike, Source, files_among

if TYPE_CHECKING:
    from hmmapps.adapter.contract import Adapter


class LabelCall:
    def __init__(
        self,
        adapter: "Adapter[Any, Any, Any]",
        plot: PathLike | None,
        format: str | None,
        client: Any,
        options: dict[str, Any],
    ) -> None:
        check_options(adapter.hooks("label"), options)
        self.adapter, self.options = adapter, options
        self.plot, self.format, self.client = plot, format, client
        self.side_outputs = list(with_options(adapter.side_outputs, options)())

    @working("labelling")
    def run(
        self, inputs: tuple[Any, ...], model: Any, output: PathLike | None, keep: int | None
    ) -> list[Any]:
        """Label, write and draw. Returns the first `keep` results, or all."""
        self._check_outputs(output, [*inputs, model])
        write = choose_writer(self.adapter.writers(), output or "-", self.format)
        items = self.adapter._items(inputs, self.options)
        model = self.adapter._model(model, self.options)
        with ExitStack() as files:  # around it all, so that any failure leaves none of them
            results = files.enter_context(self._predicting(model, items))
            for path, write_side in self.side_outputs:
                results = _written(results, write_side, files.enter_context(open_output(path)))
            kept = list(islice(results, keep))
            if output is not None:
                results = _started(chain(kept, results))
                write(results, files.enter_context(open_output(output)))
            if self.plot is not None:
                self._draw(self.plot, kept[: self.adapter.results_drawn])
        return kept

    def run_each(self, inputs: tuple[Any, ...], model: Any, pattern: str) -> None:
        """Label each input into an output of its own."""
        from hmmcore import on_cluster

        if not inputs or self.plot is not None or self.side_outputs:
            raise BadInputError(
                f"{pattern}: this needs inputs, and takes no plot or further output"
            )
        outputs = each_file.outputs_of(inputs, pattern)
        check_destinations(outputs, files_among(*inputs, model, *self.options.values()))
        choose_writer(self.adapter.writers(), pattern, self.format)
        model, sources = self.adapter._model(model, self.options), list(map(Source, inputs))
        needs_more_files = any(path.exists() for path in files_among(*self.options.values()))
        with on_cluster(self.client) as cluster:
            if cluster and not needs_more_files and all(map(each_file.can_be_sent, sources)):
                stream = partial(
                    self.adapter.stream, model=model, format=self.format, **self.options
                )
                each_file.label_on(cluster, stream, sources, outputs)
                return
        for given, output in zip(inputs, outputs, strict=True):
            self.run((given,), model, output, keep=0)

    def _check_outputs(self, output: PathLike | None, read: list[Any]) -> None:
        naming_outputs = options_for([self.adapter.side_outputs], self.options)
        others = [value for name, value in self.options.items() if name not in naming_outputs]
        destinations = [output, self.plot, *(path for path, _ in self.side_outputs)]
        check_destinations(destinations, files_among(*read, *others))
        if self.plot is not None:
            check_picture_name(self.plot)
            return
        hooks = [hook for hook in self.adapter.hooks("label") if hook != self.adapter.draw]
        used = options_for(hooks, self.options)
        for name, value in self.options.items():
            if value is not None and name not in used:
                raise BadInputError(f"--{name.replace('_', '-')} is for the plot; add --plot FILE")

    @contextmanager
    def _predicting(self, model: Any, items: Iterable[Any]) -> Iterator[Iterator[Any]]:
        options = options_for([self.adapter.predict], self.options)
        predict: Hook = partial(self.adapter.predict_many, model, **options)
        if self.client is None:
            yield iter(predict(items))
            return
        from hmmcore import on_cluster

        with on_cluster(self.client) as cluster:
            assert cluster is not None
            yield predicted_on(cluster, predict, self.adapter.parcels(model, items, **options))

    def _draw(self, plot: PathLike, results: list[Any]) -> None:
        if not results:
            raise BadInputError(f"{plot}: the input is empty, so there is nothing to draw")
        draw = with_options(self.adapter.draw, self.options)
        save_picture(plot, lambda figure: draw(figure, results))


def _written(results: Iterator[Any], write: Writer[Any], file: TextIO) -> Iterator[Any]:
    for result in results:
        write([result], file)
        yield result
        del result  # which may be large, before the next is made


def _started(results: Iterator[Any]) -> Iterator[Any]:
    """Compute the first result now, so that input that is bad from the start prints no header."""
    return chain(iter(list(islice(results, 1))), results)
