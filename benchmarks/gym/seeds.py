"""The return of whole default runs, on 100 episodes that they never met. Nothing is timed, so each core takes one."""

import os
from concurrent.futures import ThreadPoolExecutor

from benchmarks.gym.tasks import PAIRS, SEEDS, THRESHOLDS
from benchmarks.harness import drillyard, show


def default_return(env: str, algo: str, seed: int) -> float:
    words = ("train", "gym", "--env", env, "--algo", algo, "--seed", seed, "--json")
    return drillyard(*words, env={"OMP_NUM_THREADS": "1"}).result["mean_return"]


def main() -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = {pair: [pool.submit(default_return, *pair, seed) for seed in SEEDS] for pair in PAIRS}
    rows = [[env, algo, THRESHOLDS[env], *(run.result() for run in runs[env, algo])] for env, algo in PAIRS]
    show("Mean return of default runs", ["", "", "Threshold", *(f"Seed {seed}" for seed in SEEDS)], rows)
