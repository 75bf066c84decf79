"""The defaults of each preset."""

from typing import Any

FAST: dict[str, Any] = {
    "algo": "ddpg",  # as good as SAC on the table, in two thirds of the time
    "robots": 64,
    "steps": 200_000,
    "hidden_layers": (64, 64),
    "discount_factor": 0.8,
    "reward_scale": 0.1,
    "learning_rate": 3e-3,
    "actor_learning_rate": 3e-3,
    "final_learning_share": 0.0,
    "adam_beta2": 0.99,
    "batch_size": 128,
    "replay_memory": 200_000,
    "min_replay_memory_size": 1024,
    "round_steps": 256,
    "round_updates": 16,
    "target_rate": 0.1,
    "noise": 0.15,
    "final_noise_share": 0.6,
    "saturation_cost": 0.03,
    "entropy_weight": 0.01,
    "validation_period": 16_384,
}

# From anywhere to anywhere, the direct way may end at a joint's limit or at the arm itself. So the learner
# looks further ahead, pays for pushing in vain, and practises the episodes that it fails.
FAST_WORKSPACE: dict[str, Any] = FAST | {
    "robots": 256,
    "algo": "sac",
    "steps": 1_600_000,
    "hidden_layers": (128, 128),
    "discount_factor": 0.96,
    "learning_rate": 5e-3,
    "return_steps": 3,
    "blocked_cost": 0.8,
    "retries": 0.9,
    "target_entropy": -1.5,
    "noise": 0.3,
    "final_noise_share": 0.3,
    "saturation_cost": 0.001,
    "batch_size": 256,
    "replay_memory": 600_000,
    "min_replay_memory_size": 8192,
    "round_steps": 1024,
    "round_updates": 32,
    "validation_period": 262_144,
    "validation_episodes": 4000,
}

# Over either of those, for algo=ppo.
FAST_PPO: dict[str, Any] = {"robots": 256, "horizon": 16, "epochs": 8, "batch_size": 512, "gae_lambda": 0.8}

# Table 2, and the usual values for what it leaves open.
PAPER: dict[str, Any] = {
    "robots": 1,
    "observation": "plain",
    "steps": 500_000,
    "max_episodes": 10_000,
    "hidden_layers": (256, 128),
    "learning_rate": 1e-3,
    "actor_learning_rate": 5e-4,
    "weight_decay": 1e-5,
    "batch_size": 64,
    "replay_memory": 1_000_000,
    "min_replay_memory_size": 1000,
    "round_steps": 16,
    "round_updates": 16,
    "discount_factor": 0.99,
    "target_rate": 0.005,
    "noise": 0.1,
    "validation_period": 2500,
    "validation_episodes": 500,
}

# A policy that already has this success rate waits for its new critics to learn, and is then refined.
# Any other has too much to learn for that, and is trained like a new one.
FINE_TUNING_FROM = 0.95
FINE_TUNING: dict[str, Any] = {"actor_waits": 1000, "actor_learning_rate": 3e-4}
