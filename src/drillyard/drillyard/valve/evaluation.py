"""Runs greedy episodes, and tells a seized valve from one that turns."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from drillyard.core.errors import InputError, JobError
from drillyard.core.rates import rate_scores
from drillyard.policy.policy import Policy
from drillyard.valve.grid import DIRECTIONS, along_circle
from drillyard.valve.settings import ValveSettings

if TYPE_CHECKING:
    from drillyard.valve.env import ValveEnv

# The seeds of a validation's and an evaluation's episodes derive from these, and training's from neither.
VALIDATION, EVALUATION = 1, 2
# A valve is stuck if this many pushes along its circle turn it by fewer than this many degrees.
PUSHES, LEAST_YIELD = 4, 2.0

Info = dict[str, Any]


def require_table(policy: Policy, valve: ValveSettings) -> None:
    if policy.kind != "table":
        raise InputError("the valve needs a table of values, not a network")
    policy.require_sizes(valve.grid**2, len(DIRECTIONS))


def push_round(env: gymnasium.Env, valve: ValveSettings, info: Info) -> Info | None:
    """Go on from `info` with the best moves there are, until the handle yields. None means that it is stuck."""
    wanted = info["turned_degrees"] + LEAST_YIELD
    for _ in range(PUSHES):
        info = env.step(along_circle(valve, info["angle"]))[-1]
        if info["is_success"] or info["turned_degrees"] >= wanted:
            return info
    return None


def require_movable(env: gymnasium.Env, valve: ValveSettings) -> None:
    """Refuse a valve that no policy could turn. The arm's strength varies round the circle, so go all round."""
    info = env.reset(seed=0)[1]
    while not info["is_success"] and info["turned_degrees"] < 360:
        if not (pushed := push_round(env, valve, info)):
            raise JobError(stuck_text(info["turned_degrees"]))
        info = pushed


def stuck_text(degrees: float) -> str:
    return f"the valve is stuck after {round(degrees)}°: it does not yield within the arm's torque limits"


def greedy_steps(env: gymnasium.Env, policy: Policy, **reset: Any) -> Iterator[Info]:
    """Each step's info in one episode; `reset` goes to the environment's."""
    cell, ended = env.reset(**reset)[0], False
    while not ended:
        cell, _, terminated, truncated, info = env.step(int(policy.act(cell)))
        ended = terminated or truncated
        yield info


def evaluate(
    env: "ValveEnv", policy: Policy, episodes: int, seed: list[int], on_ended: Callable[[int], object] = int
) -> dict[str, Any]:
    """`turned_degrees` is the median turn in the wanted direction, as the hinge measured it."""
    require_table(policy, env.config)
    ends = []
    for episode_seed in np.random.SeedSequence(seed).generate_state(episodes, np.uint64).tolist():
        infos = list(greedy_steps(env, policy, seed=episode_seed))
        last, share = infos[-1], max(info["torque_share"] for info in infos)
        is_stuck = not last["is_success"] and not push_round(env, env.config, last)
        ends.append([last["is_success"], is_stuck, last["turned_degrees"], len(infos), share])
        on_ended(1)
    successes, stuck, degrees, steps, shares = np.array(ends).T
    return {
        "episodes": episodes,
        **rate_scores("success", successes.sum(), episodes),
        "turned_degrees": float(np.median(degrees)),
        "least_turned_degrees": float(degrees.min()),
        "stuck": bool(stuck.mean() > 0.5),
        "stuck_rate": float(stuck.mean()),
        "mean_steps": float(steps.mean()),
        "peak_torque_share": float(shares.max()),
    }
