"""The time to 99% on `table`, beside Stable-Baselines3's SAC and DDPG on our simulator.

The peers get our reward, observations and validation, and settings that were searched for speed.
"""

import statistics
import tempfile
import time
from typing import Any

from benchmarks.harness import call, show

SEEDS = range(5)
TARGET = 0.99
GIVE_UP = 60.0
LONG_RUN = {"target": None, "steps": 100_000}
SHARED: dict[str, Any] = {
    "target": TARGET,
    "steps": 10_000_000,
    "robots": 64,
    "net_arch": [64, 64],
    "gamma": 0.9,
    "reward_scale": 0.1,
    "learning_rate": 3e-3,
    "beta2": 0.99,
    "batch_size": 128,
    "buffer_size": 200_000,
    "learning_starts": 1024,
    "train_freq": 4,
    "gradient_steps": 16,
    "tau": 0.1,
}
PEERS: dict[str, dict[str, Any]] = {
    "SAC": SHARED | {"ent_coef": "auto_0.01", "gradient_steps": 8, "gamma": 0.7},
    "DDPG": SHARED
    | {
        "noise": 0.15,
        "gradient_steps": 8,
        "tau": 0.2,
        "gamma": 0.7,
        "batch_size": 256,
        "learning_rate": 6e-3,
    },
}


def ours(seed: int, changes: dict[str, Any]) -> dict[str, float]:
    started = time.perf_counter()
    from drillyard.jobs import Job
    from drillyard.learn.deep.backend import import_tensorflow
    from drillyard.reach.skill import SKILL
    from drillyard.reach.task import task  # noqa: F401

    import_tensorflow()
    imported = time.perf_counter()
    training = Job.new(SKILL, {"seed": seed, "target": TARGET} | changes).train()
    assert training.progress.best_score >= TARGET
    return {
        "imports": imported - started,
        "training": time.perf_counter() - imported,
        "steps": training.progress.steps,
    }


def peer(name: str, seed: int, changes: dict[str, Any]) -> dict[str, float]:
    started = time.perf_counter()
    from benchmarks.peers.sb3_reach import train

    imported = time.perf_counter()
    steps = train(name, seed, give_up=GIVE_UP, **(PEERS[name] | changes))
    return {"imports": imported - started, "training": time.perf_counter() - imported, "steps": steps}


def time_to_target() -> None:
    runs: dict[str, list] = {}
    with tempfile.TemporaryDirectory() as folder:
        cache = {"TF_XLA_FLAGS": f"--tf_xla_persistent_cache_directory={folder}"}
        call(ours, len(SEEDS), {}, env=cache)
        for seed in SEEDS:
            measured = {
                "Drillyard DDPG (the default)": call(ours, seed, {}),
                "Drillyard DDPG, XLA's cache filled": call(ours, seed, {}, env=cache),
                "Drillyard SAC": call(ours, seed, {"algo": "sac"}),
            }
            measured |= {f"Stable-Baselines3 {name}": call(peer, name, seed, {}, peer=True) for name in PEERS}
            for name, run in measured.items():
                runs.setdefault(name, []).append(run.result)
    medians = {
        name: [statistics.median(run[key] for run in results) for key in ("steps", "imports", "training")]
        for name, results in runs.items()
    }
    ours_seconds = medians["Drillyard DDPG (the default)"][-1]
    rows = [[name, *values, values[-1] / ours_seconds] for name, values in medians.items()]
    header = ["", "Steps", "Imports, s", "Training with compilation, s", "Ratio"]
    show("Time to 99% on table, median of five seeds", header, rows)


def long_run() -> None:
    rows = []
    for name in PEERS:
        alike = SHARED | LONG_RUN  # our batches and updates, so that both do the same work
        own = call(ours, 0, LONG_RUN | {"algo": name.lower()}).result["training"]
        other = call(peer, name, 0, alike, peer=True).result["training"]
        rows.append([name, own, other, other / own])
    header = ["", "Drillyard, s", "Stable-Baselines3, s", "Ratio"]
    show("100,000 steps with the same updates, compilation included", header, rows)


def main() -> None:
    time_to_target()
    long_run()
