"""Keras networks as pure functions of their weights, and the pure updates that learners share.

All weights lie in one vector. XLA compiles a kernel for each array that an update changes, and a short training
spends more time on that than on learning.
"""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from drillyard.policy.policy import Layer

State = dict[str, tf.Tensor]  # the online and target weights, and Adam's means and squares
Network = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def keras_model(layers: Sequence[Layer]) -> keras.Sequential:
    """The same layers and weights, in Keras."""
    dense = [
        keras.layers.Dense(len(bias), activation, trainable=not frozen, kernel_initializer="zeros")
        for _, bias, activation, frozen in layers
    ]
    model = keras.Sequential([keras.Input((len(layers[0].kernel),)), *dense])
    model.set_weights(_arrays(layers))
    return model


def pure_network(layers: Sequence[Layer]) -> Network:
    """A function from a vector of weights and inputs to outputs, with the shape of these layers."""
    model, like = keras_model(layers), _arrays(layers)

    def network(weights: tf.Tensor, inputs: tf.Tensor) -> tf.Tensor:
        parts = tf.split(weights, [array.size for array in like])
        arrays = [tf.reshape(part, array.shape) for part, array in zip(parts, like, strict=True)]
        return model.stateless_call(arrays, [], inputs)[0]

    return network


def weights_of(layers: Sequence[Layer]) -> np.ndarray:
    return np.concatenate([array.ravel() for array in _arrays(layers)])


def with_weights(layers: Sequence[Layer], weights: np.ndarray) -> list[Layer]:
    filled, start = [], 0
    for layer in layers:
        middle = start + layer.kernel.size
        end = middle + layer.bias.size
        kernel = weights[start:middle].reshape(layer.kernel.shape)
        filled.append(layer._replace(kernel=kernel, bias=weights[middle:end]))
        start = end
    return filled


def adam(state: State, gradient: tf.Tensor, count: tf.Tensor, rate: tf.Tensor, beta2: float) -> State:
    """Update number `count`, from 1. It equals Keras's Adam, which has no pure form on TensorFlow."""
    count = tf.cast(count, tf.float32)
    size = rate * (tf.sqrt(1 - beta2**count) / (1 - 0.9**count))
    means = blend(state["means"], gradient, 0.1)
    squares = blend(state["squares"], gradient * gradient, 1 - beta2)
    online = state["online"] - size * means / (tf.sqrt(squares) + 1e-7)
    return {"online": online, "means": means, "squares": squares}


def blend(old: tf.Tensor, new: tf.Tensor, share: tf.Tensor | float) -> tf.Tensor:
    return old + share * (new - old)


def _arrays(layers: Sequence[Layer]) -> list[np.ndarray]:
    return [array for layer in layers for array in (layer.kernel, layer.bias)]
