"""A trained policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.policy.interface import Interface
from drillyard.policy.layers import ACTIVATIONS, Layer, forward

Kind = Literal["discrete", "continuous", "table"]
KINDS = get_args(Kind)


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
    kind: Kind = "discrete"
    about: Mapping[str, Any] = field(default_factory=dict)  # the skill and settings that it was trained with
    interface: Interface | None = None  # None if its file does not say

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"expected a discrete, continuous or table policy, got {self.kind!r}")
        self._check_layers()
        if self.interface:
            self._require_shape(self.interface)

    @property
    def input_size(self) -> int:
        return self.layers[0].input_size

    @property
    def output_size(self) -> int:
        return self.layers[-1].output_size

    @property
    def encoder(self) -> Sequence[Layer]:
        """The frozen layers at its start, which make features of the observations."""
        first_trainable = next((index for index, layer in enumerate(self.layers) if not layer.frozen), 0)
        return self.layers[:first_trainable]

    @property
    def network(self) -> Sequence[Layer]:
        """The layers after the encoder."""
        return self.layers[len(self.encoder) :]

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
        return self._forward(observations)

    def act(self, observations: Any) -> np.ndarray:
        """The greedy action for each observation."""
        outputs = self.outputs(observations)
        return outputs if self.kind == "continuous" else outputs.argmax(axis=-1)

    def require_fit(self, offered: Interface) -> None:
        """Refuse a task whose observations or actions mean something else than they did in training.

        Another robot, period or set of commands can only come from a user's own settings, so it gets a notice.
        """
        self._require_shape(offered)
        if not self.interface:
            return
        self.interface.require_layout(offered)
        differences = self.interface.differences(offered)
        if differences:
            notify(f"The policy runs otherwise than it was trained: {'; '.join(differences)}.")

    def _forward(self, observations: np.ndarray) -> np.ndarray:
        return forward(self.layers, observations)

    def _require_shape(self, interface: Interface) -> None:
        inputs = interface.observations.input_size
        outputs = interface.actions.output_size
        if (self.input_size, self.output_size) != (inputs, outputs):
            raise InputError(
                f"the model has the wrong shape: it maps {self.input_size} inputs to {self.output_size} "
                f"outputs, and this task has {inputs} and {outputs}"
            )
        if self.kind != interface.policy_kind:
            raise InputError(f"this task needs a {interface.policy_kind} policy, not a {self.kind} one")

    def _check_layers(self) -> None:
        if not self.layers:
            raise InputError("expected a policy with layers, and this one has none")
        width = None
        for number, layer in enumerate(self.layers, start=1):
            if layer.activation not in ACTIVATIONS:
                raise InputError(
                    f"layer {number} uses {layer.activation!r}; we support {', '.join(ACTIVATIONS)}"
                )
            is_dense = layer.kernel.ndim == 2 and layer.bias.shape == layer.kernel.shape[1:]
            if not is_dense or width not in (None, layer.input_size):
                raise InputError(f"layer {number} has the wrong shape, {layer.kernel.shape}")
            if not (np.isfinite(layer.kernel).all() and np.isfinite(layer.bias).all()):
                raise InputError(f"layer {number} has weights that are not finite")
            width = layer.output_size
