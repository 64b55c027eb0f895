import pytest

from families import SimulatedFamily, save_text, to_fasta, to_stockholm
from hmmapps.genome.profile import adapter


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """An alignment, its model, and proteins that are named after how many domains they hold."""
    folder, clan = tmp_path_factory.mktemp("clan"), SimulatedFamily(0)
    adapter.train(
        save_text(folder / "clan.sto", to_stockholm(clan.rows())), output=folder / "clan.hmmz"
    )
    proteins = {f"none{n}": clan.draw_random(200) for n in range(300)}
    proteins |= {
        f"one{n}": clan.draw_random(50) + clan.member() + clan.draw_random(70) for n in range(10)
    }
    proteins["three"] = (
        clan.draw_random(10) + clan.ancestor * 2 + clan.draw_random(100) + clan.ancestor
    )
    proteins["ambiguous"] = "XXB" + clan.ancestor[:30] + "XZJU" + clan.ancestor[34:]
    save_text(folder / "proteins.faa", to_fasta(proteins))
    return folder


@pytest.fixture
def search(folder):
    return folder / "proteins.faa", "-m", folder / "clan.hmmz"
