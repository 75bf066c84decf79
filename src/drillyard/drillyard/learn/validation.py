"""What the training loop asks of a skill's scoring."""

from collections.abc import Callable
from typing import NamedTuple

from drillyard.core.score import SUCCESS_RATE, Score
from drillyard.policy.policy import Policy


class Validation(NamedTuple):
    """How a training tells a better policy from a worse one."""

    score: Score = SUCCESS_RATE
    full: Callable[[Policy], float] | None = None  # without it, recent training episodes are scored
    quick: Callable[[Policy], bool] | None = None  # a cheap guess at whether a policy meets the target
