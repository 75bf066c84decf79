"""How well navigation is learned: five seeds on each stage, the manual's preset, and the shipped policy."""

import os
import statistics
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import drillyard, show
from drillyard.nav.drive.pilot import GENERAL_POLICY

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


def shipped_policy() -> None:
    with tempfile.TemporaryDirectory() as folder:
        worlds = {f"Stage {n}": ["--stage", n] for n in STAGES}
        worlds |= {f"Flat {seed}": ["--world", inputs.flat_map(Path(folder), 10, seed)] for seed in range(3)}
        scores = [
            percent(drillyard("eval", GENERAL_POLICY, *words, "--json").result) for words in worlds.values()
        ]
    show("The shipped policy", list(worlds), [scores])
    # Its settings were chosen with the rooms of the first few seeds in view.
    options = ("--episodes", 400, "--json")
    unseen = [
        drillyard("eval", GENERAL_POLICY, "--seed", seed, *options).result for seed in range(1000, 1020)
    ]
    outcomes = ("success_rate", "collision_rate", "time_limit_rate")
    means = [statistics.mean(scores[name] for scores in unseen) for name in outcomes]
    means.append(statistics.mean(scores["baseline"]["success_rate"] for scores in unseen))
    show("In 400 random rooms", [*outcomes, "reactive"], [[f"{mean:.1%}" for mean in means]])


def main() -> None:
    default_runs()
    shipped_policy()
    manual_runs()
