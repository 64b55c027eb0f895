"""The base of both reports, which trains and scores every method alike on each corpus."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hmmapps import Metrics, bootstrap_interval
from hmmapps.pos.model.tagger import Tagger
from hmmapps.pos.report.corpora import Tagged, Task
from hmmapps.pos.report.peers import PACKAGES, PEERS, SEED, TOO_SLOW
from hmmapps.pos.spans import spans_of
from hmmapps.reports import Paper, Peer, Report, draw_estimates, is_available, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEXTBOOK, OURS = "textbook HMM", "hybrid"
METHODS = {TEXTBOOK: "first-order", "trigram HMM": "trigram", OURS: "hybrid"}
PANELS_PER_ROW = 3

Tags = list[list[str]]


class TaggingReport(Report):
    libraries = ("nltk",)

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        self.tasks = tasks
        self.seeds = {"training": 0, "bootstrap": 0, "perceptron": SEED}
        names = list(dict.fromkeys(name for task in tasks.values() for name in task.datasets))
        self.data, self.optional = names, names
        self.peers = [Peer(n, partial(self._measure_peer, n), PACKAGES[n]) for n in PEERS]

    @abstractmethod
    def analyse(self, task: Task, model: Tagger, predictions: Tags) -> Metrics:
        """Return the error analysis of the default method."""

    def measure(self) -> Metrics:
        figures = {}
        for name, task in self._copy_tasks():
            parts = {"train": task.train, "test": task.test}
            own: Metrics = {f"{part}_tokens": sum(map(len, text)) for part, text in parts.items()}
            own["tags"] = len({tag for sentence in task.train for _, tag in sentence})
            for title, method in METHODS.items():
                model = task.adapter.train(task.train, method=method)
                predictions = [
                    s.tag_strings for s in task.adapter.label(task.test_words, model=model)
                ]
                own[title] = score(task, predictions)
                if title == OURS:
                    own["analysis"] = self.analyse(task, model, predictions)
            figures[name] = own
        return figures

    def _measure_peer(self, peer: str) -> Metrics:
        figures = {}
        with TemporaryDirectory() as folder:
            for name, task in self._copy_tasks():
                if (name, peer) not in TOO_SLOW:
                    tagger = PEERS[peer](task.train, Path(folder, name))()
                    figures[name] = score(task, extract_tags(tagger.tag_sents(task.test_words)))
        return figures

    def _copy_tasks(self) -> Iterator[tuple[str, Task]]:
        """Yield copies of the tasks at hand, so that only one corpus is in memory at a time."""
        return (
            (n, replace(task)) for n, task in self.tasks.items() if is_available(*task.datasets)
        )


def extract_tags(text: Tagged) -> Tags:
    return [[tag for _, tag in sentence] for sentence in text]


def score(task: Task, predictions: Tags) -> Metrics:
    """Return entity F1 or token accuracy, with its bootstrap interval."""
    units: Callable[[list[str]], Iterable[object]] = spans_of if task.has_entities else enumerate
    matched, counted = [], []
    for pair in zip(extract_tags(task.test), predictions, strict=True):
        actual, predicted = (set(units(tags)) for tags in pair)
        matched.append(2 * len(actual & predicted))
        counted.append(len(actual) + len(predicted))
    return {"score": sum(matched) / sum(counted), "interval": bootstrap_interval(matched, counted)}


def collect_scores(corpus: str, ours: Metrics, peers: Mapping[str, Metrics]) -> dict[str, Metrics]:
    theirs = {peer: figures[corpus] for peer, figures in peers.items() if corpus in figures}
    return theirs | {title: ours[corpus][title] for title in METHODS}


def write_sizes(paper: Paper, ours: Metrics) -> None:
    rows = ([n, own["tags"], own["train_tokens"], own["test_tokens"]] for n, own in ours.items())
    paper.table(["Corpus", "Tags", "Training tokens", "Test tokens"], rows)
    paper.credits()


def write_scores(
    paper: Paper, ours: Metrics, peers: Mapping[str, Metrics], measure: str, digits: int
) -> None:
    scores = {corpus: collect_scores(corpus, ours, peers) for corpus in ours}

    def format_cell(own: Metrics | None) -> str:
        return percent(own["score"], own["interval"], digits) if own else ""

    corpora = list(scores)
    width = ceil(len(corpora) / ceil(len(corpora) / PANELS_PER_ROW))
    groups = [corpora[at : at + width] for at in range(0, len(corpora), width)]
    for group in groups:
        rows = ([m, *(format_cell(scores[c].get(m)) for c in group)] for m in [*peers, *METHODS])
        paper.table(["Method", *group], rows)

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(8.5, 2.1 * len(groups))
        panels = figure.subplots(len(groups), len(groups[0]), sharey=True, squeeze=False)
        for axes, (corpus, own) in zip(panels.flat, scores.items(), strict=False):
            estimates = {
                method: (own[method]["score"], own[method]["interval"])
                if method in own
                else (None, None)
                for method in [*peers, *METHODS]
            }
            draw_estimates(axes, estimates, OURS)
            axes.set_title(corpus, loc="left")

    paper.picture("scores", f"{measure} with 95% intervals. Each panel has its own scale.", draw)
