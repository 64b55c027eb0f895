"""Fit the shipped `PriorModel`: `python -m hmmapps.genome.genes.finder.rebuild OUTPUT`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hmmapps.genome.genes.finder.corpus import Specimen, load_corpus, split_by_genus
from hmmapps.genome.genes.finder.domains import add_eukaryote_model, load_eukaryotes
from hmmapps.genome.genes.finder.networks import collect_examples, fit_confidence, fit_correction
from hmmapps.genome.genes.finder.tables import count_specimen, fit_tables
from hmmapps.genome.genes.model.microbial.finder import PRIOR_FILE
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.storage import PRIOR_KIND, pack_prior
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.io.model_files import write_model

_N_FOLDS = 4


@use_one_blas_thread()
def fit_prior(corpus: Sequence[Specimen]) -> PriorModel:
    """Fit the prior to specimens of two genera or more. It takes all DNA as microbial.

    The networks learn how far to trust the tables on a genus that the tables have not seen.
    """
    counts, examples = [count_specimen(specimen) for specimen in corpus], []
    for genera in split_by_genus(corpus, _N_FOLDS):
        tables = fit_tables([each for each in counts if each.specimen.genus not in genera])
        examples += collect_examples([each for each in corpus if each.genus in genera], tables)
    correction = fit_correction(examples)
    confidence = fit_confidence(examples, correction)
    return replace(fit_tables(counts), correction=correction, confidence=confidence)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit the gene finder's prior.")
    parser.add_argument("output", type=Path, help=f"the shipped file is {PRIOR_FILE}")
    output = parser.parse_args(arguments).output
    corpus = load_corpus()
    prior = add_eukaryote_model(fit_prior(corpus), corpus, load_eukaryotes())
    write_model(output, PRIOR_KIND, pack_prior(prior))


if __name__ == "__main__":
    main()
