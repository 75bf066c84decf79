"""The navigation task in a simulator of our own, which also draws its episodes, saves them and shows them."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.recfunctions import assign_fields_by_name

from drillyard.core.archive import Arrays
from drillyard.envs.episodes import Draw, Purpose
from drillyard.envs.reset_options import chosen_rows
from drillyard.envs.rollouts import MAX_BATCH
from drillyard.nav.rewards import Reward, progress
from drillyard.nav.sim.choice import open_simulator
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.task.chosen_ends import with_chosen_ends
from drillyard.nav.task.scenario import Scenario
from drillyard.nav.task.task import GoalTask, NavTask
from drillyard.nav.task.terms import ChosenTerm

# A checkpoint of release 0.2 lacks them, and its run never uses them.
LATER_ARRAYS = ("last_actions", "history")


class SimulatedTask(GoalTask):
    simulator: WorldSimulator
    scenario: Any  # it has `worlds`, `placements`, `for_seed` and `episode_source`
    reset_options = {"evaluation": False, "start": None, "goal": None}  # noqa: RUF012, it is never changed

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        self.scenario = self.scenario.for_seed(seed, purpose)
        self.simulator.worlds = self.scenario.worlds
        return self.scenario.episode_source(purpose)

    def apply_reset(self, episodes: np.ndarray, seed: int | None, options: Mapping[str, Any]) -> None:
        chosen = chosen_rows(options, self.count, start=("x", "y", "yaw"), goal=("x", "y"))
        if not chosen:
            return
        if "start" in chosen:
            chosen["start"][:, 2] -= math.tau * np.rint(chosen["start"][:, 2] / math.tau)
        for world in np.unique(episodes["world"]):
            is_there = episodes["world"] == world
            ends = {name: values[is_there] for name, values in chosen.items()}
            episodes[is_there] = with_chosen_ends(self.scenario.placements[world], episodes[is_there], ends)

    def info(self) -> dict[str, np.ndarray]:
        return {"pose": self.simulator.poses(self.everyone), "goal": self.goals.copy()}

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
            "last_actions": self.last_actions,
            "history": self.history.kept,
            "episodes": self.simulator.episodes,
            "motion": self.simulator.motion,
        } | ({} if self.simulator.crowd.is_empty else {"people": self.simulator.crowd.figures})

    def restore(self, snapshot: Arrays) -> None:
        for name, array in self.snapshot().items():
            if name in snapshot or name not in LATER_ARRAYS:
                # A field that an earlier release lacked becomes 0.
                assign_fields_by_name(array, snapshot[name])


class SimulatedNavTask(SimulatedTask, NavTask):
    scenario: Scenario

    def __init__(
        self,
        scenario: Scenario,
        robots: int,
        reward: Reward = progress,
        sim: str = "embedded",
        gui: bool = False,
        terms: Sequence[ChosenTerm] = (),
    ) -> None:
        settings = scenario.settings
        simulator = open_simulator(sim, scenario.worlds, settings, robots, settings.beams, gui)
        super().__init__(settings, simulator, reward, scenario.guide(simulator.count), terms)
        self.scenario = scenario
        self.can_restore = isinstance(simulator, EmbeddedSimulator)

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"aims": self.aims, "distances": self.distances}

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        if self.guide:
            self.guide.set_goals(self.everyone, self.goals, self.goals)


def scoring_task(scenario: Scenario, episodes: int, sim: str = "embedded") -> SimulatedNavTask:
    """A task with as many robots as suits that many episodes. It never runs a user's reward."""
    robots = min(episodes, MAX_BATCH)
    if scenario.roadmap:
        from drillyard.nav.routes.guide import most_robots

        robots = min(robots, most_robots(scenario.roadmap))
    return SimulatedNavTask(scenario, robots, sim=sim)
