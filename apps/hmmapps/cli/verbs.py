"""An adapter's three verbs as commands."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin

from cyclopts import App, Parameter

from hmmapps.adapter.options import Help, get_help, get_options
from hmmapps.adapter.per_input import is_pattern
from hmmapps.adapter.verbs import Adapter
from hmmapps.console.messages import say
from hmmapps.console.printing import format_metrics, metrics_to_json
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import is_standard_output, print_result

SCHEDULER_HELP = {
    "label": "Distribute the work over the Dask cluster at this address.",
    "train": "Train on the Dask cluster at this address, if the method can be distributed.",
}


def make_app_command(
    adapter: Adapter[Any, Any, Any], start_engine: Callable[[], None], lists_formats: bool
) -> App:
    """Build `hmm APP`. Each verb calls `start_engine` first, so `--help` never loads the engine.

    With `lists_formats`, the help names the output formats, which imports the app's writers.
    """
    formats = [key.removeprefix(".") for key in adapter.writers() if key] if lists_formats else []
    format_help = f"The output format, overriding the extension: {', '.join(formats)}."
    format_type: Any = Annotated[str | None, Parameter(help=format_help)]
    inputs_type: Any = Annotated[str, Parameter(name="INPUT"), adapter.input_help]
    labels_type: Any = Annotated[str | None, adapter.labels_help or {}]
    model_type: Any = Annotated[str | None, Parameter(alias="-m"), adapter.model_help]
    scheduler_type: Any = Annotated[
        str | None,
        SCHEDULER_HELP if adapter.distributes_training else {"label": SCHEDULER_HELP["label"]},
    ]
    plot_type: Any = Annotated[
        str | None,
        Parameter(help="Plot to a .png, .svg or .pdf file.", show=adapter.implements("draw")),
    ]
    scores_plot_type: Any = Annotated[
        str | None,
        Parameter(
            help="Plot the scores to a .png, .svg or .pdf file.",
            show=adapter.implements("draw_scores"),
        ),
    ]
    json_type: Any = Annotated[
        bool,
        Parameter(
            negative="", help="Print the summary as JSON.", show=adapter.implements("summarise")
        ),
    ]

    def label(
        *inputs: inputs_type,
        model: model_type = None,
        output: Annotated[
            str | None,
            Parameter(alias="-o", help="The output file; its extension picks the format."),
        ] = None,
        format: format_type = None,
        plot: plot_type = None,
        json: json_type = False,
        scheduler: scheduler_type = None,
        **options: Any,
    ) -> None:
        """Label the input."""
        start_engine()
        if output is None and (format is not None or not adapter.implements("describe")):
            output = "-"
        if json and not adapter.implements("summarise"):
            raise BadInputError(f"{adapter.name} has no summary of its labels; leave out --json")
        if json and output is not None and (is_standard_output(output) or is_pattern(output)):
            raise BadInputError(
                "--json takes standard output; write the labels to one file with -o"
            )
        options |= {"model": model, "output": output, "format": format, "plot": plot}
        options["client"] = scheduler
        if json:
            print_result(metrics_to_json(adapter.summarise(adapter.label(*inputs, **options))))
            return
        if not adapter.implements("describe") or is_pattern(output):
            adapter.stream(*inputs, **options)
            return
        summary = adapter.describe_many(adapter.label(*inputs, **options))
        _print_summary(summary, output)

    def train(
        *inputs: inputs_type,
        output: Annotated[str, Parameter(alias="-o", help="The model file to write (.hmmz).")],
        labels: labels_type = None,
        scheduler: scheduler_type = None,
        **options: Any,
    ) -> None:
        """Learn a model from the input."""
        start_engine()
        model = adapter.train(*inputs, labels=labels, output=output, client=scheduler, **options)
        if adapter.implements("describe_model"):
            _print_summary(adapter.describe_model(model), output)
        say(f"wrote {output}")

    def evaluate(
        *inputs: inputs_type,
        model: model_type = None,
        labels: labels_type = None,
        plot: scores_plot_type = None,
        json: Annotated[bool, Parameter(negative="", help="Print the scores as JSON.")] = False,
        **options: Any,
    ) -> None:
        """Score a model against the true labels."""
        start_engine()
        metrics = adapter.evaluate(*inputs, labels=labels, model=model, plot=plot, **options)
        print_result(metrics_to_json(metrics) if json else format_metrics(metrics))

    no_empty_flags = Parameter(negative_iterable=())  # or --column would bring --empty-column
    command = App(name=adapter.name, help=adapter.summary, default_parameter=no_empty_flags)
    verbs: list[Callable[..., None]] = [label, train, evaluate]
    for order, verb in enumerate(verbs):
        _declare_options(verb, get_options(adapter.hooks(verb.__name__)))
        command.command(verb, sort_key=order)
    return command


def _print_summary(summary: str, output: str | None) -> None:
    """Print it to standard output, unless the verb's own output goes there."""
    if output is not None and is_standard_output(output):
        for line in filter(None, summary.split("\n")):
            say(line)
    else:
        print_result(summary)


def _declare_options(verb: Callable[..., None], options: dict[str, inspect.Parameter]) -> None:
    """Replace `**options` in the signature that cyclopts reads with the adapter's own."""
    *shared, _ = inspect.signature(verb).parameters.values()
    declared = [
        option.replace(annotation=_convert_help(option.annotation, verb.__name__))
        for option in [*shared, *options.values()]
    ]
    verb.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    verb.__annotations__ = {option.name: option.annotation for option in declared}


def _convert_help(annotation: Any, verb: str) -> Any:
    """Turn an adapter's `Annotated[int, "Help."]` into the annotation that cyclopts reads."""
    if get_origin(annotation) is not Annotated:
        return annotation

    def convert(texts: Help) -> Parameter:
        text = get_help(texts, verb)
        return Parameter(show=False) if text is None else Parameter(help=text)

    kind, *notes = get_args(annotation)
    return Annotated[kind, *(convert(n) if isinstance(n, str | Mapping) else n for n in notes)]
