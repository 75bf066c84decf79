"""Observations and actions, made of named terms.

>>> height = Term("height", unit="m", low=0, high=2, measure=lambda senses: senses["z"])
>>> tilt = Term("tilt", labels=("roll", "pitch"), measure=lambda senses: senses["angles"])
>>> observations = Observations((height, tilt))
>>> observations.names
['height', 'tilt.roll', 'tilt.pitch']
>>> values = observations.measure({"z": np.array([1.5]), "angles": np.array([[0.25, 0.5]])})
>>> values[:, observations.columns("tilt")]
array([[0.25, 0.5 ]], dtype=float32)
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from drillyard.core.errors import InputError

Bound = float | tuple[float, ...]  # one for all of a term's values, or one for each


class Feature(NamedTuple):
    """tanh((value - center) / width): an input near ±1 that resolves the values around `center`."""

    center: float
    width: float


@dataclass(frozen=True)
class Term:
    """One or more values that belong together, such as a lidar's ranges."""

    name: str
    size: int = 1  # `labels` give it, if there are any
    unit: str = ""
    low: Bound = -math.inf
    high: Bound = math.inf
    labels: tuple[str, ...] = ()
    # Whatever else gives the values their meaning.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # From what n robots sensed to their (n, size) values, or (n,) for one value. Files do not hold it.
    # It may give a tuple of blocks that stand side by side, which saves joining them twice.
    measure: Callable[[Any], np.ndarray | tuple[np.ndarray, ...]] | None = field(default=None, compare=False)
    # What a fixed first layer makes of each value; see `policy.encoder`.
    features: tuple[Feature, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if self.labels:
            object.__setattr__(self, "size", len(self.labels))

    @property
    def names(self) -> list[str]:
        """A name for each value."""
        if self.labels:
            return [f"{self.name}.{label}" for label in self.labels]
        if self.size == 1:
            return [self.name]
        return [f"{self.name}.{index}" for index in range(self.size)]

    def __str__(self) -> str:
        details = [f"{self.size} values"] if self.size > 1 else []
        details += [f"{key} {value}" for key, value in self.parameters.items()]
        return f"{self.name} ({', '.join(details)})" if details else self.name


@dataclass(frozen=True)
class Terms:
    """Terms side by side in one row of values."""

    terms: tuple[Term, ...]

    @functools.cached_property
    def size(self) -> int:
        return sum(term.size for term in self.terms)

    @property
    def names(self) -> list[str]:
        """A name for each value."""
        return [name for term in self.terms for name in term.names]

    @property
    def low(self) -> np.ndarray:
        return np.concatenate([np.broadcast_to(term.low, term.size) for term in self.terms], dtype=float)

    @property
    def high(self) -> np.ndarray:
        return np.concatenate([np.broadcast_to(term.high, term.size) for term in self.terms], dtype=float)

    def columns(self, name: str) -> slice:
        """Where the named term lies in a row."""
        start = 0
        for term in self.terms:
            if term.name == name:
                return slice(start, start + term.size)
            start += term.size
        raise KeyError(name)

    def find(self, name: str) -> slice | None:
        """The same for a term that may be missing."""
        return self.columns(name) if any(term.name == name for term in self.terms) else None

    def __str__(self) -> str:
        return ", ".join(map(str, self.terms))


@dataclass(frozen=True)
class Observations(Terms):
    """What a policy sees: a row of values, or with `states` one whole number below that.

    The terms' values at one time are a frame. A row holds the latest `history` frames, the newest first, and
    `columns` are those of the newest.

    >>> Observations((Term("x"), Term("y")), history=2).names
    ['x', 'y', 'x[-1]', 'y[-1]']
    """

    states: int = 0
    history: int = 1

    @functools.cached_property
    def frame_size(self) -> int:
        return sum(term.size for term in self.terms)

    @functools.cached_property
    def size(self) -> int:
        return self.history * self.frame_size

    @property
    def names(self) -> list[str]:
        newest = super().names
        return newest + [f"{name}[-{age}]" for age in range(1, self.history) for name in newest]

    @property
    def low(self) -> np.ndarray:
        return np.tile(super().low, self.history)

    @property
    def high(self) -> np.ndarray:
        return np.tile(super().high, self.history)

    @property
    def input_size(self) -> int:
        """A network's inputs, or a table's rows."""
        return self.states or self.size

    def measure(self, senses: Any) -> np.ndarray:
        """A frame for each of n robots: (n, frame_size) float32, or (n,) state numbers."""
        blocks: list[np.ndarray] = []
        for term in self.terms:
            assert term.measure, f"{term.name} was read from a file"
            values = term.measure(senses)
            if isinstance(values, tuple):
                blocks += values
            else:
                blocks.append(values[:, None] if values.ndim == 1 else values)
        if self.states:
            return blocks[0][:, 0]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def __str__(self) -> str:
        return super().__str__() + (f", with a history of {self.history}" if self.history > 1 else "")


@dataclass(frozen=True)
class Actions(Terms):
    """What a policy decides. The terms make up a command.

    With `choices`, an action is the number of one such command. Without, it is the command itself.

    >>> turn = Actions((Term("turn_rate"),), choices=((-1.0,), (1.0,)), choice_names=("right", "left"))
    >>> turn.commands(np.array([1, 1, 0])).tolist(), turn.labels
    ([[1.0], [1.0], [-1.0]], ['right', 'left'])
    """

    choices: tuple[tuple[float, ...], ...] = ()
    choice_names: tuple[str, ...] = field(default=(), compare=False)

    @property
    def output_size(self) -> int:
        """A policy's outputs: one for each choice, or else for each value of a command."""
        return len(self.choices) or self.size

    @property
    def labels(self) -> list[str]:
        """What people call each of a policy's outputs."""
        if self.choices:
            return list(self.choice_names or map(str, range(len(self.choices))))
        return [label for term in self.terms for label in term.labels or term.names]

    def commands(self, actions: np.ndarray) -> np.ndarray:
        """The (n, size) commands of n actions. Continuous ones are clipped to the terms' bounds."""
        if self.choices:
            self._require_choices(actions)
            return self._choice_table.take(actions, axis=0)
        if actions.ndim != 2 or actions.shape[1] != self.size:
            raise InputError(f"an action holds {self}, got shape {actions.shape[1:]}")
        commands = np.asarray(actions, float)
        if np.count_nonzero(np.isfinite(commands)) < commands.size:
            raise InputError("actions must be finite numbers")
        low, high = self._bounds
        return np.minimum(np.maximum(commands, low), high)

    @functools.cached_property
    def _choice_table(self) -> np.ndarray:
        return np.array(self.choices, float)

    @functools.cached_property
    def _bounds(self) -> Sequence[np.ndarray]:
        return self.low, self.high

    def _require_choices(self, actions: np.ndarray) -> None:
        count = len(self.choices)
        if actions.ndim != 1 or actions.dtype.kind not in "iu":
            wrong = actions[0]
        elif actions.astype(np.uint64).max() >= count:  # a negative one becomes huge
            wrong = actions[(actions < 0) | (actions >= count)][0]
        else:
            return
        raise InputError(f"actions are whole numbers from 0 to {count - 1}, got {wrong}")
