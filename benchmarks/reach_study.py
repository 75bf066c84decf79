"""The paper's Tables 3 to 5 and their curves, from the runs of `drillyard sweep config/reach_study.yaml`.

`python -m benchmarks.reach_study runs/reach_study` prints the table and writes `curves.png` there.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.harness import show
from drillyard.core.pictures import FIGURE_STYLE, save_figure
from drillyard.reach.task.rewards import REWARDS
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics

LEVEL, IN_A_ROW = 0.95, 3
# Episodes to converge, success and steps. Those of SAR's episodes follow from the paper's percentages.
PAPER = {
    ("ddpg", "posture"): (5879, "90.4%", 11),
    ("ddpg", "stride"): (7988, "88.6%", 11),
    ("ddpg", "har"): (6385, "93.8%", 8),
    ("ddpg", "sar"): (4782, "99.6%", 5),
    ("sac", "posture"): (5244, "89.2%", 10),
    ("sac", "stride"): (6773, "90.8%", 12),
    ("sac", "har"): (5369, "93.2%", 10),
    ("sac", "sar"): (3597, "illegible", "illegible"),
}


class Trial(NamedTuple):
    curves: dict[str, np.ndarray]
    scores: dict

    @property
    def converged(self) -> int | None:
        """The index of the first of `IN_A_ROW` validations in a row at `LEVEL` or better."""
        good = self.curves["success_rate"] >= LEVEL
        return next((i for i in range(len(good)) if good[i : i + IN_A_ROW].sum() == IN_A_ROW), None)


def read_trials(folder: Path) -> dict[tuple[str, str], list[Trial]]:
    trials: dict[tuple[str, str], list[Trial]] = {(a, r): [] for a in ("ddpg", "sac") for r in REWARDS}
    for file in sorted(folder.rglob("evaluation.json")):
        settings = Run(file.parent).settings
        trial = Trial(read_metrics(file.parent), json.loads(file.read_text()))
        trials[settings["algo"], settings["reward"]].append(trial)
    if not all(trials.values()):
        sys.exit(f"{folder} lacks a finished run of some learner and reward.")
    return trials


def summary(trials: list[Trial]) -> list[str]:
    def each(key: str) -> str:
        return ", ".join("no" if t.converged is None else f"{t.curves[key][t.converged]:.0f}" for t in trials)

    settled = [t.curves["return"][t.converged + 1 :] for t in trials if t.converged is not None]
    spread = np.mean([(np.mean(part), np.std(part)) for part in settled], axis=0) if settled else ()
    success, steps, total = (
        np.mean([t.scores[key] for t in trials]) for key in ("success_rate", "mean_steps", "mean_return")
    )
    training = " ± ".join(f"{value:.2f}" for value in spread) or "-"
    return [each("episodes"), each("steps"), training, f"{success:.1%}", f"{steps:.1f}", f"{total:.1f}"]


def draw(trials: dict[tuple[str, str], list[Trial]], path: Path) -> None:
    """A line for each seed; the dots mark where the paper's runs converged."""
    plots = {
        "success_rate": "Validation success",
        "return": "Training return",
        "episode_steps": "Training steps",
    }
    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        figure = Figure((12, 6), layout="constrained")
        rows = dict(zip(("ddpg", "sac"), figure.subplots(2, 3, sharex=True, sharey="col"), strict=True))
        for (algo, reward), runs in trials.items():
            color = f"C{list(REWARDS).index(reward)}"
            for axes, (key, title) in zip(rows[algo], plots.items(), strict=True):
                for trial in runs:
                    axes.plot(trial.curves["episodes"], trial.curves[key], color, linewidth=1, alpha=0.7)
                axes.set(title=f"{algo.upper()}: {title.lower()}", xscale="log", xlim=(15, 10_000))
            if (algo, reward) in PAPER:
                rows[algo][0].plot(PAPER[algo, reward][0], 0.5, "D", color=color)
        for axes in rows["sac"]:
            axes.set_xlabel("episodes")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
        keys = [axes.plot([], [], f"C{index}", label=name)[0] for index, name in enumerate(REWARDS)]
        keys += axes.plot([], [], "kD", label="the paper's episodes to converge")
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
        save_figure(figure, path)


def main(folder: Path) -> None:
    trials, rows = read_trials(folder), []
    for (algo, reward), runs in trials.items():
        paper = PAPER.get((algo, reward))
        rows.append([algo.upper(), reward, *summary(runs), " / ".join(map(str, paper)) if paper else "no"])
    header = ["", "Reward", "Episodes to converge", "Steps to converge", "Training return after that"]
    header += ["Success", "Steps", "Return", "Paper: episodes / success / steps"]
    show("The reward study", header, rows)
    draw(trials, folder / "curves.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "runs/reach_study"))
