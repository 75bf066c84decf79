"""What Stable-Baselines3 needs to train on our simulators. It runs in the peers' environment."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import torch
import torch._dynamo  # its first optimiser would import this, and that is not training
from stable_baselines3.common.callbacks import BaseCallback

from drillyard.policy.layers import Layer


class Until(BaseCallback):
    """Ends a training once `is_done(model)`, which is asked `every` so many steps, or after `give_up` seconds."""

    def __init__(self, is_done: Callable[[Any], bool], every: int, give_up: float) -> None:
        super().__init__()
        self._is_done, self._every, self._deadline = is_done, every, time.perf_counter() + give_up

    def _on_step(self) -> bool:
        if self.num_timesteps % self._every:
            return True
        return not self._is_done(self.model) and time.perf_counter() < self._deadline


def numpy_layers(modules: Iterable[torch.nn.Module], last_activation: str) -> list[Layer]:
    """A network of ReLU layers, so that a peer's policy is validated as quickly as ours."""
    *hidden, last = (
        Layer(module.weight.detach().numpy().T.copy(), module.bias.detach().numpy(), "relu")
        for module in modules
        if isinstance(module, torch.nn.Linear)
    )
    return [*hidden, last._replace(activation=last_activation)]
