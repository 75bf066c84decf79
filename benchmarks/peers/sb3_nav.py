"""Stable-Baselines3 on Drillyard's navigation simulator. It runs in the peers' environment."""

from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
import torch
from threadpoolctl import threadpool_limits

from benchmarks.peers.sb3_shared import Until, numpy_layers
from drillyard.nav.skill import SKILL
from drillyard.nav.task import simulated  # noqa: F401, so that its import is not timed as training
from drillyard.policy.layers import Layer, forward
from drillyard.policy.policy import Policy
from drillyard.sb3 import Sb3VecEnv

# Distances from 0 to 3.5 m and the angle, each brought to about ±1.
SCALING = Layer(
    np.diag(np.float32([1 / 1.75, 1 / 2] + [1 / 1.75] * 24)), np.float32([-1, 0] + [-1] * 24), "linear"
)
STEPS = 10_000_000


class Encoded(gymnasium.vector.VectorWrapper):
    """Gives the peer features in place of the raw state."""

    def __init__(self, robots: int, encoder: Layer, **settings: Any) -> None:
        super().__init__(gymnasium.make_vec("drillyard/Nav-v0", num_envs=robots, stage=4, **settings))
        self._encoder = [encoder]
        self.single_observation_space = gymnasium.spaces.Box(-2, 2, encoder.bias.shape)

    def reset(self, **options: Any) -> tuple:
        states, info = self.env.reset(**options)
        return forward(self._encoder, states), info

    def step(self, actions: Any) -> tuple:
        states, *results, info = self.env.step(actions)
        if "final_obs" in info:
            ended = info["_final_obs"].nonzero()[0]
            info["final_obs"] = dict(
                zip(ended, forward(self._encoder, info["final_obs"][ended]), strict=True)
            )
        return forward(self._encoder, states), *results, info


def greedy_policy(model: Any, encoder: Layer) -> Policy:
    """For DQN that of the target network, which acts better than the last one, as it does for us."""
    network = model.policy
    is_dqn = hasattr(network, "q_net")
    modules = (
        network.q_net_target.q_net if is_dqn else [*network.mlp_extractor.policy_net, network.action_net]
    )
    return Policy([encoder, *numpy_layers(modules, "linear")])


def train_to_target(
    name: str,
    seed: int,
    target: float,
    give_up: float,
    robots: int,
    check_every: int,
    helped: bool,
    **options: Any,
) -> int:
    """Returns the steps that it took. With `helped`, the peer also gets the fast preset's features and starts."""
    torch.set_num_threads(1)
    config = SKILL.configure({"stage": 4, "seed": seed, "target": target})
    encoder = SKILL.encoder(config.task)[0] if helped else SCALING
    validation = SKILL.validation(config)

    def is_done(model: Any) -> bool:
        policy = greedy_policy(model, encoder)
        return validation.quick(policy) and validation.full(policy) >= target

    network = {
        "net_arch": [64, 64],
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"fused": True, "eps": 1e-5, "betas": (0.9, 0.99)},
    }
    # With `progress` it gets there sooner than with the fast preset's `wary`.
    starts = config.task.random_starts if helped else 0
    envs = Sb3VecEnv(Encoded(robots, encoder, random_starts=starts, reward="progress"))
    model = getattr(stable_baselines3, name)(
        "MlpPolicy", envs, seed=seed, device="cpu", policy_kwargs=network, **options
    )
    with threadpool_limits(1, "blas"):
        model.learn(STEPS, Until(is_done, check_every, give_up), log_interval=None)
    return model.num_timesteps
