"""A trained policy, on NumPy alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from drillyard.core.errors import InputError

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "elu": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
}


class Layer(NamedTuple):
    """activation(x @ kernel + bias), in float32. Training leaves a frozen layer as it is."""

    kernel: np.ndarray
    bias: np.ndarray
    activation: str
    frozen: bool = False


def forward(layers: Sequence[Layer], inputs: np.ndarray) -> np.ndarray:
    for layer in layers:
        inputs = inputs @ layer.kernel
        inputs += layer.bias
        inputs = ACTIVATIONS[layer.activation](inputs)
    return inputs


def initial_layers(rng: np.random.Generator, sizes: Sequence[int], output_scale: float = 1.0) -> list[Layer]:
    """ReLU layers and a linear last one, drawn as Keras draws them (Glorot uniform)."""
    layers = []
    for index, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
        is_last = index == len(sizes)
        limit = np.sqrt(6 / (inputs + outputs)) * (output_scale if is_last else 1)
        kernel = rng.uniform(-limit, limit, (inputs, outputs)).astype(np.float32)
        layers.append(Layer(kernel, np.zeros(outputs, np.float32), "linear" if is_last else "relu"))
    return layers


def is_wider(widths: Sequence[int], others: Sequence[int]) -> bool:
    """Whether a network with these hidden layers can hold one with the others, and has units to spare."""
    can_hold = len(widths) == len(others) and all(np.greater_equal(widths, others))
    return can_hold and sum(widths) > sum(others)


def widened(rng: np.random.Generator, layers: Sequence[Layer], widths: Sequence[int]) -> list[Layer]:
    """The same function, with hidden layers of these widths. No new unit is read until training says so."""
    fresh = initial_layers(rng, [len(layers[0].kernel), *widths, len(layers[-1].bias)])
    wider = []
    for old, (kernel, bias, *_) in zip(layers, fresh, strict=True):
        inputs, outputs = old.kernel.shape
        kernel[:inputs, :outputs] = old.kernel
        kernel[inputs:, :outputs] = 0
        bias[:outputs] = old.bias
        wider.append(old._replace(kernel=kernel, bias=bias))
    return wider


@dataclass(frozen=True)
class Policy:
    """Dense layers from raw observations to actions.

    A discrete policy takes the action with the highest output, and a continuous one the outputs themselves.
    A table is one layer with a row for each state, and its observations are row numbers.

    >>> mirror = Layer(np.array([[1, -1]], np.float32), np.zeros(2, np.float32), "linear")
    >>> Policy([mirror]).act([[3.0], [-2.0]])
    array([0, 1])
    """

    layers: Sequence[Layer]
    kind: Literal["discrete", "continuous", "table"] = "discrete"
    about: Mapping[str, Any] = field(default_factory=dict)  # the skill and settings that it was trained with

    def __post_init__(self) -> None:
        if self.kind not in ("discrete", "continuous", "table") or not self.layers:
            raise InputError(
                f"expected a discrete, continuous or table policy with layers, got {self.kind!r}"
            )
        width = None
        for number, (kernel, bias, activation, _) in enumerate(self.layers, start=1):
            if activation not in ACTIVATIONS:
                raise InputError(f"layer {number} uses {activation!r}; we support {', '.join(ACTIVATIONS)}")
            if kernel.ndim != 2 or bias.shape != kernel.shape[1:] or width not in (None, len(kernel)):
                raise InputError(f"layer {number} has the wrong shape, {kernel.shape}")
            if not (np.isfinite(kernel).all() and np.isfinite(bias).all()):
                raise InputError(f"layer {number} has weights that are not finite")
            width = len(bias)

    @property
    def input_size(self) -> int:
        return len(self.layers[0].kernel)

    @property
    def output_size(self) -> int:
        return len(self.layers[-1].bias)

    def outputs(self, observations: Any) -> np.ndarray:
        """The last layer's values, which for DQN are the Q-values."""
        if self.kind == "table":
            return self.layers[0].kernel[np.asarray(observations)]
        observations = np.asarray(observations, np.float32)
        if observations.shape[-1:] != (self.input_size,):
            raise InputError(
                f"the policy takes {self.input_size} values a row, got shape {observations.shape}"
            )
        if not np.isfinite(observations).all():
            raise InputError("the observations hold a value that is not finite")
        return forward(self.layers, observations)

    def act(self, observations: Any) -> np.ndarray:
        """The greedy action for each observation."""
        outputs = self.outputs(observations)
        return outputs if self.kind == "continuous" else outputs.argmax(axis=-1)

    def require_sizes(self, inputs: int, outputs: int) -> None:
        """Refuse a policy that was made for another task."""
        if (self.input_size, self.output_size) != (inputs, outputs):
            raise InputError(
                f"the model has the wrong shape: it maps {self.input_size} inputs to {self.output_size} "
                f"outputs, and this task has {inputs} and {outputs}"
            )
