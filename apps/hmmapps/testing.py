"""A test kit for adapters: `check_adapter(adapter, "sample.txt")`."""

import gzip
import io
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import hmmcore
import hmmdata
from hmmapps.adapter.options import VERB_HOOKS, bind_options, get_help, get_options, select_options
from hmmapps.adapter.verbs import Adapter
from hmmapps.cli.verbs import make_app_command
from hmmapps.console.printing import format_metrics, metrics_to_json
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import write_model
from hmmapps.io.sources import PathLike, Source, strip_compression
from hmmapps.lazy import lazy_imports
from hmmcore.testing.checks import require, run_checks

with lazy_imports():
    from matplotlib import image

__all__ = ["check_adapter"]

INPUT_ERRORS = BadInputError, hmmcore.InputError, hmmdata.DataError, OSError
SHARED_OPTIONS = {"model", "output", "format", "plot", "labels", "json", "threads", "quiet", "help"}
SHARED_OPTIONS |= {"scheduler", "client"}


def check_adapter(
    adapter: Adapter[Any, Any, Any], sample: PathLike, *, labels: Any = None, **options: Any
) -> list[str]:
    """Check that an adapter keeps the contract, by training, labelling and evaluating.

    Args:
        adapter: The adapter to check.
        sample: A small input for all three verbs: a file, a folder or a data set name.
        labels: The true labels, for an adapter that takes them separately.
        **options: The adapter's options. Each verb gets those that it takes.

    Returns:
        The names of the checks that passed.

    Raises:
        AssertionError: If any check fails. The message names each one.
    """
    with tempfile.TemporaryDirectory() as folder:
        case = _Case(adapter, sample, labels, options, Path(folder))

        def run(check: Callable[[_Case], None]) -> None:
            with redirect_stdout(io.StringIO()) as printed:
                check(case)
            require(not printed.getvalue(), "a hook printed among the results; use `say`")

        return run_checks(_list_checks(case), run)


@dataclass
class _Case:
    """The adapter under test, with its sample and a temporary folder."""

    adapter: Adapter[Any, Any, Any]
    sample: PathLike
    labels: Any
    options: dict[str, Any]
    folder: Path

    @cached_property
    def model(self) -> Any:
        return self.train()

    def train(self) -> Any:
        takes_labels = get_help(self.adapter.labels_help, "train") is not None
        return self.run("train", self.sample, labels=self.labels if takes_labels else None)

    @cached_property
    def output(self) -> bytes:
        return self.label(self.model)

    def run(self, verb: str, source: PathLike, **arguments: Any) -> Any:
        arguments |= select_options(self.adapter.hooks(verb), self.options)
        return getattr(self.adapter, verb)(source, **arguments)

    def label(self, model: Any, source: PathLike | None = None, extension: str = "") -> bytes:
        output = self.folder / f"output{extension}"
        self.run("label", source or self.sample, model=model, output=output)
        return output.read_bytes()

    @property
    def scratch_file(self) -> Path:
        """A temporary path with the name that the sample has when it is unpacked."""
        source = Source(self.sample)
        name = strip_compression(source.path)
        return self.folder / (
            name if name.suffix.lower() == source.ending else f"{name}{source.ending}"
        )


def _list_checks(case: _Case) -> Iterator[Callable[[_Case], None]]:
    """Yield the checks that apply. Each is reported under its function's name."""
    yield from (_it_makes_a_command, _it_writes_every_format, _labelling_repeats)
    yield from (_training_repeats, _threads_change_nothing, _batches_change_nothing)
    yield from (_model_files_keep_the_model, _foreign_models_are_refused, _scores_can_be_printed)
    yield _bad_input_is_refused
    if Source(case.sample).path.is_file():
        yield _it_reads_compressed_input
    if case.adapter.implements("draw"):
        yield _it_draws


def _it_makes_a_command(case: _Case) -> None:
    adapter, known = case.adapter, set[str]()
    require(adapter.name.split() == [adapter.name], "`name` must be one word")
    require(len(adapter.summary.splitlines()) == 1, "`summary` must be one line")
    for verb in VERB_HOOKS:
        for name, option in get_options(adapter.hooks(verb)).items():
            is_free = name not in SHARED_OPTIONS or (verb, name) == ("train", "plot")
            require(is_free, f"--{name} is the command's own option")
            require(option.annotation is not option.empty, f"the option {name} needs a type")
            known.add(name)
    require(known >= set(case.options), f"no hook takes {sorted(set(case.options) - known)}")
    make_app_command(adapter, start_engine=lambda: None, lists_formats=True)


