import pytest

import hmmcore
from hmmcore.inference.tiling import plans


@pytest.fixture(params=["whole", "tiled"])
def tiling(request, monkeypatch):
    """Runs a test twice, once with tiles so small that short inputs span several."""
    if request.param == "tiled":
        monkeypatch.setattr(plans, "_CACHED_CELLS", 1)
        monkeypatch.setattr(plans, "_MAX_CELLS", 1)


@pytest.fixture
def threads():
    before = hmmcore.get_threads()
    yield hmmcore.set_threads
    hmmcore.set_threads(before)
