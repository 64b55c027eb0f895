"""The microbial finder's entry points: find genes, train a model, and detect the genetic code."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import (
    GeneCalls,
    call_genes,
    measure_coding_density,
)
from hmmapps.genome.genes.model.microbial.candidates import (
    Candidates,
    find_candidates,
    lay_out_records,
)
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.storage import PRIOR_KIND, unpack_prior
from hmmapps.genome.genes.model.microbial.training import (
    CodeGuess,
    detect_code,
    self_train,
    train_supervised,
)
from hmmapps.genome.genes.model.strands import BothStrands
from hmmapps.io.model_files import read_model

MAX_MICROBIAL_BASES = 100_000_000
PRIOR_FILE = Path(__file__).parents[2] / "finder" / "typical.hmmz"

EUKARYOTE_ADVICE = "for a fly use -m fly, and for another eukaryote `hmm genes train --labels`"

_BASES_FOR_CODE, _N_PIECES = 100_000, 20
# Bacteria come out near 0.85, most of a fly under 0.4, and humans under 0.25.
_MIN_BASES_FOR_DENSITY, MIN_CODING_DENSITY = 20_000, 0.42


@cache
def load_shipped_prior() -> PriorModel:
    return read_model(PRIOR_FILE, PRIOR_KIND, unpack_prior)


class Findings(NamedTuple):
    """What the finder makes of some records.

    Attributes:
        calls: The genes.
        codes: Each record's genetic code, shape (records,).
        is_detected: For each record, whether the DNA showed its code, which is otherwise assumed
            or was given.
        coding_density: The fraction of the DNA that probable genes cover.
    """

    calls: GeneCalls
    codes: Array
    is_detected: Array
    coding_density: float


def find_genes(
    records: list[Record],
    model: MicrobialModel | None = None,
    code: int | None = None,
    min_confidence: float = 0.5,
    force: bool = False,
    closed: bool = False,
    prior: PriorModel | None = None,
) -> Findings:
    """Find the genes with a model, or by default by self-training on these records."""
    prior = model.prior if model else prior or load_shipped_prior()
    guess = guess_code(records, prior)
    if model and guess.is_certain and guess.code != model.code and not force:
        raise BadInputError(
            f"this DNA has genetic code {guess.code}, but the model is for code {model.code}; "
            "leave out -m to train on the DNA itself, or add --force"
        )
    is_detected = guess.is_detected and model is None and code is None
    candidates, code = prepare_candidates(
        records, model.code if model else code or guess.code, prior
    )
    if closed:
        candidates = candidates[candidates.is_complete]
    if model is None:
        model = _self_train_and_check(candidates, code, prior, force)
    elif not force:
        model = replace(model, coding_density=measure_coding_density(model, candidates))
        _check_density(candidates.dna, model.coding_density)
    return Findings(
        call_genes(model, candidates, min_confidence),
        np.full(len(records), code),
        np.full(len(records), is_detected),
        model.coding_density,
    )


def train_microbial(
    records: list[Record],
    code: int | None = None,
    reference: Array | None = None,
    force: bool = False,
) -> MicrobialModel:
    """Train on `reference`, rows of record, start, end and strand, or self-train without it."""
    prior = load_shipped_prior()
    candidates, code = prepare_candidates(records, code, prior)
    if reference is None:
        return _self_train_and_check(candidates, code, prior, force)
    is_annotated = candidates.is_among(reference)
    if 2 * np.count_nonzero(is_annotated) <= len(np.unique(reference, axis=0)):
        raise BadInputError(
            f"only {np.count_nonzero(is_annotated):,} of the {len(reference):,} known genes "
            f"run from a start to a stop under genetic code {code}; "
            "are the labels those of this DNA?"
        )
    return train_supervised(candidates, is_annotated, code, prior)


def prepare_candidates(
    records: list[Record], code: int | None, prior: PriorModel
) -> tuple[Candidates, int]:
    """Check the input, and return its candidate genes and the genetic code that they assume."""
    if code is not None and code not in (11, 4):
        raise BadInputError(f"the genetic code must be 11 or 4, not {code}")
    if sum(len(record.letters) for record in records) > MAX_MICROBIAL_BASES:
        raise BadInputError(
            f"a prokaryote's genome may have at most {MAX_MICROBIAL_BASES:,} bases; "
            f"{EUKARYOTE_ADVICE}"
        )
    code = code or guess_code(records, prior).code
    return find_candidates(lay_out_records(records), code, prior.coding), code


def guess_code(records: list[Record], prior: PriorModel | None = None) -> CodeGuess:
    sample = sample_genome(records, _BASES_FOR_CODE // _N_PIECES)
    return detect_code(lay_out_records(sample), prior or load_shipped_prior())


def _self_train_and_check(
    candidates: Candidates, code: int, prior: PriorModel, force: bool
) -> MicrobialModel:
    model = self_train(candidates, code, prior)
    if not force:
        _check_density(candidates.dna, model.coding_density)
    return model


def _check_density(dna: BothStrands, density: float) -> None:
    if dna.n_unambiguous >= _MIN_BASES_FOR_DENSITY and density < MIN_CODING_DENSITY:
        raise BadInputError(
            f"genes without introns cover only {density:.0%} of this DNA, so it is "
            f"unlikely to be of a bacterium, archaeon or phage; {EUKARYOTE_ADVICE}; "
            "--force goes on anyway"
        )


def sample_genome(records: list[Record], size: int) -> list[Record]:
    """Join pieces of `size` bases from all over the genome, so that no one plasmid decides."""
    letters = b"NNNNN".join(record.letters for record in records if len(record.letters) > 0)
    step = max(len(letters) // _N_PIECES, size)
    pieces = (letters[start : start + size] for start in range(0, len(letters), step))
    return [Record("", (b"" if step == size else b"NNNNN").join(pieces))]
