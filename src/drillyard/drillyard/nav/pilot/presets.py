"""The defaults of a pilot's training."""

from typing import Any

COMMON: dict[str, Any] = {
    "stop_rule": True,
    "robots": 512,
    "hidden_layers": (128, 128),
    "discount_factor": 0.98,
    "return_steps": 3,
    "learning_rate": 3e-3,
    "final_learning_share": 0.0,
    "adam_beta2": 0.99,
    "replay_memory": 600_000,
    "min_replay_memory_size": 20_000,
    "validation_episodes": 1000,
    "checkpoint_period": 60.0,
}

ACTOR_CRITIC: dict[str, Any] = COMMON | {
    "steps": 8_000_000,
    "actor_learning_rate": 2e-3,
    "batch_size": 256,
    "round_steps": 4096,
    "round_updates": 32,
    "target_rate": 0.05,
    "saturation_cost": 0.001,
    "entropy_weight": 0.02,
    "noise": 0.3,
    "final_noise_share": 0.3,
    "validation_period": 1_000_000,
}

DQN: dict[str, Any] = COMMON | {
    "discrete": True,
    "learning_rate": 2e-3,
    "steps": 10_000_000,
    "batch_size": 512,
    "round_steps": 8192,
    "round_updates": 32,
    "target_rate": 0.1,
    "epsilon_min": 0.02,
    "epsilon_decay": 100_000,
    "validation_period": 2_000_000,
}

PPO: dict[str, Any] = COMMON | {
    "steps": 8_000_000,
    "horizon": 32,
    "epochs": 4,
    "batch_size": 1024,
    "gae_lambda": 0.9,
    "learning_rate": 2e-3,
    "validation_period": 1_000_000,
}

PRESETS = {"dqn": DQN, "ppo": PPO}  # any other algorithm has ACTOR_CRITIC
