"""Either kind of gene model in a model file, and the shipped models."""

from pathlib import Path
from typing import Any

from hmmapps import BadInputError, Metrics
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.storage import pack_microbial, unpack_microbial
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.shipped import SPECIES, locate_species
from hmmapps.genome.genes.model.spliced.storage import pack_spliced, unpack_spliced
from hmmapps.io.sources import PathLike

Model = MicrobialModel | SplicedModel


def pack_model(model: Model) -> dict[str, Any]:
    if isinstance(model, MicrobialModel):
        return pack_microbial(model)
    return {"spliced": pack_spliced(model)}


def unpack_model(content: dict[str, Any]) -> Model:
    return unpack_spliced(content["spliced"]) if "spliced" in content else unpack_microbial(content)


def summarise_model(model: Model) -> Metrics:
    facts = {"genetic_code": model.code, "training_genes": model.n_genes}
    if isinstance(model, MicrobialModel):
        motif = "".join("ACGT"[base] for base in model.start_sites.rbs_motif.argmax(axis=1))
        return {
            "model": "genes without introns",
            **facts,
            "coding_density": model.coding_density,
            "ribosome-binding_motif": motif,
        }
    return {
        "model": "genes with introns",
        **facts,
        "transposons": f"recognised by {len(model.repeats):,} 16-mers"
        if len(model.repeats)
        else "none known",
        "uses_CpG_islands": "yes" if model.has_islands else "no",
    }


def resolve_model_path(path: PathLike) -> PathLike:
    """Return the file of the shipped model that has this name, or else the path itself."""
    if not isinstance(path, str):
        return path
    if path in SPECIES or (path.lower() in SPECIES and not Path(path).exists()):
        return locate_species(path.lower())
    if path.isalpha() and not Path(path).exists():
        raise BadInputError(
            f"{path}: no such model file, and the shipped models are {', '.join(SPECIES)}; "
            "leave out -m to have one chosen or trained"
        )
    return path
