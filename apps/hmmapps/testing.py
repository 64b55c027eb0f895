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
from hmmapps.adapter.contract import HOOKS_OF_VERBS, Adapter
from hmmapps.adapter.options import options_for, options_of, with_options
from hmmapps.cli.verbs import adapter_command
from hmmapps.console.printing import format_metrics, metrics_to_json
from hmmapps.errors import BadInputError
from hmmapps.io.model_files import write_model
from hmmapps.io.sources import PathLike, Source
from hmmcore.testing.families import require, run_checks

__all__ = ["check_adapter"]

REFUSALS = BadInputError, hmmcore.InputError, hmmdata.DataError, OSError
SHARED_OPTIONS = {"model", "output", "format", "plot", "labels", "json", "threads", "quiet", "help"}
SHARED_OPTIONS |= {"scheduler", "client"}


def check_adapter(
    adapter: Adapter[Any, Any, Any], sample: PathLike, *, labels: Any = None, **options: Any
) -> list[str]:
    """Raise an AssertionError that names each broken promise, or return the checks that passed.

    `sample` is a small input that the adapter can train on, label and evaluate: a file, a folder
    or a catalogue name. Each verb gets those of `options` that it takes.
    """
    with tempfile.TemporaryDirectory() as folder:
        case = _Case(adapter, sample, labels, options, Path(folder))

        def run(check: Callable[[_Case], None]) -> None:
            with redirect_stdout(io.StringIO()) as printed:
                check(case)
            require(not printed.getvalue(), "a hook printed among the results; use `say`")

        return run_checks(_checks(case), run)


@dataclass
class _Case:
    adapter: Adapter[Any, Any, Any]
    sample: PathLike
    labels: Any
    options: dict[str, Any]
    folder: Path

    @cached_property
    def model(self) -> Any:
        return self.run("train", self.sample, labels=self.labels)

    @cached_property
    def output(self) -> bytes:
        return self.labelled(self.model)

    def run(self, verb: str, source: PathLike, **arguments: Any) -> Any:
        arguments |= options_for(self.adapter.hooks(verb), self.options)
        return getattr(self.adapter, verb)(source, **arguments)

    def labelled(self, model: Any, source: PathLike | None = None, ending: str = "") -> bytes:
        output = self.folder / f"output{ending}"
        self.run("label", source or self.sample, model=model, output=output)
        return output.read_bytes()

    @property
    def stand_in(self) -> Path:
        """A place for another file that is named as the sample is."""
        return self.folder / Source(self.sample).path.name.removesuffix(".gz")


def _checks(case: _Case) -> Iterator[Callable[[_Case], None]]:
    yield from (_it_makes_a_command, _it_writes_every_format, _labelling_repeats)
    yield from (_training_repeats, _threads_change_nothing, _batches_change_nothing)
    yield from (_model_files_keep_the_model, _foreign_models_are_refused, _scores_can_be_printed)
    yield _bad_input_is_refused
    if Source(case.sample).path.is_file():
        yield _it_reads_compressed_input
    if type(case.adapter).draw is not Adapter.draw:
        yield _it_draws


def _it_makes_a_command(case: _Case) -> None:
    adapter, known = case.adapter, set[str]()
    require(adapter.name.split() == [adapter.name], "`name` must be one word")
    require(len(adapter.summary.splitlines()) == 1, "`summary` must be one line")
    for verb in HOOKS_OF_VERBS:
        for name, option in options_of(adapter.hooks(verb)).items():
            is_free = name not in SHARED_OPTIONS or (verb, name) == ("train", "plot")
            require(is_free, f"--{name} is the command's own option")
            require(option.annotation is not option.empty, f"the option {name} needs a type")
            known.add(name)
    require(known >= set(case.options), f"no hook takes {sorted(set(case.options) - known)}")
    adapter_command(adapter, start_engine=lambda: None)


