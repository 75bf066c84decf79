"""The success of default runs at reaching, for each task and five seeds, embedded and on MuJoCo's dynamics."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import drillyard, show

SEEDS = range(1, 6)
SIMULATORS = ("embedded", "mujoco")
FIGURES = [("success_rate", ".2%"), ("mean_steps", ".1f"), ("contact_rate", ".2%")]
ONE_CORE = {"OMP_NUM_THREADS": "1"}


def scores(task: str, seed: int) -> dict[str, dict]:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        drillyard("train", "reach", "--task", task, "--seed", seed, "--out", run, env=ONE_CORE)
        return {
            sim: drillyard("eval", run, "--sim", sim, "--seed", 100 + seed, "--json").result
            for sim in SIMULATORS
        }


def span(runs: list[dict], key: str, form: str) -> str:
    values = [run[key] for run in runs if key in run]
    return f"{min(values):{form}} to {max(values):{form}}" if values else ""


def main() -> None:
    rows = []
    for task in ("table", "workspace"):
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(scores, [task] * len(SEEDS), SEEDS))
        embedded, mujoco = ([result[sim] for result in results] for sim in SIMULATORS)
        for sim, name, runs in (
            ("embedded", "policy", embedded),
            ("embedded", "inverse kinematics", [run["baseline"] for run in embedded]),
            ("mujoco", "policy", mujoco),
        ):
            rows.append([task, sim, name, *(span(runs, *figure) for figure in FIGURES)])
    header = ["Task", "Simulator", "", "Success", "Mean steps", "Episodes with a contact"]
    show("Five seeds, on 2,000 unseen targets each", header, rows)
