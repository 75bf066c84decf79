"""Why there is no plan."""

import enum

from drillyard.core.errors import JobError


class Reason(enum.Enum):
    IN_COLLISION = enum.auto()
    OUT_OF_REACH = enum.auto()
    TOO_FAST = enum.auto()
    NO_SAFE_PATH = enum.auto()


class NoPlanError(JobError):
    """There is no safe plan, for `reason`."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"no safe plan: {detail}")
        self.reason = reason
        self.detail = detail
