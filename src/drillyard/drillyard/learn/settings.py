"""The settings of the training loop and of the learners that replay experience."""

from typing import Annotated

from pydantic import Field

from drillyard.settings import setting, settings


@settings
class LoopSettings:
    """How long to train, and how to keep score."""

    seed: int = setting(0, "The same seed gives the same run.", ge=0, lt=2**63)
    steps: int = setting(
        1_000_000, "Training ends after this many steps, summed over robots.", ge=1, le=10**12
    )
    max_episodes: int = setting(0, "It also ends after this episode; 0 is no limit.", ge=0)
    earlier_episodes: int = setting(0, "Episodes that the starting policy has behind it.", ge=0)
    target: float | None = setting(None, "Stop once validation reaches this success rate.", gt=0, le=1)
    start_from: str = setting("", "A run or model whose policy training starts from.")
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


@settings
class ReplaySettings(LoopSettings):
    """What DQN, DDPG and SAC share."""

    hidden_layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = setting(
        (64, 64), "The width of each hidden layer.", min_length=1, max_length=8
    )
    discount_factor: float = setting(0.99, "γ, the weight of the next step's value.", ge=0, le=1)
    return_steps: int = setting(1, "Rewards summed before a value is bootstrapped.", ge=1, le=64)
    learning_rate: float = setting(1e-3, "Adam's step size at the start.", gt=0, le=1)
    final_learning_share: float = setting(1.0, "The step size falls linearly to this share.", ge=0, le=1)
    adam_beta2: float = setting(0.999, "Adam's decay of squared gradients.", ge=0.5, lt=1)
    batch_size: int = setting(256, "Transitions in an update.", ge=1, le=16_384)
    replay_memory: int = setting(200_000, "Transitions kept.", ge=100, le=50_000_000)
    min_replay_memory_size: int = setting(5000, "Transitions gathered before the first update.", ge=1)
    round_steps: int = setting(16, "Transitions gathered in a round.", ge=1)
    round_updates: int = setting(16, "Updates in a round, made while the next is gathered.", ge=1, le=1024)
    early_steps: int = setting(0, "During these first steps, rounds and the step size are doubled.", ge=0)
    update_target_after: int = setting(1, "Updates between moves of the target network.", ge=1, le=10**9)
    target_rate: float = setting(0.01, "How far the target network moves; 1 is a copy.", gt=0, le=1)
    use_gpu: bool = setting(False, "Update on a GPU, if TensorFlow finds one.")

    def __post_init__(self) -> None:
        LoopSettings.__post_init__(self)
        if self.min_replay_memory_size > self.replay_memory:
            raise ValueError(
                "min_replay_memory_size is larger than replay_memory, so nothing would be learned"
            )


@settings
class DqnSettings(ReplaySettings):
    """ε = epsilon_min + (epsilon - epsilon_min) exp(-steps / epsilon_decay)."""

    epsilon: float = setting(1.0, "The first chance of a random action.", ge=0, le=1)
    epsilon_min: float = setting(0.05, "The last chance of a random action.", ge=0, le=1)
    epsilon_decay: int = setting(6000, "The time constant of that chance.", unit="steps", ge=1)
