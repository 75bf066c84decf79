"""Why there is no plan."""

import enum

from drillyard.core.errors import JobError


class Reason(enum.Enum):
    """The names are also those of the result codes of the PlanMotion action."""

    IN_COLLISION = enum.auto()  # The start, the goal or a via point is too near something.
    OUT_OF_REACH = enum.auto()  # The path is beyond the arm or its joint limits.
    TOO_FAST = enum.auto()  # The duration or the via points' times cannot be met.
    NO_SAFE_PATH = enum.auto()  # Every search failed, though a path may exist.


class NoPlanError(JobError):
    """There is no safe plan, for `reason`."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"no safe plan: {detail}")
        self.reason = reason
        self.detail = detail
