"""The manual's episodes for one robot, which is put back after a failure and drives on from a goal it reached."""

import numpy as np

from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.scenario import Scenario, load_scenario

GOAL_DRAWS = 200


def shared_scenario(settings: NavSettings) -> Scenario:
    """The worlds that separate processes agree on, whatever their seeds."""
    return load_scenario(settings).for_seed(0, Purpose.TRAINING)


def training_episodes(scenario: Scenario, seed: int) -> EpisodeStream:
    return EpisodeStream(scenario.episode_source(Purpose.TRAINING), StreamPosition(seed, Purpose.TRAINING))


def goal_from_start(episode: np.void) -> np.ndarray:
    """The goal's x and y as seen from the start, which in the stages is the world's origin."""
    return compose(invert(episode["start"]), episode["goal"])


class GoalSequence:
    """Each method proposes the next episode, as an EPISODE."""

    def __init__(self, settings: NavSettings, seed: int) -> None:
        self._scenario = shared_scenario(settings)
        self._stream = training_episodes(self._scenario, seed)
        self._goal_radius = settings.goal_radius

    def from_start(self) -> np.void:
        return self._stream.take(1)[0]

    def after_arrival(self, last: np.void) -> np.void:
        """The robot stays at the last goal, so the next must be away from that and reachable from it."""
        placement = self._scenario.placements[last["world"]]
        goals = placement.draw(np.random.default_rng(last["noise_seed"]), GOAL_DRAWS)["goal"]
        distances = np.linalg.norm(goals - last["goal"], axis=1)
        is_usable = placement.space.connects(goals, last["goal"][None]) & (distances > 0)
        far_enough = placement.world.goals.min_distance + self._goal_radius
        merit = np.minimum(distances, far_enough) * is_usable  # the first that is far enough, or the farthest
        episode = last.copy()
        episode["goal"] = goals[merit.argmax()] if is_usable.any() else last["start"][:2]
        episode["noise_seed"] = self.from_start()["noise_seed"]
        return episode
