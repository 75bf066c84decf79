"""Your own observation: add where the nearest obstacle is, which may be behind the robot.

A term is a function from the `NavSenses` of n robots to n numbers or n rows. The command that does the same is

    drillyard train nav --stage 2 --set history=2 \
        --set "observations=[goal_distance, goal_angle, front_ranges, own_observation.py:nearest]"
"""

import tempfile
from pathlib import Path

import numpy as np

import drillyard
from drillyard.nav.task.senses import NavSenses


def nearest(senses: NavSenses) -> np.ndarray:
    """The x and y of the lidar's nearest return, in metres ahead and to the left."""
    distances = senses.scan.min(axis=1)
    angles = senses.scan_angles[senses.scan.argmin(axis=1)]
    return np.column_stack([distances * np.cos(angles), distances * np.sin(angles)])


# A training loads this file to find `nearest`, and must not then start another.
if __name__ == "__main__":
    observations = ["goal_distance", "goal_angle", "front_ranges", f"{__file__}:nearest"]
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        scores = drillyard.train("nav", run, stage=2, steps=300_000, observations=observations, history=2)
        print(f"The policy sees {drillyard.load_policy(run).input_size} values.")
        print(f"Stage 2: {scores['success_rate']:.0%} arrive.")

        # A stored run never makes Drillyard run code, so whoever uses the policy names the terms again.
        scores = drillyard.evaluate(run, 200, stage=1, observations=observations)
        print(f"Stage 1, which it has not seen: {scores['success_rate']:.0%} arrive.")
