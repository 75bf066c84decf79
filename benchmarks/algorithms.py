"""Runs config/algorithms.yaml into runs/algorithms, or goes on with it, and draws its curves into docs/images."""

from benchmarks.harness import ROOT, drillyard
from drillyard.sweep.file import Sweep
from drillyard.sweep.plot import write_plot
from drillyard.sweep.results import TaskResults, summarise
from drillyard.sweep.trials import prepare_trials

FILE = ROOT / "config/algorithms.yaml"
OUT = ROOT / "runs/algorithms"
IMAGES = ROOT / "docs/images"


def only(algo: str, task: TaskResults) -> TaskResults:
    own = [result for result in task.results if result.runs[0].record.settings["algo"] == algo]
    return task._replace(results=own)


def main() -> None:
    print(drillyard("sweep", FILE, "--out", OUT).output)
    sweep = Sweep(FILE, {})
    tasks = summarise(sweep.variants, prepare_trials(sweep, OUT))
    write_plot(tasks, IMAGES / "algorithms.png")
    for algo in ("dqn", "ddpg", "td3", "sac", "ppo"):
        own = [only(algo, task) for task in tasks]
        write_plot([task for task in own if task.results], IMAGES / f"{algo}.png")
