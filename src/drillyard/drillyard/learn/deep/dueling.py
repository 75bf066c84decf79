"""A dueling network, as a chain of dense layers. Its outputs are a state's value V and each action's advantage A.

The two streams are the halves of the last hidden layer: V reads one, and the advantages read the other.
"""

from collections.abc import Sequence

import numpy as np

from drillyard.learn.deep.backend import Tensor
from drillyard.learn.deep.networks import weights_of
from drillyard.policy.layers import Layer


def q_of_streams(outputs: Tensor) -> Tensor:
    """Q = V + A - mean(A), for outputs (..., 1 + actions). It is linear, so it is one product.

    >>> q_of_streams(np.array([[10.0, 1.0, 3.0]])).tolist()
    [[9.0, 11.0]]
    """
    actions = outputs.shape[-1] - 1
    return outputs @ np.vstack([np.ones(actions), np.eye(actions) - 1 / actions]).astype(np.float32)


def dueling_layers(q_network: Sequence[Layer], is_trained: bool) -> list[Layer]:
    """A trained network keeps its Q-values, so there both streams read all of the last hidden layer."""
    *hidden, last = q_network
    kernel = np.hstack([last.kernel.mean(axis=1, keepdims=True), last.kernel])
    if not is_trained:
        half = len(kernel) // 2
        kernel[half:, 0] = 0
        kernel[:half, 1:] = 0
    return [*hidden, last._replace(kernel=kernel, bias=np.append(last.bias.mean(), last.bias))]


def connections(first_layers: Sequence[Layer]) -> np.ndarray:
    """1 for each weight that may change, and 0 for those that would join the streams."""
    layers = [
        layer._replace(kernel=np.ones_like(layer.kernel), bias=np.ones_like(layer.bias))
        for layer in first_layers
    ]
    layers[-1].kernel[first_layers[-1].kernel == 0] = 0
    return weights_of(layers)


def as_q_network(layers: Sequence[Layer]) -> list[Layer]:
    """An ordinary network with the same Q-values."""
    *hidden, last = layers
    return [*hidden, last._replace(kernel=q_of_streams(last.kernel), bias=q_of_streams(last.bias))]
