"""Each algorithm's defaults, which are the same for every environment."""

from typing import Any

COMMON: dict[str, Any] = {
    "normalize_observations": True,
    "adam_beta2": 0.99,
    "validation_episodes": 10,
}

DQN: dict[str, Any] = COMMON | {
    "steps": 100_000,
    "robots": 8,
    "double": True,
    "discount_factor": 0.98,
    "return_steps": 6,
    "learning_rate": 2e-3,
    "final_learning_share": 0.0,
    "batch_size": 128,
    "min_replay_memory_size": 1000,
    "round_steps": 128,
    "round_updates": 32,
    "target_rate": 0.02,
    "epsilon_decay": 12_000,
    "epsilon_hold": 3,
    "validation_period": 5000,
}

ACTOR_CRITIC: dict[str, Any] = COMMON | {
    "steps": 100_000,
    "robots": 8,
    "hidden_layers": (128, 128),
    "return_steps": 3,
    "learning_rate": 2e-3,
    "actor_learning_rate": 1e-3,
    "final_learning_share": 0.1,
    "batch_size": 128,
    "replay_memory": 1_000_000,
    "min_replay_memory_size": 1000,
    "round_steps": 32,
    "round_updates": 16,
    "target_rate": 0.02,
    "saturation_cost": 0.003,
    "noise": 0.2,
    "final_noise_share": 0.5,
    "validation_period": 5000,
}

# Its actions are far more random than its greedy ones, so a sum of several rewards would mislead its critics.
SAC: dict[str, Any] = ACTOR_CRITIC | {"return_steps": 1, "target_rate": 0.05, "entropy_weight": 0.1}

PPO: dict[str, Any] = COMMON | {
    "steps": 300_000,
    "robots": 16,
    "horizon": 64,
    "discount_factor": 0.995,
    "first_deviation": 0.4,
    "batch_size": 256,
    "learning_rate": 1.5e-3,
    "final_learning_share": 0.0,
    "validation_period": 16_384,
}

PRESETS = {"dqn": DQN, "ddpg": ACTOR_CRITIC, "td3": ACTOR_CRITIC, "sac": SAC, "ppo": PPO}
