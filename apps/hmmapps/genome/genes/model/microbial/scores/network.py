"""A multilayer perceptron with one output."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array

_CHUNK = 4096  # rows at a time, which stay in the processor's cache


class Network(NamedTuple):
    """Affine layers with a rectifier (ReLU) between them.

    Attributes:
        layers: Each has shape (outputs, inputs + 1), as float32. Its last column is the bias.
    """

    layers: tuple[Array, ...]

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
