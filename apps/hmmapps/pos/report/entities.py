"""The report of `hmm ner`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from hmmapps import Metrics, ratio
from hmmapps.pos.model.tagger import Tagger
from hmmapps.pos.report import comparison, shipped_entities
from hmmapps.pos.report.comparison import OURS, TEXTBOOK, TaggingReport, Tags, extract_tags
from hmmapps.pos.report.corpora import Task
from hmmapps.pos.report.peers import SPACY_MODEL
from hmmapps.pos.report.shipped_entities import SOCIAL, WEB
from hmmapps.pos.spans import Span, spans_of
from hmmapps.reports import Paper, Peer, Tolerance, escape, percent
from hmmapps.reports.charts import OUR_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENTITIES, CHUNKS = "da_ddt", "conll2000"
SHIPPED, SPACY = "shipped English", "spaCy"
OUTCOMES = {
    "right": OUR_COLOUR,
    "wrong kind": "#e69f00",
    "wrong edges": "#56b4e9",
    "missed": "#999999",
}
TYPES_SHOWN = 5


class NerReport(TaggingReport):
    title = "Entities and chunks"
    tuning = (
        "The hybrid's features were chosen by cross-validation on the training and development "
        "parts, but the scores on these test parts were in view as it was developed."
    )

    def __init__(self) -> None:
        names = {name: Task(f"{name}-{{}}", has_entities=True) for name in (ENTITIES, WEB, SOCIAL)}
        super().__init__(names | {CHUNKS: Task(CHUNKS, has_entities=True)})
        spacy = Peer(SPACY, lambda: {SHIPPED: shipped_entities.measure_spacy()}, SPACY_MODEL)
        self.peers = [*self.peers, spacy]
        # Training is in single precision, so another processor may tip a few spans.
        self.tolerances = {"*/analysis/*": Tolerance(4, 0.03), "*": Tolerance(0.005)}

    def measure(self) -> Metrics:
        return {**super().measure(), SHIPPED: shipped_entities.measure_ours()}

    def _measure_peer(self, peer: str) -> Metrics:
        shipped = {SHIPPED: shipped_entities.measure_crfsuite()} if peer == "crfsuite" else {}
        return {**super()._measure_peer(peer), **shipped}

    def analyse(self, task: Task, model: Tagger, predictions: Tags) -> Metrics:
        training_spans = {
            tuple(word for word, _ in sentence[span.start : span.end])
            for sentence, tags in zip(task.train, extract_tags(task.train), strict=True)
            for span in spans_of(tags)
        }
        outcomes: Counter[tuple[str, str]] = Counter()
        types: Counter[str] = Counter()
        spurious = 0
        for words, gold_tags, predicted_tags in zip(
            task.test_words, extract_tags(task.test), predictions, strict=True
        ):
            actual, predicted = spans_of(gold_tags), spans_of(predicted_tags)
            spurious += sum(classify_span(span, actual) == "missed" for span in predicted)
            for span in actual:
                novelty = "seen" if tuple(words[span.start : span.end]) in training_spans else "new"
                types[span.kind] += 1
                outcomes.update(
                    (group, classify_span(span, predicted)) for group in ("all", novelty, span.kind)
                )
        groups = ["all", "seen", "new", *(kind for kind, _ in types.most_common(TYPES_SHOWN))]
        return {
            "fates": {
                group: {outcome: outcomes[group, outcome] for outcome in OUTCOMES}
                for group in groups
            },
            "invented": spurious,
        }

    def headline(self, ours: Metrics) -> str:
        entities, chunks = ours[ENTITIES], ours[CHUNKS]
        return (
            f"The default tagger reaches an F1 of {percent(entities[OURS]['score'])} on Danish "
            f"names and {percent(chunks[OURS]['score'])} on English chunks, against "
            f"{percent(entities[TEXTBOOK]['score'])} and {percent(chunks[TEXTBOOK]['score'])} "
            "for the textbook HMM. The shipped English model reaches "
            f"{percent(ours[SHIPPED][WEB]['score'])} on names in web text."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        shipped = {name: own[SHIPPED] for name, own in peers.items() if SHIPPED in own}
        shipped[SHIPPED] = ours[SHIPPED]
        ours = {name: ours[name] for name in self.tasks}
        peers = {name: own for name, own in peers.items() if name != SPACY}
        paper.section("Question")
        paper.text("""
            Names and phrases are spans of words, and one wrong tag spoils a whole span. Does the
            tagger that is built for parts of speech find them as well as its peers do?
            """)
        paper.section("Data")
        paper.text(f"""
            `{ENTITIES}` marks people, places and organisations in Danish, and `{WEB}` in
            English web text. `{SOCIAL}` marks six types of name in social media, and its test part
            was chosen for names that its training part lacks. `{CHUNKS}` marks noun, verb and
            other phrases in English newswire. All keep their official parts.
            """)
        comparison.write_sizes(paper, ours)
        paper.section("Method")
        paper.text("""
            Spans are written as IOB2 tags. Our three methods are those of `hmm pos`, decoded
            under BIO constraints: the **textbook HMM**, estimated by counting; the
            **trigram HMM**; and the default, a **hybrid** with learnt corrections. The peers are
            NLTK's **TnT** and **perceptron**, and **crfsuite** with affix, case and window
            features. All see words alone, with no parts of speech and no gazetteers.

            A span is correct if both its boundaries and its type are, as in CoNLL's scoring.
            """)
        paper.section("Results")
        paper.text("F1 over spans, with 95% intervals from a bootstrap over the test sentences.")
        comparison.write_scores(paper, ours, peers, "F1", digits=1)
        _write_errors(paper, ours)
        shipped_entities.write_section(paper, shipped)
        paper.section("Limits")
        spans = sum(ours[ENTITIES]["analysis"]["fates"]["all"].values())
        paper.text(f"""
            - The Danish test part has only {spans:,} names, so its intervals are wide.
            - The training part of `{WEB}` is a version from before its release.
            - Published results on `{CHUNKS}` use its parts of speech, and so are not comparable.
            - The peers are not tuned. Models with pretrained word vectors are not compared.
            - Spans do not nest.
            """)


def classify_span(span: Span, others: Iterable[Span]) -> str:
    """Compare a span with the first of `others` that overlaps it, and return the outcome."""
    for other in others:
        if other.start < span.end and span.start < other.end:
            if (other.start, other.end) != (span.start, span.end):
                return "wrong edges"
            return "right" if other.kind == span.kind else "wrong kind"
    return "missed"


def _write_errors(paper: Paper, ours: Metrics) -> None:
    paper.section("Errors")
    paper.text("""
        The hybrid's outcome for each gold span. A span is *seen* if the same words form one in the
        training part. *Wrong kind* is a type error, *wrong edges* is a boundary error, and *missed*
        means that no predicted span overlaps it.
        """)
    fractions: Metrics = {}
    for corpus, own in ours.items():
        outcomes = own["analysis"]["fates"]
        totals = {group: sum(counts.values()) for group, counts in outcomes.items()}
        fractions[corpus] = {
            g: [ratio(n, totals[g]) for n in outcomes[g].values()] for g in outcomes
        }
        rows = (
            [group, totals[group], *map(percent, row)] for group, row in fractions[corpus].items()
        )
        paper.table([corpus, "Spans", *map(str.capitalize, OUTCOMES)], rows)
        errors = {group: totals[group] - outcomes[group]["right"] for group in outcomes}
        commonest = max(list(OUTCOMES)[1:], key=outcomes["all"].get)
        paper.text(f"""
            In `{corpus}`, new spans are {percent(ratio(totals["new"], totals["all"]), digits=0)} of
            the spans and {percent(ratio(errors["new"], errors["all"]), digits=0)} of the errors.
            The commonest error is *{escape(commonest)}*.
            A further {own["analysis"]["invented"]:,} predicted spans overlap no gold span.
            """)

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(8.5, 5.2)
        panels = figure.subplots(2, 2).flat
        for axes, (corpus, groups) in zip(panels, fractions.items(), strict=True):
            for index, (outcome, colour) in enumerate(OUTCOMES.items()):
                lefts = [sum(filter(None, row[:index])) for row in groups.values()]
                widths = [row[index] or 0 for row in groups.values()]
                axes.barh(list(groups), widths, left=lefts, color=colour, label=outcome)
            axes.invert_yaxis()
            axes.set_title(corpus, loc="left")
        keys = axes.get_legend_handles_labels()
        figure.legend(*keys, loc="outside lower center", ncols=len(OUTCOMES), frameon=False)

    paper.picture("errors", "The same outcomes, as fractions of the gold spans.", draw)


report = NerReport()
