"""Between an environment's own observations and actions, and the rows of numbers that networks know."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from drillyard.core.errors import InputError
from drillyard.policy.terms import Actions, Bound, Observations, Term

MAX_OBSERVED = 4096  # values; more is an image, which dense layers cannot learn from
MAX_CHOICES = 4096


class ObservationTranslator:
    """As `gymnasium.spaces.flatten` does it: parts stand side by side, and a Discrete one is one-hot.

    >>> space = spaces.Dict(position=spaces.Box(-1, 1, (2,)), gear=spaces.Discrete(3))
    >>> translator = ObservationTranslator(space)
    >>> str(translator.terms)
    'position (2 values), gear (3 values)'
    >>> translator.row({"gear": 1, "position": np.array([0.5, 0.25])}).tolist()
    [0.5, 0.25, 0.0, 1.0, 0.0]
    """

    def __init__(self, space: spaces.Space) -> None:
        if not space.is_np_flattenable:
            raise InputError(f"env: its observations have no fixed number of values: {space}")
        if spaces.flatdim(space) > MAX_OBSERVED:
            raise InputError(
                f"env: its observations have {spaces.flatdim(space):,} values, and the limit is "
                f"{MAX_OBSERVED:,}; our networks are dense, so give them features and not images"
            )
        self.terms = Observations(tuple(_observation_terms(space, path=())))
        self._space = space
        self._is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1

    def row(self, observation: Any) -> Any:
        return observation if self._is_flat else spaces.flatten(self._space, observation)


class ActionTranslator:
    """A Box is flattened. Each value of a discrete space, or combination of values, is one numbered choice.

    >>> translator = ActionTranslator(spaces.MultiDiscrete([2, 3]))
    >>> len(translator.terms.choices), translator.native(np.array([4]))
    (6, [array([1, 1])])
    """

    def __init__(self, space: spaces.Space) -> None:
        self._space = space
        if isinstance(space, spaces.Box) and space.is_bounded() and np.issubdtype(space.dtype, np.floating):
            self.terms = Actions((_box_term("action", space),))
            return
        ranges = _ranges(space)
        if math.prod(map(len, ranges)) > MAX_CHOICES:
            raise InputError(f"env: {space} has more than the limit of {MAX_CHOICES:,} actions")
        choices = tuple(tuple(map(float, choice)) for choice in itertools.product(*ranges))
        self.terms = Actions((Term("action", size=len(ranges)),), choices)

    def native(self, actions: np.ndarray) -> Sequence[Any]:
        """The environment's own action for each of a batch of ours."""
        space = self._space
        commands = self.terms.commands(actions).astype(space.dtype).reshape(-1, *space.shape or ())
        return commands.tolist() if isinstance(space, spaces.Discrete) else list(commands)


def _observation_terms(space: spaces.Space, path: tuple[str, ...]) -> Iterator[Term]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, part in parts:
            yield from _observation_terms(part, (*path, str(key)))
    else:
        yield _box_term(".".join(path) or "observation", spaces.flatten_space(space))


def _box_term(name: str, box: Any) -> Term:
    return Term(name, size=box.low.size, low=_bound(box.low, -math.inf), high=_bound(box.high, math.inf))


def _bound(limits: np.ndarray, unbounded: float) -> Bound:
    """A policy's header is JSON, which has no infinity: so a term is bounded in all of its values or in none."""
    return tuple(limits.astype(float).ravel().tolist()) if np.isfinite(limits).all() else unbounded


def _ranges(space: spaces.Space) -> list[range]:
    """The values that each part of a discrete action can take."""
    if isinstance(space, spaces.Discrete):
        return [range(space.start, space.start + space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        starts = space.start.ravel()
        return list(map(range, starts, starts + space.nvec.ravel()))
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    raise InputError(
        f"env: its actions must be Discrete, MultiDiscrete, MultiBinary or a bounded Box of floats, got {space}"
    )
