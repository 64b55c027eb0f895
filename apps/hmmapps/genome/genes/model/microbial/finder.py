"""The microbial finder's entry points: find genes, and train a model."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError, track
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.calling import GeneCalls, call_genes
from hmmapps.genome.genes.model.microbial.candidates import (
    Candidates,
    find_candidates,
    lay_out_records,
)
from hmmapps.genome.genes.model.microbial.checks import check_size
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.pooling.pools import (
    Assignment,
    assign_records,
    find_commonest,
)
from hmmapps.genome.genes.model.microbial.posteriors import shortlist_candidates
from hmmapps.genome.genes.model.microbial.storage import PRIOR_KIND, unpack_prior
from hmmapps.genome.genes.model.microbial.training import self_train, train_supervised
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.io.model_files import read_model
from hmmcore import map_in_threads

MIN_CONFIDENCE = 0.4  # Under a half, since a missed gene does more harm than a doubtful call.
PRIOR_FILE = Path(__file__).parents[2] / "finder" / "typical.hmmz"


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
    """

    calls: GeneCalls
    codes: Array
    is_detected: Array


@use_one_blas_thread()
def find_genes(
    records: list[Record],
    model: MicrobialModel | None = None,
    code: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    force: bool = False,
    closed: bool = False,
    prior: PriorModel | None = None,
    assignment: Assignment | None = None,
) -> Findings:
    """Find genes with a model or, by default, with one that each pool of like records self-trains.

    Args:
        records: One genome, or any mixture.
        model: A trained model, for all the records but those whose DNA rules out its code.
        code: The genetic code of all the records. By default each one's is detected.
        min_confidence: Genes above this are called.
        force: Whether to go on with DNA of another code than `model`.
        closed: Whether to allow no partial gene.
        prior: One to use in place of the shipped prior.
        assignment: That of these records, if it is at hand. All are taken as microbial.
    """
    check_size(sum(len(record.letters) for record in records))
    prior = prior or load_shipped_prior()
    assignment = assignment or assign_records(records, prior)
    codes, is_detected = assignment.choose_codes()
    if model and not force and (rival := assignment.find_rival_code(model.code)):
        raise BadInputError(
            f"this DNA has genetic code {rival}, but the model is for code {model.code}; "
            "leave out -m to train on the DNA itself, or add --force"
        )
    if code:
        codes, is_detected = np.full_like(codes, code), np.zeros_like(is_detected)
    elif model:
        is_detected = assignment.rules_out(model.code)
        codes = np.where(is_detected, codes, model.code)

    def call_pool(members: Array) -> GeneCalls:
        pool, pool_code = [records[k] for k in members.tolist()], int(codes[members[0]])
        shortlist, domain = prepare_pool(
            pool, pool_code, assignment.domains[members], prior, closed
        )
        if model and model.code == pool_code:
            pool_model = model
        else:
            pool_model = self_train(shortlist, pool_code, prior, domain)
        calls = call_genes(pool_model, shortlist, prior, min_confidence)
        return calls._replace(records=members[calls.records])

    pools = assignment.list_pools(codes)
    calls = track(map_in_threads(call_pool, pools), "finding genes", len(pools))
    columns = [np.concatenate(column) for column in zip(*calls, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return Findings(GeneCalls(*(column[order] for column in columns)), codes, is_detected)


def train_microbial(
    records: list[Record],
    code: int | None = None,
    reference: Array | None = None,
    assignment: Assignment | None = None,
) -> MicrobialModel:
    """Train on `reference`, rows of record, start, end and strand, or self-train without it."""
    prior = load_shipped_prior()
    assignment = assignment or assign_records(records, prior)
    if code is None:
        code = find_commonest(assignment.lengths, assignment.choose_codes()[0])
        # Records of another code would teach broken genes. Emptied, they keep their indices.
        is_other = assignment.rules_out(code)
        records = [
            record._replace(letters=b"") if other else record
            for record, other in zip(records, is_other, strict=True)
        ]
        if reference is not None:
            reference = reference[~is_other[reference[:, 0]]]
    shortlist, domain = prepare_pool(records, code, assignment.domains, prior)
    if reference is None:
        return self_train(shortlist, code, prior, domain)
    candidates = find_candidates(shortlist.dna, code, prior.coding)
    genes = candidates[candidates.is_among(reference)]
    if 2 * len(genes.ends) <= len(np.unique(reference, axis=0)):
        raise BadInputError(
            f"only {len(genes.ends):,} of the {len(reference):,} known genes "
            f"run from a start to a stop under genetic code {code}; "
            "are the labels those of this DNA?"
        )
    return train_supervised(genes, shortlist, code, prior, domain)


def prepare_pool(
    records: list[Record], code: int, domains: Array, prior: PriorModel, closed: bool = False
) -> tuple[Candidates, int]:
    """Return a pool's shortlist of candidates, and the domain of most of its DNA."""
    shortlist = shortlist_candidates(lay_out_records(records), code, prior, domains, closed)
    return shortlist, find_commonest(shortlist.dna.lengths, domains)


@use_one_blas_thread()
def assign_by_shipped_prior(records: list[Record]) -> Assignment:
    """Tell which records are eukaryotic, and the genetic code and the pool of the others."""
    return assign_records(records, load_shipped_prior())


def find_rival_code(records: list[Record], code: int) -> int | None:
    """Return the genetic code of this DNA if it rules out `code`, and otherwise None."""
    return assign_by_shipped_prior(records).find_rival_code(code)
