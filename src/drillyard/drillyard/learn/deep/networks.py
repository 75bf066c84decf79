"""Keras networks as pure functions of their weights, and the pure updates that learners share.

All weights lie in one vector. XLA compiles a kernel for each array that an update changes, and a short training
spends more time on that than on learning.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from drillyard.learn.deep.backend import Tensor, keras, tf
from drillyard.policy.layers import Layer

State = dict[str, Tensor]  # the "online" and any "target" weights, and Adam's "means" and "squares"
Network = Callable[[Tensor, Tensor], Tensor]

ADAM_BETA1 = 0.9
ADAM_EPSILON = 1e-7


def keras_model(layers: Sequence[Layer]) -> Any:
    """The same layers and weights, as a `keras.Sequential`."""
    dense_layers = [
        keras.layers.Dense(
            layer.output_size, layer.activation, trainable=not layer.frozen, kernel_initializer="zeros"
        )
        for layer in layers
    ]
    model = keras.Sequential([keras.Input((layers[0].input_size,)), *dense_layers])
    model.set_weights(_arrays(layers))
    return model


def pure_network(layers: Sequence[Layer]) -> Network:
    """A function from a vector of weights and inputs to outputs, with the shape of these layers."""
    model = keras_model(layers)
    examples = _arrays(layers)

    def network(weights: Tensor, inputs: Tensor) -> Tensor:
        parts = tf.split(weights, [example.size for example in examples])
        arrays = [tf.reshape(part, example.shape) for part, example in zip(parts, examples, strict=True)]
        outputs, _ = model.stateless_call(arrays, [], inputs)
        return outputs

    return network


def weights_of(layers: Sequence[Layer]) -> np.ndarray:
    """Each layer's kernel and then its bias, in one vector."""
    return np.concatenate([array.ravel() for array in _arrays(layers)])


def with_weights(layers: Sequence[Layer], weights: np.ndarray) -> list[Layer]:
    """The inverse of `weights_of`. Weights beyond those of the layers are ignored."""
    filled = []
    start = 0
    for layer in layers:
        middle = start + layer.kernel.size
        end = middle + layer.bias.size
        kernel = weights[start:middle].reshape(layer.kernel.shape)
        filled.append(layer._replace(kernel=kernel, bias=weights[middle:end]))
        start = end
    return filled


def as_state(arrays: Mapping[str, np.ndarray]) -> State:
    return {key: tf.constant(vector) for key, vector in arrays.items()}


def adam(state: State, gradient: Tensor, count: Tensor, rate: Tensor, beta2: float) -> State:
    """Update number `count`, from 1. It equals Keras's Adam, which has no pure form on TensorFlow."""
    count = tf.cast(count, tf.float32)
    bias_correction = tf.sqrt(1 - beta2**count) / (1 - ADAM_BETA1**count)
    step_size = rate * bias_correction
    means = blend(state["means"], gradient, 1 - ADAM_BETA1)
    squares = blend(state["squares"], gradient * gradient, 1 - beta2)
    online = state["online"] - step_size * means / (tf.sqrt(squares) + ADAM_EPSILON)
    return {"online": online, "means": means, "squares": squares}


def blend(old: Tensor, new: Tensor, share: Tensor | float) -> Tensor:
    """`old`, moved that share of the way to `new`: one step of a running average."""
    return old + share * (new - old)


def _arrays(layers: Sequence[Layer]) -> list[np.ndarray]:
    return [array for layer in layers for array in (layer.kernel, layer.bias)]
