"""The report on genes with introns."""

from collections.abc import Mapping

from hmmapps import Metrics
from hmmapps.genome.genes.evaluation.spliced import LEVELS
from hmmapps.genome.genes.report.spliced.augustus import Augustus
from hmmapps.genome.genes.report.spliced.comparison import (
    CROSS_VALIDATION,
    FORMS,
    TEST,
    evaluate_finder,
    train_ours,
)
from hmmapps.genome.genes.report.spliced.datasets import CONTIG, FOLDS, Dataset, load_dataset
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

OURS, AUGUSTUS = "ours", "AUGUSTUS"


class SplicedReport(Report):
    title = "Genes with introns"

    def __init__(self) -> None:
        self.data = ["fly-train", "fly-train-genes", "fly-test", "fly-test-genes"]
        self.seeds = {"bootstrap": 0}
        self.peers = [
            Peer(
                AUGUSTUS,
                lambda: evaluate_finder(Augustus, *self.load_datasets()),
                program="augustus",
            )
        ]
        # The fits stop after a set number of steps, so another processor decides a few exons anew.
        self.tolerances = {
            "*/reliability/*/count": Tolerance(10, 0.05),
            "*/reliability/*": Tolerance(0.2),
            "*/gene/*": Tolerance(0.025),
            "*": Tolerance(0.008),
        }

    def load_datasets(self) -> tuple[Dataset, Dataset]:
        return load_dataset("fly-train"), load_dataset("fly-test")

    def measure(self) -> Metrics:
        datasets = self.load_datasets()
        sizes = {
            part: {
                "genes": len(dataset.reference),
                "exons": sum(len(gene.parts) for gene in dataset.reference),
                "bases": dataset.genome.n_bases,
            }
            for part, dataset in zip(("training", "test"), datasets, strict=True)
        }
        return {"sizes": sizes, OURS: evaluate_finder(train_ours, *datasets)}

    def headline(self, ours: Metrics) -> str:
        nucleotide, exon, gene = (number(ours[OURS][TEST][level]["f1"]) for level in LEVELS)
        return (
            f"Trained on {ours['sizes']['training']['genes']} genes of the fly, the finder reaches "
            f"an F1 of {nucleotide} for bases, {exon} for exons and {gene} for whole genes."
        )

    def write(self, paper: Paper, ours: Metrics, peers: Mapping[str, Metrics]) -> None:
        paper.section("Question")
        paper.text("""
            A few hundred genes of a species are known. Can a generalised HMM learn from them to
            find the exons of the others, as well as AUGUSTUS does from the same genes?
            """)
        paper.section("Data")
        paper.text("""
            Genes of *Drosophila melanogaster*, each in a record of its own with up to 1 kb on
            either side. Their structures come from alignments of proteins.
            """)
        paper.table(
            ["Part", "Genes", "Exons", "Bases"],
            ([part, n["genes"], n["exons"], n["bases"]] for part, n in ours["sizes"].items()),
        )
        paper.credits()
        paper.section("Method")
        paper.text(f"""
            - **Ours** is `hmm genes train` with its defaults. It scores candidate exons by their
              splice sites, coding content and lengths, with weights fitted as in a conditional
              random field. So it is a generalised (semi-Markov) HMM, not a textbook one.
            - **AUGUSTUS** is trained by `etraining` with the settings of a new species. Its
              `optimize_augustus.pl`, which tunes those settings, is not run.

            Both may call any number of genes on both strands, partial ones included. A base
            matches if it codes on the same strand, an exon if both its ends are right, and a gene
            if all its exons are.

            Cross-validation has {FOLDS} folds of the training genes. Each is scored as it is;
            *joined* into one record of many genes; and with that record cut into *contigs* of
            {CONTIG // 1000} kb, which leaves partial genes.
            """)
        _write_results(paper, {**peers, OURS: ours[OURS]})
        paper.section("Confidence")
        calibration = ours[OURS][CROSS_VALIDATION]["calibration"]
        paper.text(f"""
            In cross-validation, an exon's posterior differs from the fraction of such exons that
            are right by {percent(calibration["expected_error"])} on average. A real exon that the
            labels lack counts as wrong.
            """)
        paper.picture(
            "calibration",
            "Exons' posteriors against the fraction that match.",
            lambda figure: draw_reliability(figure.subplots(), {OURS: calibration}),
        )
        paper.section("Limits")
        paper.text("""
            - Our settings were chosen by cross-validation on the training genes, which flatters
              those rows. The test genes had no part in any choice, but they are few.
            - The labels have one gene in each record. Long introns hold other ORFs, and a
              call on one counts as wrong, for both finders.
            - There is one species, and no long stretch between genes. On a whole chromosome more
              calls will be false, above all in transposons that are not masked.
            """)


def _write_results(paper: Paper, methods: Mapping[str, Metrics]) -> None:
    paper.section("Results")
    paper.text("F1, with 95% intervals from a bootstrap over records.")
    paper.table(
        ["Input", "Finder", "Bases", "Exons", "Genes"],
        (
            [
                form,
                name,
                *(number(scores[form][k]["f1"], scores[form][k]["interval"]) for k in LEVELS),
            ]
            for form in (TEST, *FORMS)
            for name, scores in methods.items()
        ),
    )
    estimates = {
        f"{level}s, {name}": (scores[TEST][level]["f1"], scores[TEST][level]["interval"])
        for level in LEVELS
        for name, scores in methods.items()
    }
    paper.picture(
        "accuracy",
        "F1 on the test genes, with 95% intervals.",
        lambda figure: draw_estimates(figure.subplots(), estimates),
    )
    paper.text("Recall and precision on the test genes:")
    paper.table(
        ["Level", "Finder", "Recall", "Precision"],
        (
            [
                level,
                name,
                number(scores[TEST][level]["recall"]),
                number(scores[TEST][level]["precision"]),
            ]
            for level in LEVELS
            for name, scores in methods.items()
        ),
    )


report = SplicedReport()
