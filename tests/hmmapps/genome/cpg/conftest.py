import gzip

import pytest

import hmmdata


@pytest.fixture(scope="session")
def dna():
    text = gzip.decompress(hmmdata.fetch("sample-dna").read_bytes()).decode()
    return "".join(text.splitlines()[1:])
