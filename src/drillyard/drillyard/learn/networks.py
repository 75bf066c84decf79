"""Keras networks as pure functions of their weights, and the pure updates that learners share."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from drillyard.learn.policy import Layer

Weights = list[tf.Tensor]
Network = Callable[[Weights, tf.Tensor], tf.Tensor]


def keras_model(layers: Sequence[Layer]) -> keras.Sequential:
    """The same layers and weights, in Keras."""
    dense = [
        keras.layers.Dense(len(bias), activation, trainable=not frozen, kernel_initializer="zeros")
        for _, bias, activation, frozen in layers
    ]
    model = keras.Sequential([keras.Input((len(layers[0].kernel),)), *dense])
    model.set_weights(weights_of(layers))
    return model


def pure_network(layers: Sequence[Layer]) -> Network:
    """A function from weights and inputs to outputs, with the shape of these layers."""
    model = keras_model(layers)
    return lambda weights, inputs: model.stateless_call(weights, [], inputs)[0]


def weights_of(layers: Sequence[Layer]) -> list[np.ndarray]:
    return [array for layer in layers for array in (layer.kernel, layer.bias)]


def with_weights(layers: Sequence[Layer], weights: Sequence[np.ndarray]) -> list[Layer]:
    return [
        layer._replace(kernel=np.asarray(kernel), bias=np.asarray(bias))
        for layer, kernel, bias in zip(layers, weights[::2], weights[1::2], strict=True)
    ]


def adam_moments(weights: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Adam's state before the first update: the first moments, then the second."""
    return [np.zeros_like(array) for array in weights] * 2


def adam(
    weights: Weights, moments: Weights, gradients: Weights, count: tf.Tensor, rate: tf.Tensor, beta2: float
) -> tuple[Weights, Weights]:
    """Update number `count`, from 1. It equals Keras's Adam, which has no pure form on TensorFlow."""
    count = tf.cast(count, tf.float32)
    size = rate * tf.sqrt(1 - beta2**count) / (1 - 0.9**count)
    means = blend(moments[: len(weights)], gradients, 0.1)
    squares = blend(moments[len(weights) :], [gradient * gradient for gradient in gradients], 1 - beta2)
    stepped = [
        array - size * mean / (tf.sqrt(square) + 1e-7)
        for array, mean, square in zip(weights, means, squares, strict=True)
    ]
    return stepped, means + squares


def blend(old: Weights, new: Weights, share: tf.Tensor | float) -> Weights:
    return [before + share * (after - before) for before, after in zip(old, new, strict=True)]
