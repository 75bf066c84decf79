"""Navigation through the ROS nodes, beside the command. It needs `. tools/env.sh`."""

import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import drillyard, show
from benchmarks.nav.seeds import percent
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
from drillyard_system_tests.system import open_system

DQN = "turtlebot3_dqn"
MANUAL_STEPS = 12_000
REPEATS = 3


def alone() -> list:
    measured = drillyard("train", "nav", "--json")
    return [percent(measured.result), measured.seconds, ""]


def fast_preset(windows: bool) -> list:
    with tempfile.TemporaryDirectory() as folder, open_system(Path(folder)) as system:
        if windows:
            system.start("drillyard_monitor", "dashboard").wait_for_log("The window is open")
        started, megabytes = time.perf_counter(), []
        system.start(DQN, "dqn_environment", sim="embedded", stage=4)
        agent = system.start(DQN, "dqn_agent", preset="fast", out="run")
        while not agent.has_ended:
            megabytes.append(psutil.Process(agent.popen.pid).memory_info().rss / 2**20)
            time.sleep(0.1)
        seconds, scores = time.perf_counter() - started, Run(Path(folder, "run")).read_evaluation()
    memory = f"{megabytes[len(megabytes) // 2]:,.0f}, {megabytes[len(megabytes) * 9 // 10]:,.0f}"
    return [percent(scores), seconds, memory]


def manual_preset(sim: str) -> float:
    """Steps a second once it learns. With the topics, these are the manual's four nodes."""
    with tempfile.TemporaryDirectory() as folder, open_system(Path(folder)) as system:
        if sim == "topics":
            system.start("drillyard_sim", "simulator", stage=4)
            system.start(DQN, "dqn_gazebo", 4)
        system.start(DQN, "dqn_environment", sim=sim)
        system.start(
            DQN, "dqn_agent", out="run", steps=MANUAL_STEPS, validation_period=2000, validation_episodes=1
        ).wait(600)
        curve = read_metrics(Path(folder, "run"))
    steps, seconds = (curve[name][curve["updates"] > 0] for name in ("steps", "seconds"))
    return (steps[-1] - steps[0]) / (seconds[-1] - seconds[0])


def main() -> None:
    cases = {
        "The command": alone,
        "The nodes": lambda: fast_preset(windows=False),
        "The nodes, with the dashboard open": lambda: fast_preset(windows=True),
    }
    rounds = [[measure() for measure in cases.values()] for _ in range(REPEATS)]
    medians = [sorted(runs, key=lambda run: run[1])[REPEATS // 2] for runs in zip(*rounds, strict=True)]
    rows = [[title, *run, run[1] / medians[0][1]] for title, run in zip(cases, medians, strict=True)]
    header = ["", "Success", "Seconds", "Agent's MB at 50% and 90%", "Ratio"]
    show("Stage 4, from start to exit, median of three", header, rows)
    rates = [[sim, manual_preset(sim)] for sim in ("topics", "embedded")]
    show("The manual's settings, one robot in lockstep", ["Simulator", "Steps a second"], rates)
