"""The time to 95% on stage 4, beside Stable-Baselines3's DQN and PPO on our simulator.

The peers get our vectorised simulator and validation, and a reward and settings that were searched for speed. Each
runs twice: on the scaled state from the stage's start, and helped by the fast preset's features and random starts.
"""

import collections
import itertools
import statistics
import time
from typing import Any

from benchmarks.harness import call, show

SEEDS = range(5)
TARGET = 0.95
GIVE_UP = 40.0
PEERS: dict[str, dict[str, Any]] = {
    "DQN": {
        "robots": 512,
        "check_every": 65_536,
        "learning_rate": 8e-3,
        "batch_size": 1024,
        "buffer_size": 200_000,
        "learning_starts": 10_000,
        "train_freq": 2,
        "gradient_steps": 4,
        "n_steps": 4,
        "tau": 0.5,
        "target_update_interval": 1024,
        "exploration_fraction": 0.006,
        "exploration_final_eps": 0.02,
    },
    "PPO": {
        "robots": 512,
        "check_every": 131_072,
        "learning_rate": 3e-3,
        "n_steps": 32,
        "batch_size": 2048,
        "n_epochs": 4,
    },
}


def ours(seed: int) -> dict[str, float]:
    started = time.perf_counter()
    from drillyard.jobs import Job
    from drillyard.learn.deep.backend import import_tensorflow
    from drillyard.learn.loop import Observer
    from drillyard.nav.skill import SKILL
    from drillyard.nav.task import simulated  # noqa: F401

    class Stopwatch(Observer):
        """The peers save nothing, so our checkpoint after the last validation is left out too."""

        def validated(self, *_: object) -> None:
            self.time = time.perf_counter()

    import_tensorflow()
    imported, stopwatch = time.perf_counter(), Stopwatch()
    training = Job.new(SKILL, {"stage": 4, "seed": seed, "target": TARGET}).train(observers=[stopwatch])
    assert training.progress.best_score >= TARGET
    return {"imports": imported - started, "training": stopwatch.time - imported}


def peer(name: str, seed: int, changes: dict[str, Any]) -> dict[str, float]:
    started = time.perf_counter()
    from benchmarks.peers.sb3_nav import train_to_target

    imported = time.perf_counter()
    train_to_target(name, seed, TARGET, GIVE_UP, **(PEERS[name] | changes))
    return {"imports": imported - started, "training": time.perf_counter() - imported}


def main() -> None:
    runs: dict[str, list] = collections.defaultdict(list)
    for seed in SEEDS:
        runs["Drillyard"].append(call(ours, seed))
        for helped, name in itertools.product((False, True), PEERS):
            title = f"Stable-Baselines3 {name}" + (", helped" if helped else "")
            runs[title].append(call(peer, name, seed, {"helped": helped}, peer=True))
    medians = {
        name: [
            statistics.median(run.result["training"] for run in measured),
            statistics.median(sum(run.result.values()) for run in measured),
        ]
        for name, measured in runs.items()
    }
    (training, whole), rows = medians["Drillyard"], []
    for name, (a, b) in medians.items():
        rows.append([name, a, a / training, b, b / whole, max(run.megabytes for run in runs[name])])
    header = ["", "Seconds, compilation included", "Ratio", "Seconds with imports", "Ratio", "Peak MB"]
    show("Time to 95% on stage 4, median of five seeds", header, rows)
