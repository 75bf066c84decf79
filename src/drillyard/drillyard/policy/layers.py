"""Dense layers in NumPy."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
}


class Layer(NamedTuple):
    """activation(x @ kernel + bias), in float32. Training leaves a frozen layer as it is."""

    kernel: np.ndarray  # (inputs, outputs)
    bias: np.ndarray  # (outputs,)
    activation: str
    frozen: bool = False

    @property
    def input_size(self) -> int:
        return len(self.kernel)

    @property
    def output_size(self) -> int:
        return len(self.bias)


def forward(layers: Sequence[Layer], inputs: np.ndarray) -> np.ndarray:
    """The last layer's values (..., outputs), for `inputs` (..., inputs)."""
    values = inputs
    for layer in layers:
        values = values @ layer.kernel
        values += layer.bias
        values = ACTIVATIONS[layer.activation](values)
    return values


def initial_layers(
    rng: np.random.Generator, sizes: Sequence[int], output_scale: float = 1.0, activation: str = "relu"
) -> list[Layer]:
    """Hidden layers and a linear last one, drawn as Keras draws them (Glorot uniform).

    `sizes` are the numbers of inputs, of each hidden layer's units, and of outputs.
    """
    *hidden, last = pairwise(sizes)
    layers = [_glorot_layer(rng, shape, activation, scale=1.0) for shape in hidden]
    return [*layers, _glorot_layer(rng, last, "linear", output_scale)]


def unfrozen(layers: Sequence[Layer]) -> list[Layer]:
    return [layer._replace(frozen=False) for layer in layers]


def is_wider(widths: Sequence[int], others: Sequence[int]) -> bool:
    """Whether a network with these hidden layers can hold one with the others, and has units to spare."""
    can_hold = len(widths) == len(others) and all(np.greater_equal(widths, others))
    return can_hold and sum(widths) > sum(others)


def widened(rng: np.random.Generator, layers: Sequence[Layer], widths: Sequence[int]) -> list[Layer]:
    """The same function, with hidden layers of these widths. No new unit is read until training says so."""
    fresh_layers = initial_layers(rng, [layers[0].input_size, *widths, layers[-1].output_size])
    wider = []
    for old, fresh in zip(layers, fresh_layers, strict=True):
        fresh.kernel[: old.input_size, : old.output_size] = old.kernel
        fresh.kernel[old.input_size :, : old.output_size] = 0
        fresh.bias[: old.output_size] = old.bias
        wider.append(old._replace(kernel=fresh.kernel, bias=fresh.bias))
    return wider


def _glorot_layer(rng: np.random.Generator, shape: tuple[int, int], activation: str, scale: float) -> Layer:
    inputs, outputs = shape
    limit = np.sqrt(6 / (inputs + outputs)) * scale
    kernel = rng.uniform(-limit, limit, shape).astype(np.float32)
    return Layer(kernel, np.zeros(outputs, np.float32), activation)
