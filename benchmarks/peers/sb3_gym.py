"""Stable-Baselines3 on Gymnasium's environments, with its zoo's settings. It runs in the peers' environment.

It is validated as we are: as often, on the same episodes, and in NumPy. Its best policy is kept, as ours is.
"""

import math
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.peers.sb3_shared import numpy_layers
from benchmarks.peers.sb3_zoo import ZOO
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import Controller, play
from drillyard.envs.task import Task
from drillyard.gym.skill import EVALUATION_EPISODES, SKILL
from drillyard.policy.layers import forward


class Validating(BaseCallback):
    """Ends the training at the `target`, after `steps`, or after `give_up` seconds."""

    def __init__(
        self, score: Callable[[Controller], float], period: int, target: float, steps: int, give_up: float
    ) -> None:
        super().__init__()
        self.best_score = -math.inf
        self._score = score
        self._period = period
        self._target = target
        self._steps = steps
        self._deadline = time.perf_counter() + give_up

    def _on_step(self) -> bool:
        is_last = self.num_timesteps >= self._steps
        if is_last or self.num_timesteps % self._period < self.model.n_envs:
            controller = greedy_controller(self.model)
            score = self._score(controller)
            if score >= self.best_score:
                self.best_score = score
                self.best = controller
        return not is_last and self.best_score < self._target and time.perf_counter() < self._deadline


def greedy_controller(model: Any) -> Controller:
    """What `predict(deterministic=True)` does now."""
    policy = model.policy
    if isinstance(model, stable_baselines3.DQN):
        layers = numpy_layers(policy.q_net.q_net, "linear")
    elif isinstance(model, stable_baselines3.PPO):
        *hidden, last = numpy_layers([*policy.mlp_extractor.policy_net, policy.action_net], "linear")
        layers = [
            *(layer._replace(activation=policy.activation_fn.__name__.lower()) for layer in hidden),
            last,
        ]
    elif isinstance(model, stable_baselines3.SAC):
        layers = numpy_layers([*policy.actor.latent_pi, policy.actor.mu], "tanh")
    else:
        layers = numpy_layers(policy.actor.mu, "tanh")
    layers = [layer._replace(bias=layer.bias.copy()) for layer in layers]
    normalizer = model.get_vec_normalize_env()
    moments = normalizer and normalizer.obs_rms.copy()

    def act(observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        if moments:
            observations = normalizer._normalize_obs(observations, moments).astype(np.float32)
        outputs = forward(layers, observations)
        if not model.action_space.shape:
            return outputs.argmax(axis=1)
        return policy.unscale_action(outputs) if policy.squash_output else outputs

    return act


def zoo_model(env: str, algo: str, seed: int) -> tuple[Any, int]:
    """The model, and the length of its training in the zoo."""
    options = dict(ZOO[env, algo])
    steps = options.pop("steps")
    if "policy_kwargs" not in options and algo == "ppo":
        torch.set_num_threads(1)  # a second thread only slows its default network of 64 units
    envs = make_vec_env(env, options.pop("copies", 1), seed, env_kwargs={"render_mode": None})
    if options.pop("normalize", False):
        envs = VecNormalize(envs, gamma=options.get("gamma", 0.99))
    if "noise" in options:
        zeros = np.zeros(envs.action_space.shape)
        options["action_noise"] = NormalActionNoise(zeros, zeros + options.pop("noise"))
    if options.pop("relu", False):
        options["policy_kwargs"] = options["policy_kwargs"] | {"activation_fn": torch.nn.ReLU}
    with warnings.catch_warnings(action="ignore"):  # of a tuned batch that is larger than the rollout
        return getattr(stable_baselines3, algo.upper())(
            "MlpPolicy", envs, seed=seed, device="cpu", **options
        ), steps


def train(
    env: str, algo: str, seed: int, target: float | None, steps: int | None, give_up: float
) -> dict[str, Any]:
    """With a target, whether it was reached. Without, the best policy's return on the evaluation's episodes."""
    config = SKILL.configure({"env": env, "algo": algo})
    task = SKILL.scoring_task(
        config.task, EVALUATION_EPISODES if target is None else config.loop.validation_episodes
    )
    episodes = task.episodes(seed, Purpose.VALIDATION, config.loop.validation_episodes)
    model, zoo_steps = zoo_model(env, algo, seed)
    validating = Validating(
        lambda controller: _mean_return(controller, task, episodes),
        period=config.loop.validation_period // (1 if target is None else 2),
        target=math.inf if target is None else target,
        steps=steps or zoo_steps,
        give_up=give_up,
    )
    model.learn(zoo_steps, validating, log_interval=None)
    if target is not None:
        return {"steps": model.num_timesteps, "reached": validating.best_score >= target}
    unseen = task.episodes(0, Purpose.EVALUATION, EVALUATION_EPISODES)
    return {"steps": model.num_timesteps, "return": _mean_return(validating.best, task, unseen)}


def _mean_return(controller: Controller, task: Task, episodes: np.ndarray) -> float:
    return float(play(controller, task, episodes).returns.mean())
