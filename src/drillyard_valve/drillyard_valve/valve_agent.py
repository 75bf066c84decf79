"""`valve_agent`: learns to turn valve_sim's valve by Sarsa(λ), then turns it on request."""

import time
from pathlib import Path

from drillyard_msgs.action import TurnValve

from drillyard.core.errors import InputError
from drillyard.jobs import Job, conclude, open_policy
from drillyard.learn.loop import Episodes, Observer, Training, Transition
from drillyard.policy.policy import Policy
from drillyard.runs.folder import require_unused
from drillyard.settings import as_dict, build, setting, settings
from drillyard.settings.ignored import refuse_ignored
from drillyard.valve.env import MAX_DEGREES, TrainingEnvs
from drillyard.valve.evaluation import greedy_steps, push_round, require_movable, require_table, stuck_text
from drillyard.valve.grid import DIRECTIONS
from drillyard.valve.settings import ValveLearning
from drillyard.valve.skill import SKILL
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.feed import TrainingFeed
from drillyard_ros.display.markers import Scene
from drillyard_ros.node import Node
from drillyard_valve.markers import FRAME, policy_markers
from drillyard_valve.remote_valve import PEER, RemoteValve

Result = TurnValve.Result
MAP_PERIOD = 0.25  # s


@settings
class AgentSettings:
    policy: str = setting("", "A run whose policy turns the valve, with no training.")
    out: str = setting("", "The run folder; by default a new one in runs/.")
    resume: bool = setting(False, "Go on with the run in out, or with the latest.")
    train_speed: float = setting(0.0, "Times real time in training; 0 is as fast as possible.", ge=0)
    turn_speed: float = setting(1.0, "Times real time for `turn_valve`; 0 is as fast as possible.", ge=0)
    peer_timeout: float = setting(60.0, "How long to wait for a missing peer.", unit="s", gt=0)


class Agent(Node, Observer):
    def __init__(self) -> None:
        super().__init__("valve_agent")
        self._given, own = self.given(ValveLearning, AgentSettings)
        self.config = self.declare(build(AgentSettings, own))
        learning = self.declare(build(ValveLearning, self._given))
        if self.config.policy:
            training = "a training, which policy stands in for"
            refuse_ignored(learning, dict.fromkeys(self._given, training))
            refuse_ignored(self.config, dict.fromkeys(("out", "resume"), training))
        self._out = Path(self.config.out).expanduser() if self.config.out else None
        if self._out and not self.config.resume:
            require_unused(self._out)
        self._goals, self._scene, self._next_map = (
            Goals(self, TurnValve, "turn_valve"),
            Scene(self, FRAME),
            0.0,
        )

    def work(self) -> None:
        ActionNames(self).publish([f"{360 * index // len(DIRECTIONS)}°" for index in range(len(DIRECTIONS))])
        self._valve = RemoteValve(self, self.config.peer_timeout)
        policy = self._load() if self.config.policy else self._train()
        if policy:
            self._policy, self._valve.speed = policy, self.config.turn_speed
            self._scene.show_fixed(policy_markers(self._valve.config, policy))
            self.log.info("Waiting for a goal on turn_valve.")
            self._goals.serve(self._turn)

    def stepped(self, training: Training, step: Transition, ended: Episodes | None) -> None:
        self._goals.refuse_waiting(Result.NOT_READY, "training has not finished")
        if time.monotonic() >= self._next_map:
            self._next_map = time.monotonic() + MAP_PERIOD
            self._scene.show_fixed(policy_markers(self._valve.config, training.learner.policy()))

    def _load(self) -> Policy:
        (policy, _, trained), valve = open_policy(self.config.policy, {}), self._valve.config
        require_table(policy, valve)
        if trained.direction != valve.direction:
            raise InputError(f"the policy turns {trained.direction}, and {PEER}'s valve {valve.direction}")
        return policy

    def _train(self) -> Policy | None:
        """None if the node was told to end first."""
        valve = self._valve
        job = (Job.resumed if self.config.resume else Job.new)(
            SKILL, self._given | as_dict(valve.config), self._out
        )
        valve.speed = self.config.train_speed
        require_movable(valve, valve.config)
        training = job.train(self.stop, [TrainingFeed(self), self], TrainingEnvs(valve))
        if not training.finished:
            self.log.info(f"Saved the run. To go on: -p resume:=true -p out:={training.run.path}")
            return None
        self.log.info(SKILL.describe(conclude(training)))
        return training.best

    def _turn(self, goal: Goal) -> str:
        valve, degrees = self._valve, goal.request.degrees
        if not 0 <= degrees <= MAX_DEGREES:
            raise GoalEnded(
                Result.INVALID_GOAL, f"degrees must be from 0 to {MAX_DEGREES:,}, got {degrees:g}"
            )
        for info in greedy_steps(valve, self._policy, options={"in_place": True, "degrees": degrees}):
            goal.outcome = {"turned_degrees": info["turned_degrees"]}
            goal.report(**goal.outcome)
            if not info["is_success"]:
                goal.check()
        if not info["is_success"]:
            if not (pushed := push_round(valve, valve.config, info)):
                raise GoalEnded(Result.STUCK, stuck_text(info["turned_degrees"]))
            goal.outcome = {"turned_degrees": pushed["turned_degrees"]}
            if not pushed["is_success"]:
                raise GoalEnded(Result.GAVE_UP, "the valve can turn, but the policy made too little progress")
        return f"turned {goal.outcome['turned_degrees']:.0f}°"
