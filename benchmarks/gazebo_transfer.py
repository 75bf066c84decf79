"""Default policies, with no retraining, on the same 300 episodes in both simulators."""

import tempfile
from pathlib import Path

from benchmarks.harness import drillyard, show
from benchmarks.nav_seeds import STAGES, percent, upstream_model

EPISODES = 300


def main() -> None:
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
