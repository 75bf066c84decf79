"""Scores a policy on the simulated valve."""

import numpy as np

from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import EndCounter, OnEnded, Recorder, greedy, play
from drillyard.envs.task import Outcome, StepResult
from drillyard.policy.policy import Policy
from drillyard.valve.settings import ValveSettings
from drillyard.valve.simulated import SimulatedValve
from drillyard.valve.turning import Handle, push_round


class Turns(Recorder):
    """How far each episode turned the valve. After one that failed, it tries whether the valve was stuck."""

    def __init__(self, valve: SimulatedValve) -> None:
        self.degrees: list[float] = []
        self.stuck: list[bool] = []
        self.peak_torque_share = 0.0
        self._valve = valve

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        (outcome,) = result.outcomes
        self.peak_torque_share = max(self.peak_torque_share, self._valve.info()["torque_share"].item())
        if outcome != Outcome.RUNNING:
            self.degrees.append(self._valve.turned_degrees)
            self.stuck.append(outcome != Outcome.GOAL and push_round(self._valve) is Handle.STUCK)


def evaluate(policy: Policy, settings: ValveSettings, count: int, seed: int, on_ended: OnEnded) -> Scores:
    return evaluation(policy, settings, count, seed, on_ended).scores


def evaluation(
    policy: Policy, settings: ValveSettings, count: int, seed: int, on_ended: OnEnded
) -> Evaluation:
    """The score `turned_degrees` is the median turn in the wanted direction, as the hinge measured it."""
    valve = SimulatedValve(settings)
    policy.require_fit(valve.interface)
    episodes = valve.episodes(seed, Purpose.EVALUATION, count)
    turns = Turns(valve)
    played = play(greedy(policy), valve, episodes, [turns, EndCounter(on_ended)])
    stuck_rate = float(np.mean(turns.stuck))
    scores = played.scores() | {
        "turned_degrees": float(np.median(turns.degrees)),
        "least_turned_degrees": min(turns.degrees),
        "stuck": stuck_rate > 0.5,
        "stuck_rate": stuck_rate,
        "peak_torque_share": turns.peak_torque_share,
    }
    details = {
        "goal_degrees": episodes["degrees"],
        "turned_degrees": np.array(turns.degrees),
        "stuck": np.array(turns.stuck, int),
    }
    return Evaluation(scores, played, details)
