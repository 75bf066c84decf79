"""Stable-Baselines3's SAC and DDPG on the vectorised reaching task. It runs in the peers' environment."""

from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
import torch
from gymnasium.wrappers.vector import TransformReward
from stable_baselines3.common.noise import NormalActionNoise, VectorizedActionNoise
from threadpoolctl import threadpool_limits

from benchmarks.peers.sb3_shared import Until, numpy_layers
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.reach.skill import SKILL
from drillyard.reach.task import task  # noqa: F401, so that its import is not timed as training
from drillyard.sb3 import Sb3VecEnv


class BatchNoise(VectorizedActionNoise):
    """One draw for all arms, where Stable-Baselines3 would loop over them."""

    def __call__(self) -> np.ndarray:
        return self.base_noise()

    def reset(self, indices: Any = None) -> None:
        pass


def train(
    name: str, seed: int, target: float | None, steps: int, give_up: float, robots: int, **options: Any
) -> int:
    """Returns the steps that it took. It is validated exactly as our training is."""
    torch.set_num_threads(1)
    config = SKILL.configure({"seed": seed, "target": target})
    envs = gymnasium.make_vec("drillyard/Reach-v0", num_envs=robots)
    validation = SKILL.validation(config)
    fastest = envs.single_action_space.high

    def is_done(model: Any) -> bool:
        actor = model.policy.actor
        layers = numpy_layers([*actor.latent_pi, actor.mu] if name == "SAC" else actor.mu, "tanh")
        policy = Policy([*layers, Layer(np.diag(fastest), 0 * fastest, "linear")], "continuous")
        return target is not None and validation.quick(policy) and validation.full(policy) >= target

    if name == "DDPG":
        noise = NormalActionNoise(np.zeros(envs.action_space.shape), options.pop("noise"))
        options["action_noise"] = BatchNoise(noise, robots)
    optimizer = {"fused": True, "betas": (0.9, options.pop("beta2"))}
    network = {"net_arch": options.pop("net_arch"), "optimizer_kwargs": optimizer}
    reward_scale = options.pop("reward_scale")
    scaled = Sb3VecEnv(TransformReward(envs, lambda rewards: reward_scale * rewards))
    model = getattr(stable_baselines3, name)(
        "MlpPolicy", scaled, seed=seed, device="cpu", policy_kwargs=network, **options
    )
    with threadpool_limits(1, "blas"):
        model.learn(steps, Until(is_done, config.loop.validation_period // 4, give_up), log_interval=None)
    return model.num_timesteps
