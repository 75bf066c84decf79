"""The navigation task in a simulator of our own, which also draws its episodes, saves them and shows them."""

import functools
from typing import Any

import numpy as np
from numpy.lib.recfunctions import assign_fields_by_name

from drillyard.core.archive import Arrays
from drillyard.envs.episodes import Draw, Purpose
from drillyard.envs.rollouts import MAX_BATCH
from drillyard.nav.rewards import Reward, progress
from drillyard.nav.sim.choice import open_simulator
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.task.scenario import Scenario
from drillyard.nav.task.task import GoalTask, NavTask


class SimulatedTask(GoalTask):
    simulator: WorldSimulator
    scenario: Any  # it has `worlds`, `for_seed` and `episode_source`

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        self.scenario = self.scenario.for_seed(seed, purpose)
        self.simulator.worlds = self.scenario.worlds
        return self.scenario.episode_source(purpose)

    def render(self) -> tuple[np.ndarray, ...]:
        from drillyard.nav.sim.canvas import Canvas

        canvas_of = functools.cache(lambda world: Canvas(self.simulator.worlds[world], self.settings))
        glimpses = map(self.simulator.look, range(self.count))
        return tuple(canvas_of(glimpse.episode["world"]).picture(glimpse) for glimpse in glimpses)

    def snapshot(self) -> Arrays:
        assert isinstance(self.simulator, EmbeddedSimulator)
        return {
            "goals": self.goals,
            "steps": self.steps,
            "limits": self.limits,
            "episodes": self.simulator.episodes,
            "motion": self.simulator.motion,
        } | ({} if self.simulator.crowd.is_empty else {"people": self.simulator.crowd.figures})

    def restore(self, snapshot: Arrays) -> None:
        for name, array in self.snapshot().items():
            assign_fields_by_name(array, snapshot[name])  # a field that an earlier release lacked becomes 0


class SimulatedNavTask(SimulatedTask, NavTask):
    scenario: Scenario

    def __init__(
        self,
        scenario: Scenario,
        robots: int,
        reward: Reward = progress,
        sim: str = "embedded",
        gui: bool = False,
    ) -> None:
        settings = scenario.settings
        simulator = open_simulator(sim, scenario.worlds, settings, robots, settings.beams, gui)
        super().__init__(settings, simulator, reward, scenario.guide(simulator.count))
        self.scenario = scenario
        self.can_restore = isinstance(simulator, EmbeddedSimulator)

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"aims": self.aims, "distances": self.distances}

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        if self.guide:
            self.guide.set_goals(np.arange(self.count), self.goals, self.goals)


def scoring_task(scenario: Scenario, episodes: int, sim: str = "embedded") -> SimulatedNavTask:
    """A task with as many robots as suits that many episodes. It never runs a user's reward."""
    robots = min(episodes, MAX_BATCH)
    if scenario.roadmap:
        from drillyard.nav.routes.guide import most_robots

        robots = min(robots, most_robots(scenario.roadmap))
    return SimulatedNavTask(scenario, robots, sim=sim)
