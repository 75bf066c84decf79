"""The number by which a skill's policies are compared."""

import math
from typing import Any, NamedTuple

from drillyard.core.errors import InputError

Scores = dict[str, Any]  # all that an evaluation found, as JSON values


class Score(NamedTuple):
    """Validation keeps the policy with the highest score, and `target` is a value of it."""

    key: str  # in an evaluation's scores, and in metrics.csv
    validation_key: str  # the best validation's, in a training's scores
    label: str
    format_spec: str
    lowest: float
    highest: float

    def of(self, success_rate: float, mean_return: float) -> float:
        """The score of some episodes."""
        return success_rate if self == SUCCESS_RATE else mean_return

    def require_reachable(self, target: float | None) -> None:
        if target is not None and not self.lowest < target <= self.highest:
            raise InputError(
                f"target: should be above {self.lowest:g} and at most {self.highest:g}, got {target:g}"
            )

    def text(self, value: float) -> str:
        """
        >>> SUCCESS_RATE.text(0.985), MEAN_RETURN.text(-1234.56)
        ('98.5%', '-1,234.6')
        """
        return format(value, self.format_spec)


SUCCESS_RATE = Score("success_rate", "validation_rate", "success", ".1%", lowest=0.0, highest=1.0)
MEAN_RETURN = Score("mean_return", "validation_return", "return", ",.1f", lowest=-math.inf, highest=math.inf)
