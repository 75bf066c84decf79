"""The return on Hopper after the steps of a default run, beside Stable-Baselines3 with its zoo's settings."""

import math

from benchmarks.harness import call, show

ENV = "Hopper-v5"
SEEDS = range(3)


def peer(algo: str, seed: int, steps: int) -> float:
    from benchmarks.peers.sb3_gym import train

    return train(ENV, algo, seed, None, steps, give_up=math.inf)["return"]


def main() -> None:
    from benchmarks.gym.seeds import default_return
    from drillyard.gym.presets import PRESETS

    rows = []
    for algo in ("sac", "ppo"):
        steps = PRESETS[algo]["steps"]
        rows.append([algo, steps, "Drillyard", *(default_return(ENV, algo, seed) for seed in SEEDS)])
        peer_returns = (call(peer, algo, seed, steps, peer=True).result for seed in SEEDS)
        rows.append([algo, steps, "Stable-Baselines3", *peer_returns])
    show(f"Mean return on {ENV}", ["", "Steps", "", *(f"Seed {seed}" for seed in SEEDS)], rows)
