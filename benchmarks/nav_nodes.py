"""Navigation through the ROS nodes, beside the command. It needs `. tools/env.sh`."""

import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import drillyard, show
from benchmarks.nav_seeds import percent
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
from drillyard_bringup.testing import open_system

DQN = "turtlebot3_dqn"
MANUAL_STEPS = 12_000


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
    alone = drillyard("train", "nav", "--json")
    rows = [["The command", percent(alone.result), alone.seconds, "", 1.0]]
    for title, windows in (("The nodes", False), ("The nodes, with the dashboard open", True)):
        rows.append([title, *(row := fast_preset(windows)), row[1] / alone.seconds])
    show(
        "Stage 4, from start to exit", ["", "Success", "Seconds", "Agent's MB at 50% and 90%", "Ratio"], rows
    )
    rates = [[sim, manual_preset(sim)] for sim in ("topics", "embedded")]
    show("The manual's settings, one robot in lockstep", ["Simulator", "Steps a second"], rates)
