"""The paper's section on genetic codes. Its figures count records by the code that they got."""

from collections.abc import Mapping

from hmmapps import Metrics
from hmmapps.genome.genes.data.genetic_codes import USUAL_CODE
from hmmapps.genome.genes.report.microbial.codes import READS, RECODED_BASES
from hmmapps.reports import Paper, escape, percent


def write_codes(paper: Paper, codes: Metrics) -> None:
    paper.section("Genetic codes")
    _write_natural(paper, codes["annotated"], codes["unannotated"])
    paper.text("In the mixtures, each piece gets a code of its own.")
    paper.table(
        ["Input", "True code", "Pieces", "Right", "Others"],
        (
            [trial, code, sum(found.values()), _format_right(found, code), _list(found, code)]
            for trial, by_code in codes["mixed"].items()
            for code, found in by_code.items()
        ),
    )
    _write_recoded(paper, codes["recoded"])


def _write_natural(paper: Paper, annotated: Metrics, unannotated: Metrics) -> None:
    wrong = [name for name, each in annotated.items() if _list(each["found"], each["code"])]
    paper.text(f"""
        Every record has the right code in {len(annotated) - len(wrong)} of the {len(annotated)}
        annotated genomes, phages and plasmids. The table has the exceptions, those of unusual
        codes, and the DNA without annotation, whose codes are as its sources state them. One record
        gets one code, so a phage that has two cannot be right. {escape(READS)} is real reads of a
        metagenome, nearly all of which should have code {USUAL_CODE}.
        """)
    shown = {n: e for n, e in annotated.items() if n in wrong or e["code"] != str(USUAL_CODE)}
    paper.table(
        ["Input", "True code", "Records", "Right", "Others"],
        (
            [
                name,
                each["code"] or "unknown",
                sum(each["found"].values()),
                _format_right(each["found"], each["code"]),
                _list(each["found"], each["code"]),
            ]
            for name, each in (shown | unannotated).items()
        ),
    )


def _write_recoded(paper: Paper, recoded: Metrics) -> None:
    def format_right(rows: list[Metrics]) -> str:
        right = sum(row["found"].get(row["code"], 0) for row in rows)
        return f"{right} of {sum(sum(row['found'].values()) for row in rows)}"

    totals = " and ".join(f"{format_right(rows)} {kind}" for kind, rows in recoded.items())
    paper.text(f"""
        To **recode** a genome or phage of code {USUAL_CODE}, up to {RECODED_BASES // 1000} kb of it
        is rewritten with the same proteins. The freed stop codon becomes TAA, and it replaces a
        fraction of the codons of its new amino acid: tryptophan in code 4, glutamine in 15 and
        glycine in 25. The code is right in {totals}.
        """)
    paper.table(
        ["Code", "Fraction", *(t for kind in recoded for t in (f"Right, {kind}", "Others"))],
        (
            [rows[0]["code"], percent(rows[0]["fraction"], digits=0)]
            + [cell for r in rows for cell in (format_right([r]), _list(r["found"], r["code"]))]
            for rows in zip(*recoded.values(), strict=True)
        ),
    )


def _format_right(found: Mapping[str, int], code: str) -> str:
    return percent(found.get(code, 0) / sum(found.values()) if code else None)


def _list(found: Mapping[str, int], but: str) -> str:
    return ", ".join(f"{count:,} as {code}" for code, count in found.items() if code != but)
