"""Finding genes without introns: a generalised HMM that trains itself on the genome."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.codes import STOPS
from hmmapps.genome.genes.model.microbial.calling import Found, called, coding_share
from hmmapps.genome.genes.model.microbial.candidates import Candidates, candidates_in
from hmmapps.genome.genes.model.microbial.dna import Dna
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.model import GeneModel, Typical
from hmmapps.genome.genes.model.microbial.storage import packed, unpacked, unpacked_typical
from hmmapps.genome.genes.model.microbial.training import (
    CodeGuess,
    likeliest_code,
    self_trained,
    trained_on,
)
from hmmapps.io.model_files import read_model

__all__ = ["Found", "GeneModel", "find_genes", "guess_code", "packed", "train", "unpacked"]

MOST_BASES = 100_000_000
TYPICAL_FILE = Path(__file__).parents[2] / "finder" / "typical.hmmz"
TYPICAL_KIND = "typical-genes"

FOR_EUKARYOTES = "for a fly use -m fly, and for another eukaryote `hmm genes train --labels`"

_BASES_FOR_THE_CODE, _PIECES = 100_000, 20
# Bacteria come out near 0.85, most of a fly under 0.4, and humans under 0.25.
_BASES_TO_TELL, LEAST_CODING = 20_000, 0.42


@cache
def shipped_typical() -> Typical:
    return read_model(TYPICAL_FILE, TYPICAL_KIND, unpacked_typical)


def find_genes(
    records: list[Record],
    model: GeneModel | None = None,
    code: int | None = None,
    least_confidence: float = 0.5,
    force: bool = False,
    typical: Typical | None = None,
) -> tuple[GeneModel, Found]:
    """The genes of one genome, and the model that found them: by default, one trained on it.

    Unless `force` is given, the model's `coding_share` is that of this genome.
    """
    typical = model.typical if model else typical or shipped_typical()
    candidates, code = prepared(records, model.code if model else code, typical)
    if model is None:
        model = _self_trained(candidates, code, typical, force)
    elif not force:
        model = replace(model, coding_share=coding_share(model, candidates))
        _check_dense(candidates.dna, model.coding_share)
    return model, called(model, candidates, least_confidence)


def train(
    records: list[Record], code: int | None = None, known: Array | None = None, force: bool = False
) -> GeneModel:
    """`known` has a row for each gene: its record, start, end and strand, as in `Found`."""
    typical = shipped_typical()
    candidates, code = prepared(records, code, typical)
    if known is None:
        return _self_trained(candidates, code, typical, force)
    is_known = candidates.among(known)
    if 2 * np.count_nonzero(is_known) <= len(np.unique(known, axis=0)):
        raise BadInputError(
            f"only {np.count_nonzero(is_known):,} of the {len(known):,} known genes run from a "
            f"start to a stop under genetic code {code}; are the labels those of this DNA?"
        )
    return trained_on(candidates, is_known, code, typical)


def prepared(records: list[Record], code: int | None, typical: Typical) -> tuple[Candidates, int]:
    if code is not None and code not in STOPS:
        raise BadInputError(f"the genetic code must be 11 or 4, not {code}")
    if sum(len(record.letters) for record in records) > MOST_BASES:
        raise BadInputError(
            f"a prokaryote's genome may have at most {MOST_BASES:,} bases; {FOR_EUKARYOTES}"
        )
    code = code or guess_code(records, typical).code
    return candidates_in(Dna(records), code, typical.coding), code


def guess_code(records: list[Record], typical: Typical | None = None) -> CodeGuess:
    return likeliest_code(
        Dna(sample_of(records, _BASES_FOR_THE_CODE // _PIECES)), typical or shipped_typical()
    )


def _self_trained(candidates: Candidates, code: int, typical: Typical, force: bool) -> GeneModel:
    model = self_trained(candidates, code, typical)
    if not force:
        _check_dense(candidates.dna, model.coding_share)
    return model


def _check_dense(dna: Dna, share: float) -> None:
    if dna.n_known >= _BASES_TO_TELL and share < LEAST_CODING:
        raise BadInputError(
            f"genes without introns cover only {share:.0%} of this DNA, so it is "
            f"unlikely to be of a bacterium, archaeon or phage; {FOR_EUKARYOTES}; "
            "--force goes on anyway"
        )


def sample_of(records: list[Record], size: int) -> list[Record]:
    """Pieces from all over the genome, so that no one plasmid or prophage decides."""
    letters = b"NNNNN".join(record.letters for record in records if len(record.letters) > 0)
    step = max(len(letters) // _PIECES, size)
    pieces = (letters[start : start + size] for start in range(0, len(letters), step))
    return [Record("", (b"" if step == size else b"NNNNN").join(pieces))]
