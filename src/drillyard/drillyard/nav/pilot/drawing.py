"""Pictures of a pilot's first evaluation episodes."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import Recorder, play
from drillyard.envs.task import StepResult
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.evaluation.drawing import MAX_FRAMES, mark_failures, plot_paths
from drillyard.nav.evaluation.watching import TRAIL
from drillyard.nav.pilot.courses import Course, evaluation_course
from drillyard.nav.pilot.scenario import WORLDS
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Crew, DrivenTask, run_trial, steered_by
from drillyard.nav.settings import BARN_WORLD, RANDOM_WORLD
from drillyard.nav.sim import canvas
from drillyard.policy.policy import Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN_PATHS = 60
ANIMATED_EPISODES = 3
SHOWN_GENERATED_WORLD = 1  # a building


class _Moment(NamedTuple):
    clock: float
    poses: np.ndarray  # of each robot
    people: np.ndarray
    route: np.ndarray  # this and the local map are the first pilot's
    local_map: np.ndarray


class _Film(Recorder):
    def __init__(self, task: DrivenTask, crew: Crew) -> None:
        self.moments: list[_Moment] = []
        self._simulator = task.simulator
        self._crew = crew

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        simulator = self._simulator
        pilot = self._crew.pilots[0]
        poses = simulator.poses(np.arange(simulator.count))
        local_map = pilot.local_map if robots[0] == 0 else np.empty((0, 2))
        clock = simulator.clocks(robots)[0]
        self.moments.append(_Moment(clock, poses, simulator.crowd.people(0), pilot.route, local_map))


def draw_paths(axes: "Axes", policy: Policy, settings: PilotTraining) -> None:
    """The paths, coloured by how they ended, with a mark at the end of each failure."""
    course = _course_in_one_world(settings, SHOWN_PATHS)
    helm = fitted_helm(policy, settings.robot_model)
    played, logs = run_trial(steered_by(PolicySteering(policy, helm)), settings, course)
    world = course.worlds[course.episodes["world"][0]]
    plot_paths(axes, world, settings, course.episodes, played.outcomes, [log.poses for log in logs])
    mark_failures(axes, played.outcomes, np.array([log.poses[-1] for log in logs]))


def animate(policy: Policy, settings: PilotTraining) -> Iterator[np.ndarray]:
    """A few episodes in turn, or one round of a fleet, with a pilot's route and local map."""
    course = _course_in_one_world(settings, ANIMATED_EPISODES)
    helm = fitted_helm(policy, settings.robot_model)
    picture = canvas.Canvas(course.worlds[course.episodes["world"][0]], settings)
    firsts = range(0, len(course.episodes), course.fleet)
    for first in firsts:
        part = course.part(slice(first, first + course.fleet))
        task = DrivenTask(settings, part, "embedded")
        crew = Crew(task, part, steered_by(PolicySteering(policy, helm)))
        film = _Film(task, crew)
        play(crew, task, part.episodes, [crew, film])
        logs = crew.logs()
        stride = math.ceil(len(film.moments) * len(firsts) / MAX_FRAMES)
        for step, moment in list(enumerate(film.moments))[::stride]:
            image = picture.begin(moment.clock)
            for episode, log in zip(part.episodes, logs, strict=True):
                picture.circle(episode["goal"], course.goal_radius, fill=None, outline=canvas.GOAL)
                picture.line(log.poses[: step + 2, :2], TRAIL)
            picture.people(moment.people)
            picture.line(moment.route, canvas.GOAL)
            for pose in moment.poses:
                picture.robot(pose)
            picture.dots(moment.local_map, canvas.SCAN)
            yield np.asarray(image)


def _course_in_one_world(settings: PilotTraining, count: int) -> Course:
    """About that many episodes, in whole rounds."""
    worlds = WORLDS.get(Purpose.EVALUATION, 1) if settings.world_name in (RANDOM_WORLD, BARN_WORLD) else 1
    fleet = settings.fleet or 1
    course = evaluation_course(settings, worlds * max(count, fleet), seed=0)
    shown = np.flatnonzero(course.episodes["world"] == min(SHOWN_GENERATED_WORLD, len(course.worlds) - 1))
    return course.part(shown[: max(count // course.fleet, 1) * course.fleet])
