"""The valve's learning curves for three values of λ, drawn into docs/images/valve-curves.png."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import ROOT, show
from drillyard.learn.sarsa import solve
from drillyard.valve.env import ValveEnv
from drillyard.valve.evaluation import evaluate

SEEDS, EPISODES = 20, 10
DECAYS = (0, 0.5, 0.9)
REWARDS = ("angle", "cells")


def main() -> None:
    figure, rows = Figure((9, 3.4), layout="constrained"), []
    for axes, reward in zip(figure.subplots(1, len(REWARDS)), REWARDS, strict=True):
        env = ValveEnv(reward=reward)
        for decay in DECAYS:
            policies, returns = zip(
                *(solve(env, seed=seed, trace_decay=decay) for seed in range(SEEDS)), strict=True
            )
            mean, error = np.mean(returns, axis=0), np.std(returns, axis=0, ddof=1) / SEEDS**0.5
            episodes = np.arange(len(mean)) + 1
            axes.plot(episodes, mean, label=f"λ = {decay}")
            axes.fill_between(episodes, mean - error, mean + error, alpha=0.2)
            rates = [
                evaluate(one, env.task.settings, EPISODES, 0, on_ended=lambda count: None).scores[
                    "success_rate"
                ]
                for one in policies
            ]
            rows.append([reward, decay, mean[20:30].mean(), mean[-10:].mean(), f"{np.mean(rates):.0%}"])
        axes.set(title=f"reward: {reward}", xlabel="episode", ylabel="return in training")
        axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(ROOT / "docs/images/valve-curves.png", dpi=90)
    show(
        f"Means over {SEEDS} seeds",
        ["reward", "λ", "return, episodes 21-30", "return, episodes 41-50", "greedy success"],
        rows,
    )


if __name__ == "__main__":
    main()
