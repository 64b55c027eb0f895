"""The report of `hmm pos`."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import TYPE_CHECKING

from hmmapps import Metrics
from hmmapps.pos.model.tagger import Tagger
from hmmapps.pos.report import comparison
from hmmapps.pos.report.comparison import OURS, TEXTBOOK, TaggingReport, Tags
from hmmapps.pos.report.corpora import TASKS, Task
from hmmapps.reports import Paper, Tolerance, draw_confusions, draw_reliability, escape, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NLTK_TAGGERS = "TnT", "perceptron"
STUDIED = "en_ewt"
CONFUSED_TAGS = 14
PAIRS_NAMED = 3


class PosReport(TaggingReport):
    title = "Parts of speech"
    tuning = (
        "The defaults were chosen on development parts, but the scores on these test parts were "
        "in view as the tagger was developed."
    )

    def __init__(self, tasks: Mapping[str, Task] = TASKS, studied: str = STUDIED) -> None:
        super().__init__({name: task for name, task in tasks.items() if not task.has_entities})
        self.studied = studied
        # Training is in single precision, so another processor may tip a few words.
        self.tolerances = {
            "*/confusions/*": Tolerance(5, 0.1),
            "*/reliability/*/count": Tolerance(10, 0.1),
            "*/reliability/*": Tolerance(0.05),
            "*/analysis/*": Tolerance(0.01),
            "*": Tolerance(0.001),
        }

    def analyse(self, task: Task, model: Tagger, predictions: Tags) -> Metrics:
        scores = task.adapter.evaluate(task.test, model=model)
        unknown = scores["unknown_tokens"] / scores["tokens"]
        unknown_errors = unknown * (1 - scores["unknown_accuracy"])
        figures = {
            "unknown_share": unknown,
            "errors_on_unknown": unknown_errors / (1 - scores["accuracy"]),
            "known_accuracy": scores["known_accuracy"],
            "unknown_accuracy": scores["unknown_accuracy"],
            "sentence_accuracy": scores["sentence_accuracy"],
            "calibration_error": scores["calibration"]["expected_error"],
        }
        if task == self.tasks[self.studied]:
            tags = [own["tag"] for own in scores["by_tag"][:CONFUSED_TAGS]]
            counts = {
                (own["actual"], own["predicted"]): own["count"] for own in scores["confusions"]
            }
            figures["confusions"] = {a: {b: counts.get((a, b), 0) for b in tags} for a in tags}
            # The low bins hold a few words, and may come and go.
            figures["reliability"] = scores["calibration"]["reliability"][-5:]
        return figures

    def headline(self, ours: Metrics) -> str:
        scores = [own[OURS]["score"] for own in ours.values()]
        removed = fmean(_error_reduction(own[OURS], own[TEXTBOOK]) for own in ours.values())
        return (
            f"The default tagger gets {percent(min(scores))} to {percent(max(scores))} of held-out "
            f"words right on {len(ours)} tasks, with on average {percent(removed, digits=0)} fewer "
            "errors than the textbook HMM."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        paper.section("Question")
        paper.text("""
            The HMM is the textbook way to tag words with their parts of speech. How far is it
            behind the taggers in common use, and does a tagger that keeps its trellis catch up?
            """)
        paper.section("Data")
        paper.text("""
            English newswire (`treebank`, `conll2000`), mixed prose (`brown`, with its own tags and
            with the universal ones), web text (`en_ewt`), and Lithuanian (`lt_alksnis`).
            A corpus with official parts keeps them. In the others, every tenth sentence is a test
            sentence.
            """)
        comparison.write_sizes(paper, ours)
        paper.section("Method")
        paper.text("""
            Each method is trained on the training part alone, with one set of defaults for all
            corpora.

            - The **textbook HMM** has a state for each tag, and is estimated by counting. Classes
              of shape and suffix stand in for unknown words.
            - The **trigram HMM** conditions each tag on the previous two.
            - The **hybrid**, the default of `hmm pos`, runs the trigram search with learnt
              corrections: a log-linear unknown-word model, and CRF weights for context features.
              Its scores are not likelihoods.
            - The peers are NLTK's **TnT** and **perceptron**, and **crfsuite** with affix, case and
              window features. Only TnT is run on Brown's own tags: the others take too long.
            """)
        paper.section("Results")
        paper.text("Accuracy, with 95% intervals from a bootstrap over the test sentences.")
        comparison.write_scores(paper, ours, peers, "Accuracy", digits=2)
        _write_error_reductions(paper, ours, peers)
        self._write_errors(paper, ours)
        paper.section("Limits")
        paper.text("""
            - Training and test text come from the same corpus, and where every tenth sentence is
              held out, from the same documents. Text of another kind will score lower.
            - The tags of `conll2000` are another tagger's output, so that task measures imitation.
            - The peers are not tuned, and no neural tagger is compared.
            - The intervals treat sentences as independent, which those of one document are not.
              Methods share their test text, so two whose intervals overlap may still differ.
            """)

    def _write_errors(self, paper: Paper, ours: Metrics) -> None:
        paper.section("Errors")
        paper.text(
            "These are the hybrid's errors. A word is unknown if it is not in the training part."
        )
        columns = {
            "Unknown words": "unknown_share",
            "Their share of the errors": "errors_on_unknown",
            "Unknown-word accuracy": "unknown_accuracy",
            "Known-word accuracy": "known_accuracy",
            "Sentence accuracy": "sentence_accuracy",
            "Calibration error": "calibration_error",
        }
        paper.table(
            ["Corpus", *columns],
            (
                [n, *(percent(own["analysis"][k]) for k in columns.values())]
                for n, own in ours.items()
            ),
        )
        studied = ours[self.studied]
        counts = studied["analysis"]["confusions"]
        pairs = Counter(
            {(a, b): counts[a][b] + counts[b][a] for a in counts for b in counts if a < b}
        )
        commonest = pairs.most_common(PAIRS_NAMED)
        errors = studied["test_tokens"] * (1 - studied[OURS]["score"])
        fraction = percent(sum(count for _, count in commonest) / errors, digits=0)
        named = ", ".join(f"{escape(a)} with {escape(b)} ({n:,})" for (a, b), n in commonest)
        paper.text(f"""
            The calibration error is the mean gap between a tag's stated confidence and how often
            such tags are right. In `{self.studied}` the commonest confusions, either way round, are
            {named}: together {fraction} of the errors.
            """)

        def draw(figure: "Figure") -> None:
            figure.set_size_inches(8.5, 4.4)
            left, right = figure.subplots(1, 2, width_ratios=[5, 4])
            draw_confusions(left, counts)
            draw_reliability(right, {OURS: studied["analysis"]})
            right.set(xlim=(0.45, 1.02), ylim=(0.45, 1.02), aspect="equal")

        caption = f"In {self.studied}: errors among the commonest tags, and the upper confidences."
        paper.picture("errors", caption, draw)


def _write_error_reductions(paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
    baselines = {
        "The textbook HMM": [TEXTBOOK],
        "NLTK's better tagger": NLTK_TAGGERS,
        "The best peer": list(peers),
    }
    rows = []
    for title, names in baselines.items():
        reductions = []
        for corpus in ours:
            scores = comparison.collect_scores(corpus, ours, peers)
            others = (_error_reduction(scores[OURS], scores[n]) for n in names if n in scores)
            reductions.append(min(others, default=None))
        found = [fraction for fraction in reductions if fraction is not None]
        mean = fmean(found) if found else None
        rows.append([title, *(percent(fraction, digits=0) for fraction in [*reductions, mean])])
    paper.text("The hybrid's relative error reduction:")
    paper.table(["Against", *ours, "Mean"], rows)


def _error_reduction(ours: Metrics, theirs: Metrics) -> float:
    return float((ours["score"] - theirs["score"]) / (1 - theirs["score"]))


report = PosReport()
