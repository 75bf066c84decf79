"""The navigation task as a pilot trains on it.

A driving pilot sees through its local map, which holds what its lidar has seen so far. Training stands in for that
with rays all round from the footprint's centre.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from drillyard.core.archive import Arrays
from drillyard.core.errors import InputError
from drillyard.nav.pilot.scenario import PilotScenario, own_world
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.pilot.tracking import FOLLOWED_MOVERS, as_tracked
from drillyard.nav.rewards import Reward
from drillyard.nav.robot.frames import as_points
from drillyard.nav.routes.courses import Courses
from drillyard.nav.routes.search import route_spacing
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import Readings
from drillyard.nav.sim.sweeps import movers_near, swept_clearance
from drillyard.nav.task.chosen_ends import point_text
from drillyard.nav.task.helm import RAY_ANGLES, Helm, PilotSenses
from drillyard.nav.task.simulated import SimulatedTask
from drillyard.nav.task.task import Sensed
from drillyard.nav.world.contacts import SWEEP
from drillyard.nav.world.moving import movers_seen_from

STRAYING_WEIGHT = 0.5  # a metre beside the route counts as this much more to drive
STRAYED = 2.0  # reaches beside its route, from where a robot gets a new one
CONTACT_MARGIN = 0.005  # m; so that a pilot learns to keep clear of its stop rule
TIME_FACTOR = 2.0  # times the steps that a route takes at top speed
NO_REVERSE_EVERY = 8  # one episode in so many, as with a lidar that sends no reading for open space
LOOKED_ROUND = 1.0  # radians turned, or footprints driven, after which the local map has all directions

# What the task remembers of each robot.
MEMORY = np.dtype(
    [
        ("pose", float, 3),
        ("command", float, 2),
        ("change", float, 2),
        ("to_go", float),
        ("moved", float),
        ("route_start", complex),
    ]
)


class PilotTask(SimulatedTask):
    simulator: EmbeddedSimulator
    scenario: PilotScenario
    can_restore = True
    scan_angles = RAY_ANGLES

    def __init__(self, settings: PilotSettings, robots: int, reward: Reward) -> None:
        robot = settings.robot_model
        self.helm = Helm(robot, settings.discrete)
        scenario = PilotScenario(settings, own_world(settings))
        center = robot.shape.center
        all_round = dataclasses.replace(
            robot.lidar, position=(center.real, center.imag), range=(0.0, self.helm.horizon)
        )
        simulator = EmbeddedSimulator(
            scenario.worlds, dataclasses.replace(robot, lidar=all_round), RAY_ANGLES, robots
        )
        super().__init__(settings, simulator, reward, self.helm.interface)
        self.scenario = scenario
        self.goal_radius = self.helm.docking_distance
        self._shape = robot.shape
        self._has_stop_rule = settings.stop_rule
        self._courses = Courses(robots, route_spacing(robot.shape), robot.top_speed * self.helm.period)
        self._memory = np.zeros(robots, MEMORY)
        self._may_reverse = np.zeros(robots, bool)
        self._is_out_of_view = ~robot.lidar.faces(RAY_ANGLES)

    def apply_reset(self, episodes: np.ndarray, seed: int | None, options: Mapping[str, Any]) -> None:
        """A start that has room for the robot's width may still have none for its length."""
        super().apply_reset(episodes, seed, options)
        if options["start"] is None:
            return
        standing = np.zeros(len(episodes), SWEEP)
        standing["before"] = standing["after"] = episodes["start"]
        standing["world"] = episodes["world"]
        touches = self.scenario.worlds.without_movers.swept_clearance(self._shape, standing) < CONTACT_MARGIN
        if touches.any():
            start = point_text(episodes["start"][touches.argmax()])
            raise InputError(f"reset option start: at {start} the robot's footprint touches an obstacle")

    def snapshot(self) -> Arrays:
        own = {"memory": self._memory, "may_reverse": self._may_reverse, "places": self._courses.places}
        return super().snapshot() | own

    def restore(self, snapshot: Arrays) -> None:
        self._set_routes(np.arange(self.count), snapshot["episodes"], snapshot["memory"]["route_start"])
        super().restore(snapshot)

    def _set_out(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> None:
        memory = np.zeros(len(robots), MEMORY)
        memory["route_start"] = as_points(episodes["start"])
        self._set_routes(robots, episodes, memory["route_start"])
        memory["pose"] = readings.pose
        self._memory[robots] = memory
        # The routes through a user's own world may be far longer than those of generated ones.
        steps_needed = self._courses.remaining(robots) / (self.helm.robot.top_speed * self.helm.period)
        is_in_own_world = self.scenario.has_own_world & (episodes["world"] == 0)
        self.limits[robots] = np.maximum(
            self.settings.max_steps, TIME_FACTOR * steps_needed * is_in_own_world
        )

    def _set_routes(self, robots: np.ndarray, episodes: np.ndarray, starts: np.ndarray) -> None:
        goals = as_points(episodes["goal"]).tolist()
        for robot, world, start, goal in zip(robots, episodes["world"], starts.tolist(), goals, strict=True):
            route = self.scenario.route(world, start, goal)
            self._courses.set_route(robot, route)

    def _follow_routes(self, robots: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Returns the metres beside them. A robot that has swerved far gets a new route, as it would in the driver."""
        straying = self._courses.advance(robots, positions)
        is_lost = straying > STRAYED * self._shape.reach
        if is_lost.any():
            lost = robots[is_lost]
            self._memory["route_start"][lost] = positions[is_lost]
            self._set_routes(lost, self.simulator.episodes[lost], positions[is_lost])
        return straying * ~is_lost

    def _commands(self, robots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        last = self._memory["command"][robots]
        wishes = self.helm.wishes(actions, last)
        commands = self.helm.commands(
            wishes, last, self._courses.remaining(robots), self._may_reverse[robots]
        )
        self._memory["change"][robots] = wishes - last
        self._memory["command"][robots] = commands
        return commands

    def _sense(self, robots: np.ndarray, readings: Readings) -> Sensed:
        before = self._memory[robots]
        margin = self._margins(robots, before["pose"])
        was_stopped = (margin < 0) & self._has_stop_rule
        if was_stopped.any():
            readings = self._hold_back(robots, was_stopped, readings)
            margin[was_stopped] = self._margins(robots[was_stopped], before["pose"][was_stopped])
        positions = as_points(readings.pose)
        velocity = readings.speeds
        straying = self._follow_routes(robots, positions)
        remaining = self._courses.remaining(robots)
        to_go = remaining + STRAYING_WEIGHT * straying
        moved = before["moved"] + np.abs(velocity) @ [1 / (2 * self._shape.reach), 1] * self.helm.period
        self._memory["pose"][robots] = readings.pose
        self._memory["to_go"][robots] = to_go
        self._memory["moved"][robots] = moved

        is_blinkered = (moved < LOOKED_ROUND) & self._is_out_of_view.any()
        ranges = self._as_remembered(robots, readings.ranges, is_blinkered)
        noise_seeds = self.simulator.episodes["noise_seed"][robots]
        is_barred = noise_seeds % NO_REVERSE_EVERY == 0
        may_reverse = ~is_blinkered & ~is_barred & (self.helm.reverse_speed > 0)
        self._may_reverse[robots] = may_reverse

        to_robot = np.exp(-1j * readings.pose[:, 2])
        ahead = self._courses.look_ahead(robots, self.helm.lookaheads)
        route = (ahead - positions[:, None]) * to_robot[:, None]
        movers = movers_seen_from(movers_near(self.simulator, robots, FOLLOWED_MOVERS), readings.pose)
        senses = PilotSenses(
            ranges=ranges,
            movers=as_tracked(movers, self.helm.robot.lidar, noise_seeds, self.steps[robots]),
            route=route,
            remaining=remaining,
            velocity=velocity,
            command=self._memory["command"][robots],
            may_reverse=may_reverse,
        )
        goals = (as_points(self.goals[robots]) - positions) * to_robot
        return Sensed(
            frames=self.interface.observations.measure(senses),
            to_goal=np.abs(goals),
            aim_distance=remaining,
            aim_angle=np.angle(route[:, 1]),
            progress=before["to_go"] - to_go,
            ranges=ranges,
            angles=RAY_ANGLES,
            margin=margin,
            stopped=was_stopped,
            movers=movers,
            command=before["command"] / self.helm.limits,
            command_change=before["change"] / self.helm.most_change,
        )

    def _as_remembered(self, robots: np.ndarray, ranges: np.ndarray, is_blinkered: np.ndarray) -> np.ndarray:
        """Outside its lidar's view a robot knows what stands still, and nothing until it has looked round."""
        if self._is_out_of_view.any():
            ranges[:, self._is_out_of_view] = self.simulator.standing_ranges(robots, self._is_out_of_view)
            ranges[np.ix_(is_blinkered, self._is_out_of_view)] = self.helm.horizon
        return ranges

    def _margins(self, robots: np.ndarray, poses_before: np.ndarray) -> np.ndarray:
        return swept_clearance(self.simulator, robots, poses_before, self._shape) - CONTACT_MARGIN

    def _hold_back(self, robots: np.ndarray, is_stopped: np.ndarray, readings: Readings) -> Readings:
        """Stand in for the stop rule: undo the step of these robots, which then stand. A mover may still hit them."""
        stopped = robots[is_stopped]
        self._memory["command"][stopped] = 0
        again = self.simulator.stop_at(stopped, self._memory["pose"][stopped])
        for values, new_values in zip(readings, again, strict=True):
            values[is_stopped] = new_values
        return readings
