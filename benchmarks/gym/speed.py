"""The time until a validation reaches the threshold, beside Stable-Baselines3 with its zoo's settings.

A peer is stopped once it has taken PATIENCE times our median. When most of its seeds were, its median is known to
be longer than that, and the other seeds are not run.
"""

import math
import statistics
import time
from typing import Any

from benchmarks.gym.tasks import PAIRS, SEEDS, THRESHOLDS
from benchmarks.harness import Measured, call, show

PATIENCE = 3


def ours(env: str, algo: str, seed: int) -> dict[str, Any]:
    import gymnasium.envs.mujoco  # noqa: F401

    from drillyard.gym.skill import SKILL
    from drillyard.jobs import Job
    from drillyard.learn.deep.backend import import_tensorflow

    import_tensorflow()
    started = time.perf_counter()
    progress = (
        Job.new(SKILL, {"env": env, "algo": algo, "seed": seed, "target": THRESHOLDS[env]}).train().progress
    )
    reached = progress.best_score >= THRESHOLDS[env]
    return {"steps": progress.steps, "reached": reached, "seconds": time.perf_counter() - started}


def peer(env: str, algo: str, seed: int, give_up: float) -> dict[str, Any]:
    import gymnasium.envs.mujoco  # noqa: F401

    from benchmarks.peers.sb3_gym import train

    started = time.perf_counter()
    return train(env, algo, seed, THRESHOLDS[env], None, give_up) | {"seconds": time.perf_counter() - started}


def medians(runs: list[Measured]) -> tuple[float, float]:
    """Seconds of training, and of the whole process. A seed that failed or was not run counts as endless."""
    reached = [run for run in runs if run.result["reached"]]
    endless = [math.inf] * (len(SEEDS) - len(reached))
    training = statistics.median([run.result["seconds"] for run in reached] + endless)
    return training, statistics.median([run.seconds for run in reached] + endless)


def compare(env: str, algo: str) -> list[object]:
    our_runs = [call(ours, env, algo, seed) for seed in SEEDS]
    training, whole = medians(our_runs)
    steps = statistics.median(run.result["steps"] for run in our_runs)
    row = [env, algo, sum(run.result["reached"] for run in our_runs), steps, training, whole]
    peer_runs: list[Measured] = []
    for seed in SEEDS:
        peer_runs.append(call(peer, env, algo, seed, PATIENCE * training, peer=True))
        stopped = [run.seconds for run in peer_runs if not run.result["reached"]]
        if len(stopped) > len(SEEDS) / 2:
            return [*row, f"over {PATIENCE}", f"over {min(stopped) / whole:.2g}"]
    peer_training, peer_whole = medians(peer_runs)
    return [*row, peer_training / training, peer_whole / whole]


def main() -> None:
    header = [
        "",
        "",
        "Seeds that reach it",
        "Steps",
        "Seconds",
        "With imports",
        "Peer's ratio",
        "With imports",
    ]
    show("Time to the threshold, median of five seeds", header, (compare(env, algo) for env, algo in PAIRS))
