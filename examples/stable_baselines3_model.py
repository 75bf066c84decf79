"""Trains Stable-Baselines3's PPO on our navigation task for a few seconds, and scores it as we score our own.

It needs Stable-Baselines3: pip install stable-baselines3
"""

import gymnasium
import torch
from stable_baselines3 import PPO

import drillyard
from drillyard.sb3 import Sb3VecEnv

STAGE = 1

torch.set_num_threads(1)  # more threads only slow so small a network down
envs = Sb3VecEnv(gymnasium.make_vec("drillyard/Nav-v0", num_envs=128, stage=STAGE, reward="progress"))
model = PPO("MlpPolicy", envs, n_steps=32, batch_size=512, n_epochs=4, learning_rate=3e-3, gamma=0.95, seed=0)
model.learn(total_timesteps=50_000)
envs.close()


def act(observations):
    actions, _ = model.predict(observations, deterministic=True)
    return actions


scores = drillyard.evaluate(act, episodes=200, skill="nav", stage=STAGE)
print(f"PPO reaches {scores['success_rate']:.1%} of its goals")
print(f"The reactive controller reaches {scores['baseline']['success_rate']:.1%}")
