"""Default policies, with no retraining, on the same episodes in both simulators."""

import tempfile
from pathlib import Path

from benchmarks.harness import drillyard, show
from benchmarks.nav.seeds import STAGES, percent, upstream_model

EPISODES = 300
SEEDS, EPISODES_A_SEED = (0, 1, 2, 3, 4, 5, 77, 6021), 200


def each_seed() -> None:
    rates = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as run:
            drillyard("train", "nav", "--stage", 4, "--seed", seed, "--out", run)
            options = ("--sim", "gazebo", "--episodes", EPISODES_A_SEED, "--json")
            rates.append(percent(drillyard("eval", run, *options).result))
    show("Stage 4 in Gazebo", [f"Seed {seed}" for seed in SEEDS], [rates])


def each_stage() -> None:
    rows = []
    for stage in STAGES:
        with tempfile.TemporaryDirectory() as run:
            drillyard("train", "nav", "--stage", stage, "--out", run)
            options = ("--stage", stage, "--episodes", EPISODES, "--json")
            rates = [
                percent(drillyard("eval", policy, "--sim", sim, *options).result) if policy else ""
                for policy in (Path(run), upstream_model())
                for sim in ("embedded", "gazebo")
            ]
        rows.append([stage, *rates])
    show(
        "From the embedded simulator to Gazebo",
        ["Stage", "Ours, embedded", "Gazebo", "Upstream's, embedded", "Gazebo"],
        rows,
    )


def main() -> None:
    each_stage()
    each_seed()
