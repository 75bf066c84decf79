"""How well navigation is learned: five seeds on each stage, and the manual's preset."""

import os
import statistics
from pathlib import Path

from benchmarks.harness import drillyard, show

STAGES, SEEDS = (1, 2, 3, 4), range(5)


def percent(scores: dict) -> str:
    return f"{scores['success_rate']:.1%}"


def upstream_model() -> Path | None:
    folder = os.environ.get("DRILLYARD_TEST_DATA")
    return Path(folder, "turtlebot3_dqn/model1.h5").resolve() if folder else None


def default_runs() -> None:
    rows = []
    for stage in STAGES:
        runs = [drillyard("train", "nav", "--stage", stage, "--seed", seed, "--json") for seed in SEEDS]
        scores, model = [run.result for run in runs], upstream_model()
        upstream = model and percent(
            drillyard("eval", model, "--stage", stage, "--episodes", 10_000, "--json").result
        )
        ratio = statistics.mean(score["path_ratio"] for score in scores)
        cost = [statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)]
        rows.append(
            [stage, ", ".join(map(percent, scores)), ratio, *cost, percent(scores[0]["baseline"]), upstream]
        )
    header = [
        "Stage",
        "Seeds 0 to 4",
        "Path/shortest",
        "Command, s",
        "Peak MB",
        "Reactive",
        "Upstream's model",
    ]
    show("Default runs", header, rows)


def manual_runs() -> None:
    rows = []
    for stage in STAGES:
        scores = drillyard("train", "nav", "--stage", stage, "--preset", "manual", "--json").result
        rows.append([stage, percent(scores), scores["training_steps"], scores["training_seconds"]])
    show("The manual's preset, 1,000 episodes, seed 0", ["Stage", "Success", "Steps", "Seconds"], rows)


def main() -> None:
    default_runs()
    manual_runs()
