"""Pictures of a pilot's first evaluation episodes."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import Recorder, play
from drillyard.envs.task import StepResult
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.evaluation.drawing import MAX_FRAMES, TRAIL, plot_paths
from drillyard.nav.pilot.scenario import load_pilot_scenario
from drillyard.nav.pilot.scoring import evaluation_course
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Course, Crew, DrivenTask, run_trial
from drillyard.nav.sim import canvas
from drillyard.policy.policy import Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN_PATHS = 30
ANIMATED_EPISODES = 3
SHOWN_GENERATED_WORLD = 1  # a building


class _Film(Recorder):
    """What one pilot knew and did at each step."""

    def __init__(self, task: DrivenTask, crew: Crew) -> None:
        self.moments: list[tuple[float, np.ndarray, np.ndarray, np.ndarray]] = []
        self._simulator = task.simulator
        self._crew = crew

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        pilot = self._crew.pilots[0]
        (clock,) = self._simulator.clocks(robots)
        (pose,) = self._simulator.poses(robots)
        self.moments.append((clock, pose, pilot.route, pilot.local_map))


def draw_paths(axes: "Axes", policy: Policy, settings: PilotTraining) -> None:
    """The paths, coloured by how they ended."""
    course = _course_in_one_world(settings, SHOWN_PATHS)
    helm = fitted_helm(policy, settings.robot_model)
    played, logs = run_trial(lambda: PolicySteering(policy, helm), settings, course)
    world = course.worlds[course.episodes["world"][0]]
    plot_paths(axes, world, settings, course.episodes, played.outcomes, [log.poses for log in logs])


def animate(policy: Policy, settings: PilotTraining) -> Iterator[np.ndarray]:
    """A few episodes in turn, with the pilot's route and local map."""
    course = _course_in_one_world(settings, ANIMATED_EPISODES)
    helm = fitted_helm(policy, settings.robot_model)
    picture = canvas.Canvas(course.worlds[course.episodes["world"][0]], settings)
    for number, episode in enumerate(course.episodes):
        alone = course._replace(episodes=course.episodes[[number]], time_limits=course.time_limits[[number]])
        task = DrivenTask(settings, alone, "embedded")
        crew = Crew(task, alone, lambda: PolicySteering(policy, helm))
        film = _Film(task, crew)
        play(crew, task, alone.episodes, [crew, film])
        trail = crew.logs()[0].poses[:, :2]
        stride = math.ceil(len(film.moments) * ANIMATED_EPISODES / MAX_FRAMES)
        for step, (clock, pose, route, local_map) in list(enumerate(film.moments))[::stride]:
            image = picture.begin(clock)
            picture.goal(episode["goal"])
            picture.line(trail[: step + 2], TRAIL)
            picture.line(route, canvas.GOAL)
            picture.dots(local_map, canvas.SCAN)
            picture.robot(pose)
            yield np.asarray(image)


def _course_in_one_world(settings: PilotTraining, count: int) -> Course:
    scenario = load_pilot_scenario(settings, 0, Purpose.EVALUATION)
    course = evaluation_course(scenario, count * len(scenario.worlds), seed=0)
    world = min(SHOWN_GENERATED_WORLD, len(scenario.worlds) - 1)
    shown = np.flatnonzero(course.episodes["world"] == world)[:count]
    return course._replace(episodes=course.episodes[shown], time_limits=course.time_limits[shown])
