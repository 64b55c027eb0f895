"""A multilayer perceptron with one output."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from hmmapps.genome.genes.model.arrays import Array

_CHUNK = 4096  # rows at a time, which stay in the processor's cache
_THREAD_POOLS = ThreadpoolController()


@contextmanager
def use_one_blas_thread() -> Iterator[None]:
    """The matrices are small, so more BLAS threads would only spin and slow our own threads."""
    with _THREAD_POOLS.limit(limits=1, user_api="blas"):
        yield


class Network(NamedTuple):
    """Affine layers with a rectifier (ReLU) between them.

    Attributes:
        layers: Each has shape (outputs, inputs + 1), as float32. Its last column is the bias.
    """

    layers: tuple[Array, ...]

    @property
    def n_inputs(self) -> int:
        return int(self.layers[0].shape[1]) - 1

    def compute_activations(self, features: Array) -> list[Array]:
        """Return `features`, of shape (inputs, N), and then the outputs of each layer."""
        activations = [features]
        for layer in self.layers:
            outputs = layer[:, :-1] @ activations[-1]
            outputs += layer[:, -1:]
            activations.append(
                outputs if layer is self.layers[-1] else outputs.clip(0, None, outputs)
            )
        return activations

    def evaluate(self, features: Array) -> Array:
        """Return the output for each column of `features`: shape (N,)."""
        chunks = np.array_split(features, features.shape[1] // _CHUNK + 1, axis=1)
        return np.concatenate([self.compute_activations(chunk)[-1][0] for chunk in chunks])