def _it_writes_every_format(case: _Case) -> None:
    require(case.output, "the first writer wrote nothing for the sample")
    for ending in filter(None, case.adapter.writers()):
        is_plain = ending == Path(f"name{ending}").suffix.lower()
        require(is_plain, f"{ending!r} is not an ending like '.csv'")
        case.labelled(case.model, ending=ending)


def _labelling_repeats(case: _Case) -> None:
    require(case.output == case.labelled(case.model), "a second run gave other output")


def _training_repeats(case: _Case) -> None:
    again = case.run("train", case.sample, labels=case.labels)
    require(case.output == case.labelled(again), "a second model gave other output; seed `fit`")


def _threads_change_nothing(case: _Case) -> None:
    before, outputs = hmmcore.get_threads(), set()
    try:
        for count in 1, 3:
            hmmcore.set_threads(count)
            outputs.add(case.labelled(case.model))
    finally:
        hmmcore.set_threads(before)
    require(len(outputs) == 1, "one thread and three gave different output")


def _batches_change_nothing(case: _Case) -> None:
    adapter, alone = case.adapter, io.StringIO()
    items = with_options(adapter.read, case.options)(Source(case.sample))
    predict = with_options(adapter.predict, case.options)
    next(iter(adapter.writers().values()))((predict(case.model, item) for item in items), alone)
    require(alone.getvalue().encode() == case.output, "`predict_many` and `predict` disagree")


def _model_files_keep_the_model(case: _Case) -> None:
    case.adapter.save(case.model, path := case.folder / "model.hmmz")
    require(case.output == case.labelled(path), "the loaded model gave other output")


def _foreign_models_are_refused(case: _Case) -> None:
    nonsense = dict.fromkeys(case.adapter.pack(case.model), "nonsense")
    write_model(path := case.folder / "foreign.hmmz", case.adapter.name, nonsense)
    with _refusable("a model file whose parts are all text"):
        case.adapter.load(path)
        raise AssertionError("`unpack` took a file whose parts are all text; check what it gets")


def _scores_can_be_printed(case: _Case) -> None:
    metrics = case.run("evaluate", case.sample, labels=case.labels, model=case.model)
    require(isinstance(metrics, Mapping) and metrics, "`score` must return a dict of scores")
    require(format_metrics(metrics) and json.loads(metrics_to_json(metrics)), "they are empty")


def _bad_input_is_refused(case: _Case) -> None:
    """Odd input may be taken, since any text is a sentence, but must cause no traceback."""
    model, path = case.model, case.stand_in
    with _refusable("a file that does not exist"):
        case.labelled(model, case.folder / "absent" / path.name)
        raise AssertionError("a file that does not exist was labelled")
    odd = {"an empty file": b"", "stray text": b"?! ;\n-\n", "binary data": bytes(range(256))}
    for what, content in odd.items():
        path.write_bytes(content)
        with _refusable(what):
            case.labelled(model, path)


def _it_reads_compressed_input(case: _Case) -> None:
    with Source(case.sample).open_binary() as file:
        case.stand_in.write_bytes(content := file.read())
    expected = case.labelled(case.model, case.stand_in)
    case.stand_in.write_bytes(gzip.compress(content))  # under the name that the output may hold
    require(case.labelled(case.model, case.stand_in) == expected, "read with `source.open()`")


def _it_draws(case: _Case) -> None:
    from matplotlib.image import imread

    picture = case.folder / "picture.png"
    case.run("label", case.sample, model=case.model, plot=picture)
    require(imread(picture).std() > 0, "`draw` left the figure empty")
    if case.adapter.draws_scores:
        case.run("evaluate", case.sample, labels=case.labels, model=case.model, plot=picture)
        require(imread(picture).std() > 0, "`draw_scores` left the figure empty")


@contextmanager
def _refusable(what: str) -> Iterator[None]:
    try:
        yield
    except REFUSALS:
        pass
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{what} gave {error!r}; raise `source.error(cause)`") from error
