"""Plays one episode of a pilot's evaluation again."""

import contextlib
import itertools
import math

import numpy as np

from drillyard.envs.replay import Camera, Decision, Replay, decision_of
from drillyard.envs.rollouts import Recorder, play
from drillyard.envs.task import StepResult
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.evaluation.watching import EpisodeCanvas
from drillyard.nav.pilot.courses import Course, evaluation_course
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Crew, DrivenTask, steered_by, without_returns
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.routes.atlas import Atlas
from drillyard.policy.function import function_policy
from drillyard.policy.policy import Policy


class _Decisions(Recorder):
    """`by_step` holds the watched pilot's decision in force at each step.

    A decision lasts `steps_in_force`. While the driver docks, frees itself or holds, it makes none.
    """

    def __init__(self, policy: Policy, number: int, steps_in_force: int) -> None:
        self.by_step: list[Decision | None] = []
        self._policy = policy
        self._number = number
        self._steps_in_force = steps_in_force
        self._latest: Decision | None = None
        self._expiry = 0

    def act(self, observations: np.ndarray) -> np.ndarray:
        actions = self._policy.act(observations)
        self._latest = decision_of(self._policy, observations[0], actions[0])
        self._expiry = len(self.by_step) + self._steps_in_force
        return actions

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        if self._number in numbers:
            self.by_step.append(self._latest if len(self.by_step) < self._expiry else None)


def replay(policy: Policy, settings: PilotTraining, count: int, seed: int, number: int) -> Replay:
    helm = fitted_helm(policy, settings.robot_model)
    course, watched = _deciding_part(evaluation_course(settings, count, seed), number, settings.sim)
    decisions = _Decisions(policy, watched, math.ceil(round(helm.period / settings.step_period, 6)))
    noting_policy = function_policy(decisions.act, helm.interface)
    numbers = itertools.count()

    def new_pilot(atlas: Atlas | None) -> Pilot:
        own_policy = noting_policy if next(numbers) == watched else policy
        return steered_by(PolicySteering(own_policy, helm))(atlas)

    with contextlib.closing(DrivenTask(settings, course, settings.sim)) as task:
        crew = Crew(task, course, new_pilot)
        canvas = EpisodeCanvas(course.worlds, settings, course.goal_radius)
        robot = watched if course.fleet > 1 else 0
        camera = Camera(lambda: _picture(canvas, task, crew, robot), watched)
        played = play(crew, task, course.episodes, [crew, decisions, camera], until=watched)
    episode = without_returns(played.one(watched))
    return Replay(episode, camera.pictures, decisions.by_step, helm.interface.actions)


def _deciding_part(course: Course, number: int, sim: str) -> tuple[Course, int]:
    """The episodes that this one depends on, and its number among them.

    Each pilot decides by itself, so that is its own round. Gazebo also remembers the episodes before.
    """
    round_start = number - number % course.fleet
    first = 0 if sim == "gazebo" else round_start
    return course.part(slice(first, round_start + course.fleet)), number - first


def _picture(canvas: EpisodeCanvas, task: DrivenTask, crew: Crew, robot: int) -> np.ndarray:
    """With the scan of the pilot's own lidar, and its route."""
    lidar = task.settings.robot_model.lidar
    returns = complex(*lidar.position) + robot_scan(crew.next_scan(robot), None, lidar).points
    glimpse = task.simulator.look(robot)._replace(returns=returns)
    others = task.simulator.poses(np.delete(np.arange(task.count), robot))
    return canvas.picture(glimpse, crew.pilots[robot].route, others)
