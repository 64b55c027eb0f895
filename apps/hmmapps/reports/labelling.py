"""The report that a `SequenceAdapter` gets for naming its training and test inputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hmmapps.adapter.contract import HOOKS_OF_VERBS
from hmmapps.adapter.options import check_options, options_for, with_options
from hmmapps.errors import BadInputError
from hmmapps.io.sources import PathLike, Source, is_name
from hmmapps.metrics import Metrics, ratio
from hmmapps.reports.charts import draw_confusions, draw_estimates
from hmmapps.reports.paper import Paper, escape, percent
from hmmapps.reports.report import Peer, Report, Tolerance
from hmmapps.sequence.app import SequenceAdapter
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmcore import HMM
    from hmmdata import Dataset

OURS, TEXTBOOK = "ours", "textbook HMM"
MOST_LABELS = 20

Inputs = PathLike | Sequence[Any]


class _Textbook(SequenceAdapter):
    """The contract's defaults: a state for each label, with a Gaussian or a table of symbols."""

    name = summary = "textbook"

    def read(self, source: Source) -> list[Recording]:
        raise source.error("the textbook model takes recordings that are already read")


@dataclass(eq=False)
class LabellingReport(Report):
    """The report of a `SequenceAdapter`, from its inputs and a few sentences."""

    adapter: SequenceAdapter
    _: KW_ONLY
    train: Inputs
    test: Inputs | Mapping[str, Inputs]
    """Several tests have names. The first gives the headline."""
    question: str
    about_data: str
    """Where the data comes from, its credit, and how it is split."""
    method: str = ""
    limits: str = ""
    title: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The adapter's options. Each hook gets those that it names."""
    data: Sequence["PathLike | Dataset"] = ()
    """By default, the inputs that are names."""
    peers: Sequence[Peer] = ()
    """Each gives, for each test's name, what `score_labels` returns. A lone test is `test`."""
    libraries: Sequence[str] = ()

    def __post_init__(self) -> None:
        hooks = (hook for verb in HOOKS_OF_VERBS for hook in self.adapter.hooks(verb))
        check_options(hooks, self.options)
        named = self.test if isinstance(self.test, Mapping) else {"test": self.test}
        self._tests = {name: _listed(inputs) for name, inputs in named.items()}
        inputs = [*_listed(self.train), *(given for own in self._tests.values() for given in own)]
        self.data = self.data or list(dict.fromkeys(filter(is_name, inputs)))
        self.title = self.title or self.adapter.summary.rstrip(".")
        self.seeds = {"training": self.options.get("seed", 0), "bootstrap": 0}
        # A fit may end a little elsewhere on another processor, and move a few boundaries.
        self.tolerances = {
            "*/confusions/*": Tolerance(2, 0.05),
            "*/segments/*": Tolerance(0.02),
            "*/by_label/*": Tolerance(0.01, 0.01),
            "*": Tolerance(0.004, 0.001),
        }

    def measure(self) -> Metrics:
        labeller, plain = Labeller.of(self._model), _Textbook()
        states = None if labeller.is_supervised else labeller.hmm.n_states
        textbook = plain.train(self._training, states=states)
        tests = {}
        for name, recordings in self._testing.items():
            scores = self.adapter.evaluate(recordings, model=self._model, **self._for("evaluate"))
            if not _summary(scores):
                raise BadInputError(f"the inputs of {name!r} have no true labels to score against")
            tests[name] = _sizes(recordings) | _errors(scores)
            tests[name][OURS] = _summary(scores)
            tests[name][TEXTBOOK] = _summary(plain.evaluate(recordings, model=textbook))
        return {
            "training": _sizes(self._training),
            "states": labeller.hmm.n_states,
            "emissions": type(labeller.hmm.emissions).__name__,
            "supervised": labeller.is_supervised,
            "tests": tests,
        }

    def headline(self, ours: Metrics) -> str:
        test = next(iter(ours["tests"].values()))
        return (
            f"{percent(*_accuracy(test[OURS]))} of the test {_unit(test[OURS])} get the right "
            f"label, against {percent(test[TEXTBOOK]['accuracy'])} for the textbook HMM."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        paper.section("Question")
        paper.text(self.question)
        paper.section("Data")
        paper.text(self.about_data)
        parts = [("training", ours["training"]), *ours["tests"].items()]
        rows = ([name, part["recordings"], part["rows"]] for name, part in parts)
        paper.table(["Part", "Recordings", "Rows"], rows)
        paper.credits()
        self._write_method(paper, ours)
        for place, (name, test) in enumerate(ours["tests"].items(), start=1):
            suffix = f": {name}" if len(ours["tests"]) > 1 else ""
            others = {peer: _summary(own[name]) for peer, own in peers.items() if name in own}
            paper.section(f"Results{suffix}")
            _write_results(paper, place, {TEXTBOOK: test[TEXTBOOK], **others, OURS: test[OURS]})
            caption = "The first test recording, with the labels that were found."
            paper.picture(f"example-{place}", caption, partial(self._draw_example, name))
            if "by_label" in test:
                paper.section(f"Errors{suffix}")
                _write_errors(paper, place, test)
        paper.section("Limits")
        paper.text(self.limits)
        paper.text(
            "The intervals treat recordings as independent, and leave out how the result would\n"
            "vary with other training data. A test of one recording has none."
        )

    def _write_method(self, paper: Paper, ours: Metrics) -> None:
        paper.section("Method")
        paper.text(self.method)
        if ours["supervised"]:
            learning, plain = "with labels", "a state for each label"
        else:
            learning = "without labels, and its states are matched one to one with the true labels"
            plain = "as many states"
        paper.text(f"""
            Our model has {ours["states"]} states with {escape(ours["emissions"])} emissions.
            It is trained {learning}.
            The textbook HMM sees the same observations, and has {plain},
            each with one Gaussian or one table of symbols.
            """)

    def _draw_example(self, test: str, figure: "Figure") -> None:
        first = self._testing[test][0]
        first = replace(first, name=Path(first.name).name)  # not where its author keeps it
        results = self.adapter.label(first, model=self._model, **self._for("label"))
        with_options(self.adapter.draw, self.options)(figure, results)

    @cached_property
    def _training(self) -> list[Recording]:
        return self._read(_listed(self.train))

    @cached_property
    def _testing(self) -> dict[str, list[Recording]]:
        return {name: self._read(inputs) for name, inputs in self._tests.items()}

    @cached_property
    def _model(self) -> "Labeller | HMM":
        return self.adapter.train(self._training, **self._for("train"))

    def _read(self, inputs: Sequence[Any]) -> list[Recording]:
        return list(self.adapter._items(tuple(inputs), dict(self.options)))

    def _for(self, verb: str) -> dict[str, Any]:
        return options_for(self.adapter.hooks(verb), self.options)


def _write_results(paper: Paper, place: int, methods: Mapping[str, Metrics]) -> None:
    unit = _unit(methods[OURS])
    second = "Segment F1" if unit == "rows" else "Label error rate"
    rows = (
        [name, percent(*_accuracy(own)), percent(own.get("label_error_rate", _segment_f1(own)))]
        for name, own in methods.items()
    )
    paper.text(
        "In brackets are 95% intervals, from a bootstrap over the test recordings. A method\n"
        "without errors gets the exact binomial interval for that many recordings."
    )
    paper.table(["Method", f"{unit.capitalize()} right", second], rows)

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(7, 0.9 + 0.35 * len(methods))
        axes = figure.subplots()
        draw_estimates(axes, {name: _accuracy(own) for name, own in methods.items()}, OURS)
        axes.set_xlabel(f"share of {unit} that are right")

    paper.picture(f"accuracy-{place}", "Accuracy, with 95% intervals.", draw)


def _write_errors(paper: Paper, place: int, test: Metrics) -> None:
    counts = test["confusions"]
    wrong = Counter({(a, b): n for a, row in counts.items() for b, n in row.items() if n})
    for (true, called), count in wrong.most_common(1):
        paper.text(
            f"The commonest error takes {escape(true)} for {escape(called)}: {count:,} rows, or "
            f"{percent(ratio(count, test['by_label'][true]['actual']))} of those with that label."
        )
    rows = (
        [label, own["actual"], *(percent(own[score]) for score in ("precision", "recall", "f1"))]
        for label, own in test["by_label"].items()
    )
    paper.table(["Label", "True rows", "Precision", "Recall", "F1"], rows)

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(3.5 + 0.3 * len(counts), 3 + 0.3 * len(counts))
        draw_confusions(figure.subplots(), counts)

    if wrong:
        paper.picture(f"confusions-{place}", "Rows that got the wrong label.", draw)


def _summary(scores: Metrics) -> Metrics:
    """The scores of rows, or where their labels are not known, of whole transcripts."""
    kept = "accuracy", "accuracy_interval", "segments", "label_error_rate"
    chosen = scores if "accuracy" in scores else scores.get("transcripts", {})
    return {name: chosen[name] for name in kept if name in chosen}


def _errors(scores: Metrics) -> Metrics:
    """By the commonest true labels, so that the figures' names depend on the data alone."""
    if "by_label" not in scores:
        return {}
    labels = {row["label"]: row for row in scores["by_label"][:MOST_LABELS] if row["actual"]}
    counts = {(row["actual"], row["predicted"]): row["rows"] for row in scores["confusions"]}
    kept = "actual", "precision", "recall", "f1"
    return {
        "by_label": {label: {name: row[name] for name in kept} for label, row in labels.items()},
        "confusions": {a: {b: counts.get((a, b), 0) for b in labels if b != a} for a in labels},
    }


def _sizes(recordings: list[Recording]) -> Metrics:
    return {"recordings": len(recordings), "rows": sum(own.n_rows for own in recordings)}


def _accuracy(summary: Metrics) -> tuple[float, list[float] | None]:
    return summary["accuracy"], summary.get("accuracy_interval")


def _segment_f1(summary: Metrics) -> float | None:
    f1: float | None = summary.get("segments", {}).get("f1")
    return f1


def _unit(summary: Metrics) -> str:
    return "recordings" if "label_error_rate" in summary else "rows"


def _listed(inputs: Any) -> list[Any]:
    return [inputs] if is_name(inputs) else list(inputs)