def _it_writes_every_format(case: _Case) -> None:
    require(case.output, "the first writer wrote nothing for the sample")
    for extension in filter(None, case.adapter.writers()):
        is_plain = extension == Path(f"name{extension}").suffix.lower()
        require(is_plain, f"{extension!r} is not a file extension like '.csv'")
        case.label(case.model, extension=extension)


def _labelling_repeats(case: _Case) -> None:
    require(case.output == case.label(case.model), "a second run gave other output")


def _training_repeats(case: _Case) -> None:
    again = case.train()
    require(case.output == case.label(again), "a second model gave other output; seed `fit`")


def _threads_change_nothing(case: _Case) -> None:
    before, outputs = hmmcore.get_threads(), set()
    try:
        for count in 1, 3:
            hmmcore.set_threads(count)
            outputs.add(case.label(case.model))
    finally:
        hmmcore.set_threads(before)
    require(len(outputs) == 1, "one thread and three gave different output")


def _batches_change_nothing(case: _Case) -> None:
    adapter, alone = case.adapter, io.StringIO()
    items = bind_options(adapter.read, case.options)(Source(case.sample))
    predict = bind_options(adapter.predict, case.options)
    writers = bind_options(adapter.writers, case.options)()
    next(iter(writers.values()))((predict(case.model, item) for item in items), alone)
    require(alone.getvalue().encode() == case.output, "`predict_many` and `predict` disagree")


def _model_files_keep_the_model(case: _Case) -> None:
    case.adapter.save(case.model, path := case.folder / "model.hmmz")
    require(case.output == case.label(path), "the loaded model gave other output")


def _foreign_models_are_refused(case: _Case) -> None:
    nonsense = dict.fromkeys(case.adapter.pack(case.model), "nonsense")
    write_model(path := case.folder / "foreign.hmmz", case.adapter.name, nonsense)
    with _allow_input_errors("a model file whose parts are all text"):
        case.adapter.load(path)
        raise AssertionError("`unpack` took a file whose parts are all text; check what it gets")


def _scores_can_be_printed(case: _Case) -> None:
    metrics = case.run("evaluate", case.sample, labels=case.labels, model=case.model)
    require(isinstance(metrics, Mapping) and metrics, "`score` must return a dict of scores")
    require(format_metrics(metrics) and json.loads(metrics_to_json(metrics)), "they are empty")


def _bad_input_is_refused(case: _Case) -> None:
    """Malformed input may be accepted, since any text is a sentence, but must not crash."""
    model, path = case.model, case.scratch_file
    with _allow_input_errors("a file that does not exist"):
        case.label(model, case.folder / "absent" / path.name)
        raise AssertionError("a file that does not exist was labelled")
    odd = {"an empty file": b"", "stray text": b"?! ;\n-\n", "binary data": bytes(range(256))}
    for what, content in odd.items():
        path.write_bytes(content)
        with _allow_input_errors(what):
            case.label(model, path)


def _it_reads_compressed_input(case: _Case) -> None:
    with Source(case.sample).open_binary() as file:
        case.scratch_file.write_bytes(content := file.read())
    expected = case.label(case.model, case.scratch_file)
    case.scratch_file.write_bytes(gzip.compress(content))  # under the name that the output may hold
    require(case.label(case.model, case.scratch_file) == expected, "read with `source.open()`")


def _it_draws(case: _Case) -> None:
    plot = case.folder / "plot.png"
    case.run("label", case.sample, model=case.model, plot=plot)
    require(image.imread(plot).std() > 0, "`draw` left the figure empty")
    if case.adapter.implements("draw_scores"):
        case.run("evaluate", case.sample, labels=case.labels, model=case.model, plot=plot)
        require(image.imread(plot).std() > 0, "`draw_scores` left the figure empty")


@contextmanager
def _allow_input_errors(what: str) -> Iterator[None]:
    try:
        yield
    except INPUT_ERRORS:
        pass
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{what} gave {error!r}; raise `source.error(cause)`") from error
