"""Either kind of gene model in a model file, and the shipped models."""

from pathlib import Path
from typing import Any

from hmmapps import BadInputError
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.storage import pack_microbial, unpack_microbial
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.storage import pack_spliced, unpack_spliced
from hmmapps.io.model_files import read_model
from hmmapps.io.sources import PathLike

Model = MicrobialModel | SplicedModel

# Made by the command under "The fly model" in docs/spliced-genes.md.
SHIPPED_MODELS = {"fly": Path(__file__).parent / "spliced" / "fly.hmmz"}


def pack_model(model: Model) -> dict[str, Any]:
    if isinstance(model, MicrobialModel):
        return pack_microbial(model)
    return {"spliced": pack_spliced(model)}


def unpack_model(content: dict[str, Any]) -> Model:
    return unpack_spliced(content["spliced"]) if "spliced" in content else unpack_microbial(content)


def resolve_model_path(path: PathLike) -> PathLike:
    """Return the file of the shipped model that has this name, or else the path itself."""
    if not isinstance(path, str):
        return path
    if path.isalpha() and not Path(path).exists() and path not in SHIPPED_MODELS:
        raise BadInputError(
            f"{path}: no such model file, and of shipped models there is only "
            f"{', '.join(SHIPPED_MODELS)}; `hmm genes train --labels` makes one for a species"
        )
    return SHIPPED_MODELS.get(path, path)


def load_fly_model() -> SplicedModel:
    return read_model(SHIPPED_MODELS["fly"], "genes", lambda file: unpack_spliced(file["spliced"]))
