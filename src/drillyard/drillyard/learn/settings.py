"""The settings of the training loop. A task and an algorithm each declare their own."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from drillyard.settings import setting, settings

MAX_WORLDS = 100


def _stage_by_name(world: Any) -> Any:
    return f"stage{world}" if isinstance(world, int) else world


WorldName = Annotated[str, Field(min_length=1), BeforeValidator(_stage_by_name)]


@settings
class LoopSettings:
    """What learns, for how long, and how to keep score."""

    algo: Annotated[str, AfterValidator(lambda name: name.lower())] = setting("", "The learning algorithm.")
    seed: int = setting(0, "The same seed gives the same run.", ge=0, lt=2**63)
    steps: int = setting(
        1_000_000, "Training ends after this many steps, summed over robots.", ge=1, le=10**12
    )
    max_episodes: int = setting(0, "It also ends after this episode; 0 is no limit.", ge=0)
    earlier_episodes: int = setting(0, "Episodes that the starting policy has behind it.", ge=0)
    target: float | None = setting(
        None, "Stop once validation reaches this score: a return, or a success rate above 0 and at most 1."
    )
    start_from: str = setting("", "A run or model whose policy training starts from.")
    curriculum: tuple[WorldName, ...] = setting(
        (),
        "For nav and pilot, worlds to train in first, such as [stage1, room.yaml]. "
        "With no stage or world given, the last is the run's own.",
        max_length=MAX_WORLDS,
    )
    curriculum_success: float = setting(
        0.9, "A curriculum moves on once validation reaches this success rate.", gt=0, le=1
    )
    validation_period: int = setting(
        100_000, "Between validations; a target adds checks.", unit="steps", ge=1
    )
    validation_episodes: int = setting(1000, "Greedy episodes in a validation.", ge=1, le=100_000)
    checkpoint_period: float = setting(10.0, "Between checkpoints.", unit="s", ge=0)

    def __post_init__(self) -> None:
        if self.earlier_episodes >= self.max_episodes > 0:
            raise ValueError(
                f"the starting policy has {self.earlier_episodes} episodes behind it, "
                f"so a limit of {self.max_episodes} leaves none to train"
            )
