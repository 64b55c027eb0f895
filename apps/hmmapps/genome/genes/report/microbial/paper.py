"""The report of `hmm genes`."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING

from hmmapps import Metrics, ratio
from hmmapps.genome.genes.data.gene import Annotation
from hmmapps.genome.genes.evaluation.microbial import score_genes
from hmmapps.genome.genes.finder.rebuild import CODES
from hmmapps.genome.genes.report.microbial import finders
from hmmapps.genome.genes.report.microbial.scores import (
    BLOCK,
    count_errors_by_length,
    score_with_intervals,
)
from hmmapps.genome.genes.report.microbial.textbook import run_textbook_hmm
from hmmapps.reports import (
    Paper,
    Peer,
    Report,
    Tolerance,
    draw_estimates,
    draw_reliability,
    number,
    percent,
)
from hmmapps.reports.charts import OUR_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OURS, SHIPPED, TEXTBOOK, PYRODIGAL = "ours", "ours, as shipped", "textbook HMM", "pyrodigal"
VERIFIED = "ecoli", "mtb"


class GenesReport(Report):
    title = "Genes of bacteria"

    def __init__(self) -> None:
        labels = [f"{name}-genes" for name in CODES] + [f"{name}-verified" for name in VERIFIED]
        self.data = [*CODES, *labels]
        self.seeds = {"bootstrap": 0}
        self.peers = [Peer(PYRODIGAL, self._score_pyrodigal, package="pyrodigal")]
        # Scores are in single precision, so another processor may tip a few genes.
        self.tolerances = {
            "*/by_length/*": Tolerance(5, 0.02),
            "*/reliability/*/count": Tolerance(10, 0.05),
            "*/reliability/*": Tolerance(0.03),
            "*": Tolerance(0.003),
        }

    def measure(self) -> Metrics:
        genomes = {name: finders.load(name) for name in CODES}
        found = {
            n: finders.run_ours(g, finders.fit_prior_without(n)) for n, (g, _) in genomes.items()
        }
        pooled = score_genes((found[name], reference) for name, (_, reference) in genomes.items())
        return {
            "genomes": {
                name: {"bases": g.n_bases, "genes": len(reference), "found_code": found[name].code}
                for name, (g, reference) in genomes.items()
            },
            TEXTBOOK: self._score(lambda name: run_textbook_hmm(*genomes[name], CODES[name])),
            OURS: self._score(found.__getitem__),
            SHIPPED: self._score(lambda name: finders.run_ours(genomes[name][0])),
            "calibration": pooled["calibration"],
        }

    def _score_pyrodigal(self) -> Metrics:
        return self._score(lambda name: finders.run_pyrodigal(finders.load(name)[0], CODES[name]))

    def _score(self, find: Callable[[str], Annotation]) -> Metrics:
        figures, pairs = {}, []
        for name in CODES:
            _, reference = finders.load(name)
            pairs.append((found := find(name), reference))
            figures[name] = score_with_intervals(found, reference)
            if name in VERIFIED:
                verified = score_genes([(found, finders.load(name, "verified")[1])])
                figures[name]["verified_starts"] = verified["exact_starts"]
        return figures | {"by_length": count_errors_by_length(pairs)}

    def headline(self, ours: Metrics) -> str:
        return (
            f"With no labels, the finder reaches a mean F1 of {number(_mean_f1(ours[OURS]))} on "
            f"{len(CODES)} genomes. The textbook HMM, with labels, reaches "
            f"{number(_mean_f1(ours[TEXTBOOK]))}."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        paper.section("Question")
        paper.text("""
            A new bacterial genome comes with no known genes to learn from. Can an HMM that trains
            itself on the bare DNA find them as well as Prodigal, the usual tool?
            """)
        paper.section("Data")
        paper.text("""
            *Escherichia coli*, *Bacillus subtilis*, *Mycobacterium tuberculosis* and *Mycoplasma
            genitalium*, with their annotated genes, less the pseudogenes. For two of them, some
            starts have been verified by experiment.
            """)
        paper.table(
            ["Genome", "Bases", "Known genes", "Genetic code", "Code that we found"],
            (
                [n, g["bases"], g["genes"], CODES[n], g["found_code"]]
                for n, g in ours["genomes"].items()
            ),
        )
        paper.credits()
        paper.section("Method")
        paper.text("""
            - **Ours** is a generalised (semi-Markov) HMM with weighted scores, whose segments are
              candidate genes. It detects the genetic code, and self-trains on the genome from a
              prior. That is fitted here on the other three genomes. **As shipped**, it has seen
              all four.
            - The **textbook HMM** has a state for each codon position, on each strand, and states
              for start and stop codons. It emits each base given the two before, and its genes
              cannot overlap. It is trained on the known genes of one half of a genome, and labels
              the other half.
            - **pyrodigal** gives Prodigal's calls. It trains itself, and is told the code.

            A call matches a known gene that has its strand and 3' end. *Exact starts* are the
            fraction of matches that also have its 5' end.
            """)
        methods = {TEXTBOOK: ours[TEXTBOOK], **peers, OURS: ours[OURS], SHIPPED: ours[SHIPPED]}
        _write_results(paper, methods)
        _write_errors(paper, {name: methods[name] for name in [*peers, OURS]}, ours["calibration"])
        paper.section("Limits")
        paper.text("""
            - The finder's weights and thresholds were chosen on these same genomes, verified starts
              included, so even the fairer of our two rows is somewhat flattered. Prodigal's authors
              too had these species at hand.
            - Annotations are partly made by gene finders. A call on a pseudogene counts as wrong.
            - These are finished genomes of bacteria. The manual's page on `hmm genes` has figures
              for drafts and for short input. No archaeon or phage is scored.
            """)


def _mean_f1(method: Metrics) -> float:
    return fmean(method[name]["f1"] for name in CODES)


def _sum_over_lengths(method: Metrics, key: str) -> int:
    return sum(counts[key] for counts in method["by_length"].values())


def _write_results(paper: Paper, methods: Mapping[str, Metrics]) -> None:
    paper.section("Results")
    paper.text(f"In brackets are 95% intervals, from a bootstrap over blocks of {BLOCK:,} bases.")
    paper.table(
        ["Genome", "Finder", "Recall", "Precision", "F1", "Exact starts", "Of verified starts"],
        (
            [name, title, result[name]["recall"], result[name]["precision"]]
            + [
                number(result[name][key], result[name][f"{key}_interval"])
                for key in ("f1", "exact_starts")
            ]
            + [result[name].get("verified_starts", "")]
            for name in CODES
            for title, result in methods.items()
        ),
    )
    errors = {title: 1 - _mean_f1(result) for title, result in methods.items()}
    baselines = {title: error for title, error in errors.items() if title not in (OURS, SHIPPED)}
    removed = {title: percent(1 - errors[OURS] / e, digits=0) for title, e in baselines.items()}
    paper.text("The error is one minus F1, averaged over the genomes.")
    paper.table(
        ["Finder", "Error", "Fraction of it that ours removes"],
        (
            [title, number(error, digits=4), removed.get(title, "")]
            for title, error in errors.items()
        ),
    )

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(8.5, 3.4)
        grid = figure.subplots(2, len(CODES), sharex="row", sharey=True)
        for panels, key, label in zip(
            grid, ("f1", "exact_starts"), ("F1", "exact starts"), strict=True
        ):
            for axes, name in zip(panels, CODES, strict=True):
                result = {t: (m[name][key], m[name][f"{key}_interval"]) for t, m in methods.items()}
                draw_estimates(axes, result, OURS)
                axes.locator_params(axis="x", nbins=3)
                axes.set_title(f"{name}: {label}", loc="left", size=9)

    paper.picture("scores", "F1 and exact starts, with 95% intervals.", draw)


def _write_errors(paper: Paper, methods: Mapping[str, Metrics], calibration: Metrics) -> None:
    paper.section("Errors")
    paper.text("By length in bases, over all the genomes.")
    paper.table(
        ["Length", "Finder", "Known genes", "Missed", "Calls", "Wrong calls"],
        (
            [length, title, *method["by_length"][length].values()]
            for length in methods[OURS]["by_length"]
            for title, method in methods.items()
        ),
    )
    bins = list(methods[OURS]["by_length"].values())

    def format_short_fraction(key: str) -> str:
        return percent(ratio(*(sum(b[key] for b in part) for part in (bins[:2], bins))), digits=0)

    known, missed, wrong = map(format_short_fraction, ("known", "missed", "wrong"))
    totals = "; ".join(
        f"{title} misses {_sum_over_lengths(method, 'missed'):,} "
        f"and makes {_sum_over_lengths(method, 'wrong'):,} wrong calls"
        for title, method in methods.items()
    )
    paper.text(f"""
        In all, {totals}.
        A short gene holds little evidence. The two shortest classes are {known} of the known
        genes, but {missed} of those that we miss, and {wrong} of our wrong calls. The mean gap
        between our stated confidence and the fraction of such calls that are right is
        {percent(calibration["expected_error"])}.
        """)
    caption = "Recall by length, and the calibration of our confidences."
    paper.picture("errors", caption, partial(_draw_errors, methods, calibration))


def _draw_errors(methods: Mapping[str, Metrics], calibration: Metrics, figure: "Figure") -> None:
    figure.set_size_inches(8.5, 3.2)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    for title, result in methods.items():
        recall = [1 - b["missed"] / b["known"] for b in result["by_length"].values()]
        colour = OUR_COLOUR if title == OURS else "0.5"
        left.plot(list(result["by_length"]), recall, "o-", ms=4, color=colour, label=title)
    left.set(xlabel="length of the known gene, bases", ylabel="recall", ylim=(0, 1.02))
    left.legend(frameon=False, loc="lower right")
    draw_reliability(right, {OURS: calibration})
    right.set(xlim=(0.4, 1.02), ylim=(0.4, 1.02), aspect="equal")


report = GenesReport()
