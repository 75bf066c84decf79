"""`valve_agent`: learns to turn valve_sim's valve by Sarsa(λ), then turns it on request."""

import time
from pathlib import Path

import numpy as np
from drillyard_msgs.action import TurnValve

from drillyard.core.errors import InputError
from drillyard.envs.rollouts import Recorder
from drillyard.envs.task import Outcome, StepResult
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.jobs import Job, conclude, open_policy
from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.policy.policy import Policy
from drillyard.runs.folder import require_unused
from drillyard.settings import as_dict, build, describe, own_values, setting, settings
from drillyard.settings.ignored import refuse_ignored
from drillyard.valve.skill import SKILL
from drillyard.valve.task import MAX_DEGREES
from drillyard.valve.turning import Handle, require_movable, stuck_text, turn
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.feed import TrainingFeed
from drillyard_ros.display.markers import MarkerScene
from drillyard_ros.node import Node
from drillyard_valve.markers import FRAME, policy_markers
from drillyard_valve.remote_valve import PEER, RemoteValve

Result = TurnValve.Result
MAP_PERIOD = 0.25  # s
ONLY_FOR_TRAINING = "a training, which policy stands in for"


@settings
class ValveAgentSettings:
    policy: str = setting("", "A run whose policy turns the valve, with no training.")
    out: str = setting("", "The run folder; by default a new one in runs/.")
    resume: bool = setting(False, "Go on with the run in out, or with the latest.")
    train_speed: float = setting(0.0, "Times real time in training; 0 is as fast as possible.", ge=0)
    turn_speed: float = setting(1.0, "Times real time for `turn_valve`; 0 is as fast as possible.", ge=0)
    peer_timeout: float = setting(60.0, "How long to wait for a missing peer.", unit="s", gt=0)


class ValveAgent(Node, Observer):
    """It takes the algorithm's and the loop's settings; the valve's are valve_sim's."""

    def __init__(self) -> None:
        super().__init__("valve_agent")
        learning_keys = SKILL.schema.describe().keys() - describe(SKILL.settings).keys()
        self._given, own = self.given(learning_keys, ValveAgentSettings)
        self.config = self.declare(build(ValveAgentSettings, own))
        wanted = SKILL.configure(self._given)
        self.declare(wanted.algorithm)
        self.declare(wanted.loop)
        if self.config.policy:
            usual = SKILL.configure({}).flat()
            for part in (wanted.algorithm, wanted.loop):
                chosen = own_values(type(part), self._given)
                refuse_ignored(part, dict.fromkeys(chosen, ONLY_FOR_TRAINING), usual)
            refuse_ignored(self.config, dict.fromkeys(("out", "resume"), ONLY_FOR_TRAINING))
        self._out = Path(self.config.out).expanduser() if self.config.out else None
        if self._out and not self.config.resume:
            require_unused(self._out)
        self._goals = Goals(self, TurnValve, "turn_valve")
        self._scene = MarkerScene(self, FRAME)
        self._next_map = 0.0

    def work(self) -> None:
        self._valve = RemoteValve(self, self.config.peer_timeout)
        ActionNames(self).publish(self._valve.interface.actions)
        policy = self._load() if self.config.policy else self._train()
        if policy:
            self._policy = policy
            self._valve.speed = self.config.turn_speed
            self._scene.show_fixed(policy_markers(self._valve.settings, policy))
            self.log.info("Waiting for a goal on turn_valve.")
            self._goals.serve(self._turn)

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        self._goals.refuse_waiting(Result.NOT_READY, "training has not finished")
        if time.monotonic() >= self._next_map:
            self._next_map = time.monotonic() + MAP_PERIOD
            self._scene.show_fixed(policy_markers(self._valve.settings, training.learner.policy()))

    def _load(self) -> Policy:
        policy, _, trained = open_policy(self.config.policy, {})
        policy.require_fit(self._valve.interface)
        direction = self._valve.settings.direction
        if trained.direction != direction:
            raise InputError(f"the policy turns {trained.direction}, and {PEER}'s valve {direction}")
        return policy

    def _train(self) -> Policy | None:
        """None if the node was told to end first."""
        valve = self._valve
        job = Job.chosen(SKILL, self._given | as_dict(valve.settings), self._out, self.config.resume)
        valve.speed = self.config.train_speed
        require_movable(valve)
        training = job.train(self.stop, [TrainingFeed(self), self], TaskVectorEnv(valve))
        if not training.finished:
            self.log.info(f"Saved the run. To go on: -p resume:=true -p out:={training.run.path}")
            return None
        self.log.info(SKILL.describe(conclude(training)))
        return training.best

    def _turn(self, goal: Goal) -> str:
        degrees = goal.request.degrees
        if not 0 <= degrees <= MAX_DEGREES:
            raise GoalEnded(
                Result.INVALID_GOAL, f"degrees must be from 0 to {MAX_DEGREES:,}, got {degrees:g}"
            )
        handle = turn(self._valve, self._policy, degrees, [TurnFeedback(goal, self._valve)])
        if handle is Handle.STUCK:
            raise GoalEnded(Result.STUCK, stuck_text(goal.outcome["turned_degrees"]))
        goal.outcome = {"turned_degrees": self._valve.turned_degrees}
        if handle is Handle.YIELDS:
            raise GoalEnded(Result.GAVE_UP, "the valve can turn, but the policy made too little progress")
        return f"turned {self._valve.turned_degrees:.0f}°"


class TurnFeedback(Recorder):
    """Reports the angle after each move, and lets a cancel end the turn there."""

    def __init__(self, goal: Goal, valve: RemoteValve) -> None:
        self._goal = goal
        self._valve = valve

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        self._goal.outcome = {"turned_degrees": self._valve.turned_degrees}
        self._goal.report(**self._goal.outcome)
        if result.outcomes[0] != Outcome.GOAL:
            self._goal.check()
