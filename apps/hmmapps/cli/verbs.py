"""An adapter's three verbs as commands."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

from cyclopts import App, Parameter

from hmmapps.adapter.contract import Adapter
from hmmapps.adapter.options import options_of
from hmmapps.adapter.per_input import is_for_each
from hmmapps.console.messages import say
from hmmapps.console.printing import format_metrics, metrics_to_json
from hmmapps.io.outputs import STANDARD_OUTPUT

ModelOption = Annotated[str | None, Parameter(alias="-m", help="A model file that `train` wrote.")]
SchedulerOption = Annotated[
    str | None, Parameter(help="Spread the work over the Dask cluster at this address.")
]


def adapter_command(adapter: Adapter[Any, Any, Any], start_engine: Callable[[], None]) -> App:
    inputs_type: Any = Annotated[str, Parameter(name="INPUT", help=adapter.input_help)]
    labels_type: Any = Annotated[
        str | None, Parameter(help=adapter.labels_help, show=adapter.labels_help is not None)
    ]
    scores_plot_type: Any = Annotated[
        str | None,
        Parameter(help="Draw the scores to a .png, .svg or .pdf file.", show=adapter.draws_scores),
    ]

    def label(
        *inputs: inputs_type,
        model: ModelOption = None,
        output: Annotated[
            str | None, Parameter(alias="-o", help="Where to write; the ending picks the format.")
        ] = None,
        format: Annotated[str | None, Parameter(help="The format, whatever the ending.")] = None,
        plot: Annotated[str | None, Parameter(help="Draw to a .png, .svg or .pdf file.")] = None,
        scheduler: SchedulerOption = None,
        **options: Any,
    ) -> None:
        """Label the input."""
        start_engine()
        if output is None and (format is not None or not adapter.describes_results):
            output = "-"
        options |= {"model": model, "output": output, "format": format, "plot": plot}
        options["client"] = scheduler
        if not adapter.describes_results or is_for_each(output):
            adapter.stream(*inputs, **options)
            return
        words = "\n\n".join(map(adapter.describe, adapter.label(*inputs, **options)))
        if output in STANDARD_OUTPUT:
            for line in filter(None, words.split("\n")):
                say(line)
        else:
            print(words)

    def train(
        *inputs: inputs_type,
        output: Annotated[str, Parameter(alias="-o", help="The model file to write (.hmmz).")],
        labels: labels_type = None,
        scheduler: SchedulerOption = None,
        **options: Any,
    ) -> None:
        """Learn a model from the input."""
        start_engine()
        adapter.train(*inputs, labels=labels, output=output, client=scheduler, **options)
        say(f"wrote {output}")

    def evaluate(
        *inputs: inputs_type,
        model: ModelOption = None,
        labels: labels_type = None,
        plot: scores_plot_type = None,
        json: Annotated[bool, Parameter(negative="", help="Print the scores as JSON.")] = False,
        **options: Any,
    ) -> None:
        """Score a model against the truth."""
        start_engine()
        metrics = adapter.evaluate(*inputs, labels=labels, model=model, plot=plot, **options)
        print(metrics_to_json(metrics) if json else format_metrics(metrics))

    no_empty_flags = Parameter(negative_iterable=())  # or --column would bring --empty-column
    command = App(name=adapter.name, help=adapter.summary, default_parameter=no_empty_flags)
    verbs: list[Callable[..., None]] = [label, train, evaluate]
    for order, verb in enumerate(verbs):
        _declare_options(verb, options_of(adapter.hooks(verb.__name__)))
        command.command(verb, sort_key=order)
    return command


def _declare_options(verb: Callable[..., None], options: dict[str, inspect.Parameter]) -> None:
    """Replace `**options` in the signature that cyclopts reads with the adapter's own."""
    *shared, _ = inspect.signature(verb).parameters.values()
    own = [option.replace(annotation=_with_help(option.annotation)) for option in options.values()]
    verb.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    verb.__annotations__ = {option.name: option.annotation for option in [*shared, *own]}


def _with_help(annotation: Any) -> Any:
    """Adapters write `Annotated[int, "Help."]`, and so need not know the parser."""
    if get_origin(annotation) is not Annotated:
        return annotation
    kind, *notes = get_args(annotation)
    return Annotated[kind, *(Parameter(help=n) if isinstance(n, str) else n for n in notes)]
