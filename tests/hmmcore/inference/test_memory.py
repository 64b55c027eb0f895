"""Working memory does not grow with the length of a sequence."""

import tracemalloc

import numpy as np
import pytest

from hmmcore import HMM, Gaussian
from hmmcore.parallel import threads
from reference import sticky

MODEL = sticky(Gaussian(np.arange(8.0), np.ones(8)))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Each further thread has buffers of its own, which it makes when it first gets a job."""
    monkeypatch.setattr(threads, "_threads", 1)


def measure_bytes_per_step(call):
    peaks = []
    for steps in 8_000_000, 2_000_000, 8_000_000:  # The first run makes the lasting buffers.
        x = np.random.default_rng(0).normal(4, 2, steps).astype(np.float32)
        tracemalloc.start()
        call(x)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return (peaks[2] - peaks[1]) / 6_000_000


@pytest.mark.parametrize("call", [MODEL.log_likelihood, lambda x: MODEL.fit(x, max_iter=1)])
def test_likelihood_and_learning_take_no_memory_for_each_step(call):
    assert measure_bytes_per_step(call) < 1


def test_viterbi_takes_little_more_than_its_path():
    assert measure_bytes_per_step(MODEL.viterbi) < 4 + 1


def test_viterbi_takes_a_byte_for_each_state_and_step_if_paths_never_meet():
    model = HMM(MODEL.start, np.roll(np.eye(8), 1, axis=1), MODEL.emissions)
    assert measure_bytes_per_step(model.viterbi) < 4 + 8 + 1
