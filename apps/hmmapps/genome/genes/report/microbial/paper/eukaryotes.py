"""The paper's section on telling eukaryotic from microbial DNA."""

from hmmapps import Metrics
from hmmapps.genome.genes.report.microbial.eukaryotes import MICROBES, TRAINING_FRACTION
from hmmapps.reports import Paper, percent


def write_eukaryotes(paper: Paper, errors: Metrics) -> None:
    paper.section("Microbe or eukaryote")
    paper.text(f"""
        Each record goes to this finder or to the one with introns. The table counts those that go
        to the wrong one, when a random stretch is the whole input, and in assemblies of contigs of
        2 to 50 kb. The network that decides is fitted without the eukaryote, or without both
        yeasts, and without the microbe's genus. It gets {percent(TRAINING_FRACTION, digits=0)} as
        many examples as the shipped one, and its features, which were chosen on these species, come
        from the shipped prior.
        """)
    paper.table(
        ["Left out", *errors[MICROBES]],
        (
            [name, *(f"{each['wrong']} of {each['records']}" for each in row.values())]
            for name, row in errors.items()
        ),
    )
