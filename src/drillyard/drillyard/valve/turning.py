"""Turns a valve with a policy, and tells a seized valve from a policy that fails."""

import enum
from collections.abc import Sequence

import numpy as np

from drillyard.core.errors import JobError
from drillyard.envs.rollouts import Recorder, greedy, play
from drillyard.envs.task import FIRST_ROBOT, Outcome
from drillyard.policy.policy import Policy
from drillyard.valve.grid import along_circle
from drillyard.valve.task import ValveTask

# A valve is stuck if this many pushes along its circle turn it by fewer than this many degrees.
PUSHES = 4
LEAST_YIELD = 2.0


class Handle(enum.Enum):
    """What came of pushing it."""

    STUCK = enum.auto()
    YIELDS = enum.auto()
    TURNED = enum.auto()  # the episode's whole turn is made


def push_round(valve: ValveTask) -> Handle:
    """Go on with the best moves there are, until the handle yields."""
    wanted = valve.turned_degrees + LEAST_YIELD
    for _ in range(PUSHES):
        action = along_circle(valve.settings, valve.info()["angle"].item())
        (outcome,) = valve.step(FIRST_ROBOT, np.array([action])).outcomes
        if outcome == Outcome.GOAL:
            return Handle.TURNED
        if valve.turned_degrees >= wanted:
            return Handle.YIELDS
    return Handle.STUCK


def require_movable(valve: ValveTask) -> None:
    """Refuse a valve that no policy could turn. The arm's strength varies round the circle, so go all round."""
    valve.begin(FIRST_ROBOT, valve.episode(seed=0))
    handle = Handle.YIELDS
    while handle is Handle.YIELDS and valve.turned_degrees < 360:
        degrees = valve.turned_degrees
        handle = push_round(valve)
        if handle is Handle.STUCK:
            raise JobError(stuck_text(degrees))


def turn(valve: ValveTask, policy: Policy, degrees: float, recorders: Sequence[Recorder] = ()) -> Handle:
    """Turn on from where the handle is. YIELDS means that the valve can turn, but the policy did not manage."""
    played = play(greedy(policy), valve, valve.episode(degrees, in_place=True), recorders)
    return Handle.TURNED if played.successes[0] else push_round(valve)


def stuck_text(degrees: float) -> str:
    return f"the valve is stuck after {round(degrees)}°: it does not yield within the arm's torque limits"
