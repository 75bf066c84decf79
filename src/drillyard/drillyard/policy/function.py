"""A policy that is a user's own Python function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from drillyard.core.errors import InputError
from drillyard.policy.interface import Interface
from drillyard.policy.policy import Kind, Policy

BatchFunction = Callable[[np.ndarray], Any]  # from n observations to n actions


@dataclass(frozen=True, kw_only=True)
class FunctionPolicy(Policy):
    """It has no layers, so each answer is checked against the interface instead."""

    function: BatchFunction
    interface: Interface

    @property
    def input_size(self) -> int:
        return self.interface.observations.input_size

    @property
    def output_size(self) -> int:
        return self.interface.actions.output_size

    def outputs(self, observations: Any) -> np.ndarray:
        raise InputError("a function gives actions, and no values for choosing them")

    def act(self, observations: Any) -> np.ndarray:
        try:
            answer = self.function(np.array(observations))  # a copy, which it may change
        except Exception as error:
            raise InputError(
                f"the policy's function raised {type(error).__name__} for observations of shape "
                f"{np.shape(observations)}: {error}"
            ) from error
        if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
            answer = answer[0]  # Stable-Baselines3's `predict` also returns a recurrent state
        return self._checked(_as_numbers(answer), len(observations))

    def _checked(self, actions: np.ndarray, count: int) -> np.ndarray:
        is_continuous = self.kind == "continuous"
        shape = (count, self.output_size) if is_continuous else (count,)
        if actions.shape != shape:
            raise InputError(
                f"the policy's function must return an action for each of {count} observations, "
                f"with shape {shape}, but returned shape {actions.shape}"
            )
        if not np.isfinite(actions).all():
            raise InputError("the policy's function returned an action that is not finite")
        if is_continuous:
            return actions.astype(float)
        is_wrong = (actions < 0) | (actions >= self.output_size) | (actions % 1 != 0)
        if is_wrong.any():
            raise InputError(
                f"the policy's function must return whole numbers from 0 to {self.output_size - 1}, "
                f"but returned {actions[is_wrong][0]}"
            )
        return actions.astype(int)

    def _check_layers(self) -> None:
        """It has none."""


def function_policy(function: BatchFunction, interface: Interface) -> FunctionPolicy:
    return FunctionPolicy((), cast(Kind, interface.policy_kind), function=function, interface=interface)


def _as_numbers(answer: Any) -> np.ndarray:
    problem = f"the policy's function must return an array of numbers, but returned a {type(answer).__name__}"
    try:
        numbers = np.asarray(answer)
    except (
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:  # the last is PyTorch's, for a tensor with a gradient
        raise InputError(f"{problem} that NumPy cannot read: {error}") from None
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{problem} of something else" if numbers.ndim else problem)
    return numbers
