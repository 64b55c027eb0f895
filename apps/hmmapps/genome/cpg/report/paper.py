"""The report of `hmm cpg`."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hmmapps import Metrics, ratio
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.data.definition import MIN_LENGTH
from hmmapps.genome.cpg.evaluation import TSS_DISTANCE
from hmmapps.genome.cpg.report import across
from hmmapps.genome.cpg.report import peers as baselines
from hmmapps.genome.cpg.report.annotated_region import BLOCK, AnnotatedRegion, drop_tss_figures
from hmmapps.genome.formats.intervals import Intervals, count_overlaps
from hmmapps.reports import (
    Paper,
    Peer,
    Report,
    Tolerance,
    draw_estimates,
    is_available,
    number,
    percent,
)
from hmmapps.reports.charts import OUR_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MB = 10**6
OURS, TEXTBOOK, WINDOW, TRACK = "ours", "textbook HMM", "sliding window", "UCSC's track"
ACROSS = "across chromosomes"
SHOWN_BASES = 60_000

Span = tuple[int, int]


class CpgReport(Report):
    title = "CpG islands"
    tuning = """
        The test data played a part, so these figures are somewhat optimistic. Our states, k-mers
        and threshold were chosen on chromosome X, and the way to draw ends and to read lower case
        with both chromosomes in view. The manual's page on `hmm cpg` has figures for DNA that
        played no part in any choice.
        """

    def __init__(
        self,
        data: tuple[str, str, str] = ("chrX", "chrX-islands", "chrX-tss"),
        half: int = 10 * MB,
        other: tuple[str, str] | None = None,
    ) -> None:
        """`data` is DNA, islands and TSSs. `other` is a soft-masked chromosome and its islands."""
        self._files, self.data = data, (*data, *(other or ()))
        self.optional = data[2], *(other or ())
        self._across = other and across.CrossValidation(data[:2], other)
        first, second = (0, half), (half, 2 * half)
        self.folds = {_format_span(second): (first, second), _format_span(first): (second, first)}
        self.seeds = {"bootstrap": 0}
        self.peers = [
            Peer(
                "EMBOSS newcpgreport",
                self._score_emboss,
                program=baselines.EMBOSS,
            ),
            Peer(
                "textbook in hmmlearn",
                partial(self._score_peer, baselines.run_hmmlearn),
                "hmmlearn",
            ),
        ]
        self.tolerances = {"*_length": Tolerance(10), "*": Tolerance(0.002, 0.002)}
        self._calls: dict[str, dict[str, Intervals]] = {}

    @cached_property
    def _dna(self) -> AnnotatedRegion:
        dna, islands, tss = self._files
        return AnnotatedRegion.read(dna, islands, tss if is_available(tss) else None)

    def measure(self) -> Metrics:
        figures = {}
        for name, (training, testing) in self.folds.items():
            test = self._dna.part(*testing)
            calls = self._calls[name] = {WINDOW: baselines.run_sliding_window(test.batch.ascii)} | {
                title: adapter.predict(model, test.batch, force=True).intervals
                for title, model in self._train_models(training).items()
            }
            near = ratio(test.is_near_tss(test.known).sum(), len(test.known))
            figures[name] = {
                "trained_on": _format_span(training),
                "track": {"islands": len(test.known), "near_a_start": near},
                "methods": {title: test.score(called) for title, called in calls.items()},
                "errors": _analyse_errors(test, calls[OURS]),
            }
        if self._across and is_available(*self._across.files[1]):
            figures[ACROSS] = self._across.measure()
        return figures if is_available(self._files[2]) else drop_tss_figures(figures)

    def _train_models(self, span: Span) -> dict[str, Any]:
        dna, islands, _ = self._files
        region = f"{self._dna.batch.records[0].name}:{span[0] + 1}-{span[1]}"
        train = partial(adapter.train, dna, region=region)
        return {
            TEXTBOOK: adapter.load("textbook"),
            "textbook, counted": train(labels=islands, textbook=True),
            "ours, without labels": train(),
            OURS: train(labels=islands),
        }

    def _score_peer(self, find: Callable[[baselines.Letters], Intervals]) -> Metrics:
        tests = {name: self._dna.part(*span) for name, (_, span) in self.folds.items()}
        return {name: test.score(find(test.batch.ascii)) for name, test in tests.items()}

    def _score_emboss(self) -> Metrics:
        scores = self._score_peer(baselines.run_emboss)
        if self._across:
            scores[ACROSS] = self._across.score_peer(baselines.run_emboss)
        return scores

    def headline(self, ours: Metrics) -> str:
        def format_f1(method: str, tests: Iterable[Metrics]) -> list[str]:
            return [number(test["methods"][method]["base_f1"], digits=2) for test in tests]

        halves = [ours[name] for name in self.folds]
        text = (
            "On two held-out stretches of a human chromosome, the base F1 against UCSC's islands "
            f"is {' and '.join(format_f1(OURS, halves))}. "
            f"The textbook HMM reaches {' and '.join(format_f1(TEXTBOOK, halves))}."
        )
        if ACROSS not in ours:
            return text
        masked, *unmasked = format_f1(OURS, ours[ACROSS].values())
        return (
            f"{text} On a chromosome not trained on, ours is {masked} if repeats are in lower "
            f"case, and {' and '.join(unmasked)} if not."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        crossed, ours = ours.get(ACROSS), {name: ours[name] for name in self.folds}
        paper.section("Question")
        paper.text("""
            CpG islands mark many human promoters, and finding them is the first example in the
            textbooks of HMMs. Does the textbook's model find them, and can another HMM do better?
            """)
        paper.section("Data")
        paper.text("""
            The start of human chromosome X, with its repeats unmasked; UCSC's islands there; and
            RefSeq's transcription start sites. Models are trained on one half and scored on the
            other, both ways round. Then they are trained on all of it and scored on the first
            37.4 Mb of chromosome 21, which is soft-masked, and again the other way round.
            """)
        paper.credits()
        _write_method(paper)
        paper.section("Results")
        paper.text(
            f"In brackets are 95% intervals, from a bootstrap over blocks of {BLOCK:,} bases."
        )
        methods = {
            name: {peer: scores[name] for peer, scores in peers.items()} | fold["methods"]
            for name, fold in ours.items()
        }
        for name, fold in ours.items():
            paper.text(f"Scored on **{name}**, after training on {fold['trained_on']}:")
            _write_scores(paper, methods[name], fold["track"])
        paper.picture("scores", "Base F1, with 95% intervals.", partial(_draw_scores, methods))
        if crossed:
            paper.section("Across chromosomes")
            others = {peer: scores[ACROSS] for peer, scores in peers.items() if ACROSS in scores}
            across.write_results(paper, crossed, others)
        _write_errors(paper, ours)
        caption = f"The {SHOWN_BASES:,} test bases in which the textbook HMM makes most calls."
        paper.picture("calls", caption, self._draw_calls)
        paper.section("Limits")
        first, _ = ours
        paper.text(f"""
            - UCSC's islands are made by a rule, run on masked DNA. Our islands' ends and limits
              on composition follow the same rule, so F1 measures mostly how well repeats are told.
              Only nearness to a TSS is independent of it.
            - The half {first} has only {ours[first]["track"]["islands"]} islands.
              The other half holds the chromosome's tip, which
              is unusually rich in CpGs and tandem repeats.
            - The peers run with their defaults. No other species is tried.
            """)

    def _draw_calls(self, figure: "Figure") -> None:
        name, (_, span) = next(iter(self.folds.items()))
        test, calls = self._dna.part(*span), self._calls[name]
        begins = calls[TEXTBOOK][:, 0]
        n_calls = np.searchsorted(begins, begins + 0.9 * SHOWN_BASES) - np.arange(len(begins))
        left = max(int(begins[n_calls.argmax()]) - SHOWN_BASES // 20, 0)
        letters = test.batch.ascii[left : left + SHOWN_BASES]
        is_cpg = (letters[:-1] == ord("C")) & (letters[1:] == ord("G"))
        density = np.convolve(is_cpg, np.full(baselines.WINDOW, 1 / baselines.WINDOW), "same")
        figure.set_size_inches(8.5, 3.2)
        top, bottom = figure.subplots(2, sharex=True)
        top.plot((span[0] + left + np.arange(len(density))) / MB, density, color="0.25", lw=0.7)
        top.set_ylabel("CpGs a base")
        tracks = {TRACK: test.known} | {title: calls[title] for title in (OURS, WINDOW, TEXTBOOK)}
        for level, (title, islands) in enumerate(tracks.items()):
            bars = [((span[0] + a) / MB, (b - a) / MB) for a, b in islands.tolist()]
            bottom.broken_barh(
                bars, (level - 0.35, 0.7), color=OUR_COLOUR if title == OURS else "0.4"
            )
        bottom.set_yticks(range(len(tracks)), list(tracks))
        edges = (span[0] + left) / MB, (span[0] + left + SHOWN_BASES) / MB
        bottom.set(xlim=edges, ylim=(len(tracks) - 0.5, -0.5), xlabel="position, Mb")
        bottom.ticklabel_format(axis="x", useOffset=False)


def _format_span(span: Span) -> str:
    return f"{span[0] / MB:g}-{span[1] / MB:g} Mb"


def _analyse_errors(test: AnnotatedRegion, called: Intervals) -> Metrics:
    is_found, is_correct = (
        count_overlaps(*pair) > 0 for pair in [(test.known, called), (called, test.known)]
    )
    groups = {
        "known, found": test.known[is_found],
        "known, missed": test.known[~is_found],
        "called, not known": called[~is_correct],
    }
    return {
        title: {
            "islands": len(islands),
            "median_length": np.median(np.diff(islands)) if len(islands) else None,
            "near_a_start": test.is_near_tss(islands).sum(),
        }
        for title, islands in groups.items()
    }


def _write_method(paper: Paper) -> None:
    paper.section("Method")
    density = percent(baselines.MIN_CPG_DENSITY, digits=0)
    paper.text(f"""
        - **Ours** steps from one CpG to the next. Each step emits its length, and how much it looks
          like a repeat. It is fitted by Baum-Welch, with the known islands as labels or without.
          CpGs in lower case are skipped. The posterior says where there is an island, and the
          maximal scoring segment of CpGs around it gives the ends.
        - The **textbook HMM** has a state for each base inside and outside islands, with the tables
          of Durbin, Eddy, Krogh and Mitchison (1998). It is also run in **hmmlearn**, as a check,
          and with tables **counted** on the training half.
        - The **sliding window** calls bases with over {density} CpGs
          in the {baselines.WINDOW} around them. **EMBOSS newcpgreport** applies the classic rule.

        Calls have at least {MIN_LENGTH} bases. Base F1 counts shared bases. For precision, recall
        and island F1, two islands match if they overlap. An island is *near a TSS* if a
        transcription start site lies within {TSS_DISTANCE:,} bases.
        """)


def _write_scores(paper: Paper, methods: Mapping[str, Metrics], track: Metrics) -> None:
    columns = {
        "Base F1": "base_f1",
        "Precision": "precision",
        "Recall": "recall",
        "Island F1": "f1",
        "Near a TSS": "near_a_start",
    }
    rows = [
        [title, scores["islands"]]
        + [number(scores[key], scores["intervals"].get(key), digits=2) for key in columns.values()]
        for title, scores in methods.items()
    ]
    last = [TRACK, track["islands"], "", "", "", "", number(track["near_a_start"], digits=2)]
    paper.table(["Method", "Islands", *columns], [*rows, last])


def _write_errors(paper: Paper, ours: Metrics) -> None:
    paper.section("Errors")
    rows = (
        [
            name,
            title,
            scores["islands"],
            number(scores["median_length"], digits=0),
            scores["near_a_start"],
        ]
        for name, fold in ours.items()
        for title, scores in fold["errors"].items()
    )
    paper.table(["Test", "Islands", "Count", "Median length", "Near a TSS"], rows)

    def total(group: str, key: str) -> int:
        return sum(fold["errors"][group][key] for fold in ours.values())

    found, missed, extra = (
        f"{total(group, 'near_a_start')} of the {total(group, 'islands')}"
        for group in ("known, found", "known, missed", "called, not known")
    )
    paper.text(f"""
        Nearness to a TSS tells whether a disagreement with UCSC matters. It holds for {found}
        known islands that we find, for {missed} that we miss, and for {extra} that only we call.
        """)


def _draw_scores(methods: Mapping[str, Mapping[str, Metrics]], figure: "Figure") -> None:
    figure.set_size_inches(8.5, 2.7)
    panels = figure.subplots(1, len(methods), sharex=True, sharey=True)
    for axes, (name, scores) in zip(panels, methods.items(), strict=True):
        estimates = {
            method: (own["base_f1"], own["intervals"]["base_f1"]) for method, own in scores.items()
        }
        draw_estimates(axes, estimates, OURS)
        axes.set_title(name, loc="left")
        axes.set_xlabel("base F1")


report = CpgReport(other=("human-chr21", "human-chr21-islands"))
