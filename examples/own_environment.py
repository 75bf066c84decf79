"""Your own environment: a cart that must stop at a mark, written as any Gymnasium environment is.

It reports `is_success`, so Drillyard scores it by its success rate. The command that does the same is

    drillyard train gym --env own_environment.py:Parking-v0 --algo ppo --target 0.95
"""

import tempfile
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

import drillyard

PERIOD = 0.2  # s
NEAR = 0.1  # m
SLOW = 0.1  # m/s
PARKING_REWARD = 5.0


class Parking(gymnasium.Env):
    """An action is the cart's acceleration, in m/s²."""

    observation_space = Dict(offset=Box(-np.inf, np.inf), speed=Box(-np.inf, np.inf))
    action_space = Box(-1, 1)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        super().reset(seed=seed)  # with all chance drawn from `np_random`, a run resumes exactly
        self.offset = self.np_random.uniform(-2, 2)
        self.speed = 0.0
        return self.observe(), {}

    def step(self, action: Any) -> tuple[dict, float, bool, bool, dict]:
        self.speed += PERIOD * float(action[0])
        self.offset += PERIOD * self.speed
        is_parked = abs(self.offset) < NEAR and abs(self.speed) < SLOW
        reward = PARKING_REWARD if is_parked else -PERIOD * abs(self.offset)
        return self.observe(), reward, is_parked, False, {"is_success": is_parked}

    def observe(self) -> dict:
        return {"offset": np.array([self.offset], np.float32), "speed": np.array([self.speed], np.float32)}


gymnasium.register("Parking-v0", Parking, max_episode_steps=60)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as run:
        scores = drillyard.train("gym", run, env="Parking-v0", algo="ppo", target=0.95)
        print(
            f"It parks in {scores['success_rate']:.0%} of episodes, after {scores['training_steps']:,} steps."
        )
        print("Its inputs are", drillyard.load_policy(run).interface.observations.names)
