import pytest


@pytest.fixture(autouse=True)
def no_data_of_this_machine(tmp_path, monkeypatch):
    monkeypatch.delenv("HMM_DATA", raising=False)
    monkeypatch.setenv("HMM_CACHE", str(tmp_path / "cache"))
