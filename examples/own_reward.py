"""Your own reward: charge a robot for changing its action, and see it steer more smoothly.

A reward is a function from the `Step` of n robots to n numbers. The command that does the same is

    drillyard train nav --stage 1 --reward own_reward.py:smooth
"""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np

import drillyard
from drillyard.nav.rewards import NO_ACTION, Step, progress

CHANGE_COST = 0.05
ROBOTS = 100
STEPS = 100


def smooth(step: Step) -> np.ndarray:
    """The usual reward, less a cost for each change of action."""
    has_changed = (step.action != step.last_action) & (step.last_action != NO_ACTION)
    return progress(step) - CHANGE_COST * has_changed


def share_of_changes(run: Path) -> float:
    """How often the run's policy takes another action than a step before."""
    policy = drillyard.load_policy(run)
    envs = gymnasium.make_vec("drillyard/Nav-v0", num_envs=ROBOTS, stage=1)
    states, _ = envs.reset(seed=0)
    actions = []
    for _ in range(STEPS):
        actions.append(policy.act(states))
        states, *_ = envs.step(actions[-1])
    return float(np.mean(np.diff(actions, axis=0) != 0))


# A training loads this file to find `smooth`, and must not then start another.
if __name__ == "__main__":
    for name, reward in {"progress": "progress", "smooth": f"{__file__}:smooth"}.items():
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder, name)
            scores = drillyard.train("nav", run, stage=1, steps=300_000, reward=reward)
            changes = share_of_changes(run)
        print(f"{name}: {scores['success_rate']:.0%} arrive, and {changes:.0%} of steps change the action")
