"""Fit a `Network` by stochastic gradient ascent (Adam), to any objective of its outputs."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array, sigmoid
from hmmapps.genome.genes.model.network import Network

_RATE, _MOMENTUM, _SQUARE_MOMENTUM = 0.004, 0.9, 0.995


class Batch(NamedTuple):
    """The data of one step.

    Attributes:
        features: The network's input, shape (inputs, N).
        differentiate: Takes its outputs, and returns the objective's gradient in them, (N,).
    """

    features: Array
    differentiate: Callable[[Array], Array]


def fit_network(
    batches: Sequence[Batch], widths: Sequence[int], n_epochs: int, decay: float = 0.4
) -> Network:
    """Fit a network with hidden layers of these widths. Its output starts at zero."""
    rng = np.random.default_rng(0)
    sample = np.concatenate([batch.features[:, ::10] for batch in batches], axis=1)
    centres, scales = sample.mean(axis=1, keepdims=True), sample.std(axis=1, keepdims=True) + 0.01
    layers = [
        rng.normal(0, n_inputs**-0.5, (n_outputs, n_inputs + 1)).astype(np.float32)
        for n_inputs, n_outputs in pairwise([len(sample), *widths, 1])
    ]
    layers[-1][:] = 0
    network = Network(tuple(layers))
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(n_epochs)])
    for step, index in enumerate(order.tolist()):
        batch, rate = batches[index], _RATE * min(step / 50, 1) * (1 - step / len(order))
        activations = network.compute_activations((batch.features - centres) / scales)
        gradients = backpropagate(network, activations, batch.differentiate(activations[-1][0]))
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _SQUARE_MOMENTUM) * (gradient**2 - square)
            unbiased = square / (1 - _SQUARE_MOMENTUM ** (step + 1))
            layer += rate * mean / (np.sqrt(unbiased) + 1e-6)
            layer[:, :-1] *= 1 - rate * decay
    layers[0][:, :-1] /= scales.T
    layers[0][:, -1:] -= layers[0][:, :-1] @ centres
    return network


def backpropagate(network: Network, activations: list[Array], slopes: Array) -> list[Array]:
    """Return the gradient in each layer, given that in the outputs."""
    gradients, slopes = [], slopes[None].astype(activations[0].dtype)
    for layer, inputs in zip(network.layers[::-1], activations[-2::-1], strict=True):
        gradients.append(np.column_stack([slopes @ inputs.T, slopes.sum(axis=1)]))
        if layer is not network.layers[0]:
            slopes = np.dot(layer[:, :-1].T, slopes) * (inputs > 0)
    return gradients[::-1]


def differentiate_logistic(truth: Array, log_odds: Array) -> Array:
    """Return the gradient of the log likelihood of true or false labels."""
    return np.asarray(truth - sigmoid(log_odds))
