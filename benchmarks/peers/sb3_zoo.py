"""The tuned settings of RL Baselines3 Zoo (commit d802099), which has them for older versions of the MuJoCo tasks.

For InvertedDoublePendulum it tunes only PPO, so TD3 and SAC get the settings that its other MuJoCo tasks share.
"""

from typing import Any

# `steps` is the length of the zoo's training, which its schedules are shares of.
_DDPG_AND_TD3: dict[str, Any] = {
    "learning_starts": 10_000,
    "noise": 0.1,
    "policy_kwargs": {"net_arch": [400, 300]},
}
_ON_PENDULUM = _DDPG_AND_TD3 | {"steps": 20_000, "gamma": 0.98, "buffer_size": 200_000}
_SAC_IN_MUJOCO = {"steps": 1_000_000, "learning_starts": 10_000}

ZOO: dict[tuple[str, str], dict[str, Any]] = {
    ("CartPole-v1", "dqn"): {
        "steps": 50_000,
        "learning_rate": 2.3e-3,
        "batch_size": 64,
        "buffer_size": 100_000,
        "learning_starts": 1000,
        "target_update_interval": 10,
        "train_freq": 256,
        "gradient_steps": 128,
        "exploration_fraction": 0.16,
        "exploration_final_eps": 0.04,
        "policy_kwargs": {"net_arch": [256, 256]},
    },
    ("CartPole-v1", "ppo"): {
        "steps": 100_000,
        "copies": 8,
        "n_steps": 32,
        "batch_size": 256,
        "gae_lambda": 0.8,
        "gamma": 0.98,
        "n_epochs": 20,
        "learning_rate": lambda share_left: 1e-3 * share_left,
        "clip_range": lambda share_left: 0.2 * share_left,
    },
    ("Acrobot-v1", "dqn"): {
        "steps": 100_000,
        "learning_rate": 6.3e-4,
        "batch_size": 128,
        "buffer_size": 50_000,
        "learning_starts": 0,
        "target_update_interval": 250,
        "train_freq": 4,
        "gradient_steps": -1,
        "exploration_fraction": 0.12,
        "exploration_final_eps": 0.1,
        "policy_kwargs": {"net_arch": [256, 256]},
    },
    ("Acrobot-v1", "ppo"): {
        "steps": 1_000_000,
        "normalize": True,
        "copies": 16,
        "n_steps": 256,
        "gae_lambda": 0.94,
        "n_epochs": 4,
    },
    ("Pendulum-v1", "ddpg"): _ON_PENDULUM,
    ("Pendulum-v1", "td3"): _ON_PENDULUM,
    ("Pendulum-v1", "sac"): {"steps": 20_000, "learning_rate": 1e-3},
    ("InvertedDoublePendulum-v5", "td3"): _DDPG_AND_TD3 | {"steps": 1_000_000},
    ("InvertedDoublePendulum-v5", "sac"): _SAC_IN_MUJOCO,
    ("InvertedDoublePendulum-v5", "ppo"): {
        "steps": 1_000_000,
        "normalize": True,
        "batch_size": 512,
        "n_steps": 128,
        "gamma": 0.98,
        "learning_rate": 1.55454e-4,
        "ent_coef": 1.05057e-6,
        "clip_range": 0.4,
        "gae_lambda": 0.8,
        "vf_coef": 0.695929,
    },
    ("Hopper-v5", "sac"): _SAC_IN_MUJOCO,
    ("Hopper-v5", "ppo"): {
        "steps": 1_000_000,
        "normalize": True,
        "batch_size": 32,
        "n_steps": 512,
        "gamma": 0.999,
        "learning_rate": 9.80828e-5,
        "ent_coef": 0.00229519,
        "n_epochs": 5,
        "gae_lambda": 0.99,
        "max_grad_norm": 0.7,
        "vf_coef": 0.835671,
        "relu": True,
        "policy_kwargs": {"log_std_init": -2, "ortho_init": False, "net_arch": [256, 256]},
    },
}
