"""The shipped models. `python -m hmmapps.genome.genes.species.rebuild` makes them."""

from functools import cache
from pathlib import Path

from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.storage import unpack_spliced
from hmmapps.io.model_files import read_model

SPECIES = "human", "fly", "worm", "arabidopsis", "yeast", "pombe", "zymoseptoria", "plasmodium"
FOLDER = Path(__file__).parent


def locate_species(name: str) -> Path:
    return FOLDER / f"{name}.hmmz"


@cache
def load_species(name: str) -> SplicedModel:
    return read_model(locate_species(name), "genes", lambda file: unpack_spliced(file["spliced"]))


def load_all_species() -> dict[str, SplicedModel]:
    return {name: load_species(name) for name in SPECIES}
