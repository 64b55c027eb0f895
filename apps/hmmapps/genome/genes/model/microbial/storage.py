"""The microbial finder's parameters in a model file. The keys are part of the file format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import START_CODONS, STOP_CODONS
from hmmapps.genome.genes.model.arrays import check_table
from hmmapps.genome.genes.model.kernels.codons import N_CODONS
from hmmapps.genome.genes.model.kernels.start_sites import N_SPACERS, RBS_LENGTH
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.scores.coding import N_FOLDS, GcCodingModel
from hmmapps.genome.genes.model.microbial.scores.lengths import N_DISTANCES
from hmmapps.genome.genes.model.microbial.scores.proteins import ProteinModel
from hmmapps.genome.genes.model.microbial.scores.start_sites import (
    N_DINUCLEOTIDES,
    PWM_WIDTH,
    StartSiteModel,
)
from hmmapps.genome.genes.model.network import Network

PRIOR_KIND = "typical-genes"

_SCORE_RANGE, _PROBABILITY_RANGE = (-40.0, 40.0), (1e-30, 1.0)


def pack_microbial(model: MicrobialModel) -> dict[str, Any]:
    return {
        "code": model.code,
        "coding": model.coding,
        "sites": _pack_start_sites(model.start_sites),
        "gaps": model.distances,
        "n_genes": model.n_genes,
        "coding_share": model.coding_density,
    }


def unpack_microbial(content: dict[str, Any]) -> MicrobialModel:
    if content["code"] not in STOP_CODONS or not isinstance(content["n_genes"], int):
        raise ValueError("its genetic code or its count of genes is damaged")
    return MicrobialModel(
        int(content["code"]),
        check_table(content, "coding", (N_FOLDS, N_CODONS, N_CODONS), _SCORE_RANGE, np.float32),
        _unpack_start_sites(content["sites"]),
        check_table(content, "gaps", (2, 2, N_DISTANCES), _PROBABILITY_RANGE),
        content["n_genes"],
        float(content["coding_share"]),
    )


def pack_prior(prior: PriorModel) -> dict[str, Any]:
    return {
        "coding": prior.coding.weights,
        "proteins": asdict(prior.proteins),
        "sites": [_pack_start_sites(sites) for sites in prior.start_sites],
        "gaps": prior.distances,
        "correction": list(prior.correction.layers),
        "confidence": list(prior.confidence.layers),
        "rna_words": prior.rna_kmers,
        "eukaryote": list(prior.eukaryote.layers),
    }


def unpack_prior(content: dict[str, Any]) -> PriorModel:
    """Open the shipped prior. No user's file is of this kind, so its tables are not checked."""
    return PriorModel(
        GcCodingModel(content["coding"]),
        ProteinModel(**content["proteins"]),
        tuple(_unpack_start_sites(sites) for sites in content["sites"]),
        content["gaps"],
        Network(tuple(content["correction"])),
        Network(tuple(content["confidence"])),
        content["rna_words"],
        Network(tuple(content["eukaryote"])),
    )


def _pack_start_sites(sites: StartSiteModel) -> dict[str, Any]:
    return {
        "codons": sites.start_codons,
        "motif": sites.rbs_motif,
        "background": sites.background,
        "spacers": sites.spacers,
        "by_place": sites.pwm,
    }


def _unpack_start_sites(content: dict[str, Any]) -> StartSiteModel:
    return StartSiteModel(
        check_table(content, "codons", (len(START_CODONS),), _SCORE_RANGE),
        check_table(content, "motif", (RBS_LENGTH, 4), _PROBABILITY_RANGE),
        check_table(content, "background", (4,), (1e-6, 1.0)),
        check_table(content, "spacers", (N_SPACERS + 1,), _PROBABILITY_RANGE),
        check_table(content, "by_place", (PWM_WIDTH, N_DINUCLEOTIDES), _SCORE_RANGE),
    )
