"""The defaults of each preset."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from drillyard.core.yaml_files import read_yaml
from drillyard.settings import REQUIRED, build, setting, settings

FAST: dict[str, Any] = {
    "robots": 1024,
    "steps": 6_000_000,
    "random_starts": 0.55,
    "beam_features": 2,
    "hidden_layers": (128, 48),
    "return_steps": 3,
    "learning_rate": 2.5e-3,
    "final_learning_share": 0.0,
    "adam_beta2": 0.99,
    "batch_size": 512,
    "replay_memory": 300_000,
    "min_replay_memory_size": 20_000,
    "round_steps": 8192,
    "round_updates": 24,
    "early_steps": 500_000,
    "target_rate": 0.2,
    "epsilon_min": 0.015,
    "epsilon_decay": 30_000,
    "validation_period": 262_144,
}

# Where steps are dear, each is learned from far more often.
FAST_ONE_ROBOT: dict[str, Any] = FAST | {
    "robots": 1,
    "steps": 100_000,
    "learning_rate": 2e-3,
    "batch_size": 256,
    "min_replay_memory_size": 1000,
    "round_steps": 32,
    "round_updates": 16,
    "early_steps": 0,
    "target_rate": 0.01,
    "epsilon_decay": 3000,
    "validation_period": 5000,
}

# One robot's steps are too dear to explore anew with a policy that already has this success rate.
# Any other start, and any training with many robots, has the defaults of a run from nothing.
FINE_TUNING_FROM = 0.9
FINE_TUNING: dict[str, Any] = {"epsilon": 0.02, "learning_rate": 3e-4}

# The stages have no gap that is narrow for a Burger.
FAST_WITH_ROOM_TO_SPARE: dict[str, Any] = {"reward": "wary"}

# Its last failures are movers that come from beside or behind. Learning their lanes takes a larger
# network and more data, and telling 99% from 99.5% takes more validation episodes.
FAST_ON_STAGE_4: dict[str, Any] = {
    "steps": 12_000_000,
    "hidden_layers": (128, 128),
    "validation_period": 524_288,
    "validation_episodes": 3000,
}
EASY_TARGET = 0.98  # up to this, the usual network arrives sooner

# Over the fast preset, for algo=ppo; and over either preset with one robot.
PPO: dict[str, Any] = {
    "robots": 512,
    "steps": 3_000_000,
    "horizon": 16,
    "epochs": 2,
    "batch_size": 512,
    "gae_lambda": 0.9,
    "learning_rate": 4e-3,
    "entropy_bonus": 0.003,
    "validation_period": 262_144,
}
PPO_ONE_ROBOT: dict[str, Any] = {
    "horizon": 1024,
    "batch_size": 128,
    "learning_rate": 7e-4,
    "entropy_bonus": 0.01,
}

MANUAL: dict[str, Any] = {
    "robots": 1,
    "reward": "manual",
    "encode_state": False,
    "steps": 10**9,
    "max_episodes": 1000,
    "hidden_layers": (512, 256, 128),
    "discount_factor": 0.99,
    "learning_rate": 7e-4,
    "batch_size": 128,
    "replay_memory": 500_000,
    "min_replay_memory_size": 5000,
    "round_steps": 64,
    "round_updates": 64,
    "update_target_after": 5000,
    "target_rate": 1.0,
    "epsilon_min": 0.05,
    "epsilon_decay": 6000,
    "validation_period": 10_000,
    "validation_episodes": 200,
}


def fast(chosen: Callable[[str], Any]) -> dict[str, Any]:
    """The fast preset's defaults. `chosen` gives the value of a setting that they depend on."""
    is_alone = chosen("sim") == "gazebo" or chosen("robots") == 1
    is_stage = not chosen("world")
    values = dict(FAST_ONE_ROBOT if is_alone else FAST)
    if is_stage and chosen("robot") == "burger":
        values |= FAST_WITH_ROOM_TO_SPARE
    aims_high = (chosen("target") or 1) > EASY_TARGET
    if is_stage and chosen("stage") == 4 and aims_high and not is_alone:
        values |= FAST_ON_STAGE_4
    return values


@settings
class _UpstreamProgress:
    epsilon: float = setting(REQUIRED, "The chance of a random action when it was saved.", ge=0, le=1)
    step_counter: int = setting(0, "Steps taken, which epsilon already reflects.", ge=0)
    trained_episodes: int = setting(0, "Episodes trained.", ge=0)


def upstream_progress(model: Path, preset: Mapping[str, Any]) -> dict[str, Any]:
    """Defaults that go on where upstream's NAME.h5 stopped, by the NAME.json beside it."""
    path = model.parent / f"{model.stem}.json"
    if model.suffix.lower() != ".h5" or not path.exists():
        return {}
    saved = build(_UpstreamProgress, read_yaml(path), source=path)
    values = {"epsilon": saved.epsilon, "earlier_episodes": saved.trained_episodes}
    if saved.trained_episodes >= preset.get("max_episodes", 0) > 0:
        values["max_episodes"] = saved.trained_episodes + preset["max_episodes"]
    return values
