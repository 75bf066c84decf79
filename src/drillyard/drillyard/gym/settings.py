"""The settings of a Gymnasium environment as a task."""

from typing import Literal

from pydantic import JsonValue

from drillyard.settings import setting, settings

MAX_COPIES = 4096


@settings
class GymSettings:
    env: str = setting("", "A Gymnasium ID, or MODULE:ID or FILE.py:ID for one that your code registers.")
    env_kwargs: dict[str, JsonValue] = setting({}, "Keywords for the environment's constructor.")
    score: Literal["auto", "return", "success"] = setting(
        "auto", "What compares policies; auto is success if the environment reports is_success."
    )
    max_steps: int = setting(
        1000, "The time limit; by default the environment's, if it has one.", unit="steps", ge=1, le=10**6
    )
    robots: int = setting(8, "Copies of the environment that gather experience.", ge=1, le=MAX_COPIES)
