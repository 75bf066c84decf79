"""Scores a policy, and the reactive controller on the same episodes."""

import contextlib
from collections.abc import Sequence

import numpy as np

from drillyard.core.score import Scores
from drillyard.envs.episode_table import Columns, Ends, Evaluation, columns_of
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import EndCounter, OnEnded, Recorder, greedy, play
from drillyard.envs.task import StepResult
from drillyard.nav.evaluation.reactive import ReactiveController
from drillyard.nav.evaluation.scores import outcome_scores
from drillyard.nav.routes.shortest import shortest_lengths
from drillyard.nav.settings import NavTraining
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.task.placement import Placement
from drillyard.nav.task.scenario import load_scenario
from drillyard.nav.task.simulated import SimulatedNavTask, scoring_task
from drillyard.policy.policy import Policy

# Each new start costs a search, so beyond both of these, paths are not compared with the shortest.
MAX_SEARCHED_CELLS = 10_000_000
MIN_SEARCHES = 20
POSE = ("x", "y", "yaw")


class Odometer(Recorder):
    """`lengths` are the metres driven in each episode."""

    def __init__(self, simulator: WorldSimulator, episodes: int) -> None:
        self.lengths = np.zeros(episodes)
        self._simulator = simulator
        self._positions = np.zeros(simulator.count, complex)

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        self._positions[robots] = self._locate(robots)

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        positions = self._locate(robots)
        self.lengths[numbers] += np.abs(positions - self._positions[robots])
        self._positions[robots] = positions

    def _locate(self, robots: np.ndarray) -> np.ndarray:
        poses = self._simulator.poses(robots)
        return poses[:, 0] + 1j * poses[:, 1]


def evaluation_task(
    policy: Policy, settings: NavTraining, count: int, seed: int
) -> tuple[SimulatedNavTask, np.ndarray]:
    """A task in the settings' simulator, and the episodes to play in it."""
    scenario = load_scenario(settings).for_seed(seed, Purpose.EVALUATION)
    embedded = scoring_task(scenario, count)
    policy.require_fit(embedded.interface)
    episodes = embedded.episodes(seed, Purpose.EVALUATION, count)
    if settings.sim == "embedded":
        return embedded, episodes
    by_world = np.argsort(episodes["world"], kind="stable")  # Gazebo starts anew for each world
    return scoring_task(scenario, count, settings.sim), episodes[by_world]


def evaluate(policy: Policy, settings: NavTraining, count: int, seed: int, on_ended: OnEnded) -> Evaluation:
    task, episodes = evaluation_task(policy, settings, count, seed)
    odometer = Odometer(task.simulator, count)
    ends = Ends(task.simulator.poses, count, len(POSE))
    with contextlib.closing(task):
        played = play(greedy(policy), task, episodes, [odometer, ends, EndCounter(on_ended)])
    shortest = shortest_paths(task.scenario.placements, episodes, settings.goal_radius)
    own = outcome_scores(played, odometer.lengths / shortest)
    about = {"world": settings.world_name, "robot": settings.robot, "sim": settings.sim}
    baseline = _reactive_scores(settings, scoring_task(task.scenario, count), episodes, shortest)
    details = trip_columns(episodes, ends.places, odometer.lengths, shortest)
    return Evaluation(own | about | {"baseline": baseline}, played, details)


def trip_columns(
    episodes: np.ndarray, ends: np.ndarray, lengths: np.ndarray, shortest: np.ndarray
) -> Columns:
    """Where each episode went. `ends` are poses, and the two lengths are metres."""
    return {
        "world": episodes["world"],
        **columns_of("start", episodes["start"], POSE),
        **columns_of("goal", episodes["goal"], "xy"),
        **columns_of("end", ends, POSE),
        "path_length": lengths,
        "shortest_path": shortest,
    }


def shortest_paths(placements: Sequence[Placement], episodes: np.ndarray, goal_radius: float) -> np.ndarray:
    """Metres from each start to its goal's rim, or NaN."""
    lengths = np.full(len(episodes), np.nan)
    starts = np.c_[episodes["world"], episodes["start"][:, :2]]
    _, firsts, start_of_episode = np.unique(starts, axis=0, return_index=True, return_inverse=True)
    searched_cells = 0
    for searches, start in enumerate(np.argsort(firsts)):
        if searched_cells > MAX_SEARCHED_CELLS and searches >= MIN_SEARCHES:
            break
        first = episodes[firsts[start]]
        space = placements[first["world"]].space
        shares_start = start_of_episode.ravel() == start
        lengths[shares_start] = shortest_lengths(space, first["start"][:2], episodes["goal"][shares_start])
        searched_cells += space.is_free.size
    to_rim = lengths - goal_radius
    return np.where(to_rim > 0, to_rim, np.nan)


def _reactive_scores(
    settings: NavTraining, task: SimulatedNavTask, episodes: np.ndarray, shortest: np.ndarray
) -> Scores:
    odometer = Odometer(task.simulator, len(episodes))
    played = play(ReactiveController(settings, task.interface), task, episodes, [odometer])
    return outcome_scores(played, odometer.lengths / shortest)
