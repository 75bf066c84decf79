"""How many seeds learn the full turn with the slides' parameters, on three valves and in both directions."""

import numpy as np

from benchmarks.harness import show
from drillyard.learn.sarsa import solve
from drillyard.valve.env import ValveEnv
from drillyard.valve.evaluation import evaluate

SEEDS, EPISODES = 20, 20
# Radius and centre.
VALVES = [(0.06, (0.24, 0, 0)), (0.045, (0.2, 0.1, 0.03)), (0.08, (0.17, -0.17, -0.05))]


def main() -> None:
    rows = []
    for radius, center in VALVES:
        for direction in ("counterclockwise", "clockwise"):
            env = ValveEnv(radius=radius, center=center, direction=direction)
            scores = [
                evaluate(
                    solve(env, seed=seed)[0], env.task.settings, EPISODES, seed, on_ended=lambda count: None
                ).scores
                for seed in range(SEEDS)
            ]
            turned = sum(one["turned_degrees"] >= 360 for one in scores)
            rates = np.array([one["success_rate"] for one in scores])
            rows.append([radius, center, direction, turned, int(sum(rates == 1)), f"{rates.mean():.1%}"])
    show(
        f"The last table of each of {SEEDS} seeds, in {EPISODES} greedy episodes",
        ["radius", "centre", "direction", "seeds: median 360°", "seeds: every episode", "episodes"],
        rows,
    )


if __name__ == "__main__":
    main()
