"""The settings of DDPG and SAC."""

from drillyard.learn.settings import ReplaySettings
from drillyard.settings import setting, settings


@settings
class ActorCriticSettings(ReplaySettings):
    """`learning_rate` is the critics'. Noise and entropy are those of actions scaled to ±1."""

    actor_learning_rate: float = setting(1e-3, "The actor's step size at the start.", gt=0, le=1)
    weight_decay: float = setting(0.0, "This multiple of each weight is added to its gradient.", ge=0, le=1)
    reward_scale: float = setting(1.0, "The critics learn rewards multiplied by this.", gt=0)
    actor_waits: int = setting(0, "Updates in which only the critics learn.", ge=0, le=10**12)
    noise: float = setting(0.2, "DDPG: the deviation of exploration at the start.", ge=0, le=2)
    final_noise_share: float = setting(1.0, "DDPG: it falls linearly to this share.", ge=0, le=1)
    max_return: float | None = setting(None, "DDPG: no episode earns more, so no value is believed above it.")
    saturation_cost: float = setting(0.0, "The cost of the actor's squared outputs before tanh.", ge=0)
    entropy_weight: float = setting(1.0, "SAC: α at the start, from where it tunes itself.", gt=0)
    target_entropy: float = setting(-1.0, "SAC: what α is tuned to, for each action.", unit="nats", le=0.69)
