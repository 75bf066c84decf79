"""The simulator node: one robot, embedded or in Gazebo, as a TurtleBot3."""

import collections
import dataclasses
import time
from pathlib import Path
from typing import Literal

import numpy as np
from drillyard_msgs.srv import PlaceRobot
from sensor_msgs.msg import LaserScan

from drillyard.core.errors import DrillyardError, InputError
from drillyard.nav.evaluation.scoring import open_simulator
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.model import limit_command
from drillyard.nav.settings import NavSettings, require_one_world
from drillyard.nav.sim.gazebo.simulator import SCAN_ANGLES, GazeboSimulator
from drillyard.nav.world.world import EpisodeStream, Purpose, load_world
from drillyard.settings import build, setting, settings
from drillyard_ros.messages import reply_of
from drillyard_ros.node import POLL, Node
from drillyard_sim.arena import Arena
from drillyard_sim.lidars import LIDARS
from drillyard_sim.topics import RobotTopics

REAL_TIME_TICK = 0.02
REPEAT_PERIOD = 0.2  # an idle lockstep robot repeats its readings, for whoever joins late
ROBOT = np.zeros(1, int)


@settings
class SimulatorSettings:
    sim: Literal["embedded", "gazebo"] = setting("embedded", "The simulator.")
    lockstep: bool = setting(True, "Each command that moves the robot takes one period; false is real time.")
    gui: bool = setting(False, "Open Gazebo's window.")
    lidar: Literal["ideal", "lds01", "lds02", "lds03"] = setting("ideal", "The lidar to imitate.")
    delay: float = setting(0.0, "In real time, until a command takes effect.", unit="s", ge=0, le=2)
    odom_start: tuple[float, float, float] | None = setting(
        None, "Odometry's first x, y and yaw; else the true ones."
    )
    command_type: Literal["auto", "twist", "stamped"] = setting(
        "auto", "The type of cmd_vel; auto follows its publisher."
    )

    def __post_init__(self) -> None:
        if self.delay and self.lockstep:
            raise ValueError("delay: a delay needs real time; set lockstep to false")
        if self.sim == "gazebo" and self.lidar != "ideal":
            raise ValueError("lidar: Gazebo has a lidar of its own; imitations need the embedded simulator")


class Simulator(Node):
    def __init__(self) -> None:
        super().__init__("simulator")
        task, own = self.given(NavSettings, SimulatorSettings)
        require_one_world(task)
        self.stand_in_for_robot("scan")
        self.task, self.config = (
            self.declare(build(NavSettings, task)),
            self.declare(build(SimulatorSettings, own)),
        )
        is_fine = not self.config.lockstep and self.config.sim == "embedded"
        self._tick, self._lidar = REAL_TIME_TICK if is_fine else self.task.period, LIDARS[self.config.lidar]
        stream = EpisodeStream(
            load_world(dataclasses.replace(self.task, period=self._tick)), 0, Purpose.TRAINING
        )
        self._episode, self._command, self._ticks = stream.take(1), np.zeros(2), 0
        self._mover_time = self._published = 0.0
        self._delayed: collections.deque[tuple[float, np.ndarray]] = collections.deque()
        self._arena = Arena(self)
        self._arena.show_room(stream.world.rooms[self._episode["room"][0]])
        self._simulator = open_simulator(stream.world, self.config.sim, 1, self.config.gui)

    def work(self) -> None:
        self._topics = RobotTopics(
            self, self._simulator.world.robot, self.config.command_type, self._note_command
        )
        start = self._episode["start"][0]
        frame = (
            compose(start, invert(np.array(self.config.odom_start)))
            if self.config.odom_start
            else np.zeros(3)
        )
        self._topics.set_odometry_frame(frame)
        self._put_at_start()
        self.create_service(PlaceRobot, "place_robot", self._place)
        self.log.info(
            f"Simulating {self.task.world_name} in {'lockstep' if self.config.lockstep else 'real time'}."
        )
        next_tick = time.monotonic()
        while not self.stop.is_set():
            if self.config.lockstep:
                self.spinner.spin_once(POLL)
                if time.monotonic() - self._published > REPEAT_PERIOD:
                    self._publish()
            elif (wait := next_tick - time.monotonic()) > 0:
                self.spinner.spin_once(wait)
            else:
                next_tick = max(next_tick + self._tick, time.monotonic() - POLL)  # lost time is not made up
                self.spinner.spin_once(0)
                self._advance()

    def close(self) -> None:
        self._simulator.close()
        super().close()

    def _note_command(self, speed: float, turn_rate: float) -> None:
        command = np.array(limit_command(speed, turn_rate, self._simulator.world.robot.drive))
        self._delayed.append((self._ticks * self._tick + self.config.delay, command))
        if self.config.lockstep and (speed or turn_rate):
            self._advance()
        elif self.config.lockstep:
            self._command = self._delayed.pop()[1]
            self._publish()

    def _advance(self) -> None:
        while self._delayed and self._delayed[0][0] <= self._ticks * self._tick + 1e-9:
            self._command = self._delayed.popleft()[1]
        self._pose = self._simulator.advance(ROBOT, self._command[None]).pose[0]
        self._ticks, self._mover_time = self._ticks + 1, self._mover_time + self._tick
        is_scanning = self.config.lockstep or not self._ticks % max(
            round(1 / self._lidar.rate / self._tick), 1
        )
        self._scan = self._take_scan() if is_scanning else None
        self._publish()

    def _put_at_start(self) -> None:
        episode = self._episode[0]
        episode["period"], episode["delay"], episode["wheel_gain"] = self._tick, 0.0, 1.0
        self._pose = self._simulator.place(ROBOT, self._episode).pose[0]
        self._ticks, self._mover_time, self._command = self._ticks + 1, float(episode["clock"]), np.zeros(2)
        self._rng = np.random.default_rng(episode["noise_seed"])
        self._delayed.clear()
        self._scan = self._take_scan()
        self._publish()

    def _take_scan(self) -> LaserScan:
        if isinstance(self._simulator, GazeboSimulator):
            return self._lidar.message(self._simulator.scan, *SCAN_ANGLES)
        world, room = self._simulator.world, self._episode["room"][0]
        return self._lidar.scan(
            lambda angles, reach: world.scan_from(self._pose, self._mover_time, room, angles, reach)[0],
            self.task.lidar_noise,
            self._rng,
        )

    def _publish(self) -> None:
        self._topics.publish(self._ticks * self._tick, self._pose, self._command, self._scan)
        self._published = time.monotonic()
        self._arena.follow(*self._pose[:2])
        self._arena.show(self._simulator)

    def _place(self, request: PlaceRobot.Request, response: PlaceRobot.Response) -> PlaceRobot.Response:
        try:
            if Path(request.world).name != Path(self.task.world_name).name:
                raise InputError(f"it simulates {self.task.world_name}, not {request.world}")
            values = [*request.start, *request.goal, request.clock]
            if (
                not np.isfinite(values).all()
                or request.room >= len(self._simulator.world.rooms)
                or request.noise_seed < 0
            ):
                raise InputError("the episode has a value that is not finite, or out of range")
        except DrillyardError as error:
            response.reply = reply_of(error)
            return response
        self._simulator.episodes["goal"] = request.goal
        if request.move_robot:
            for field in ("room", "start", "goal", "clock", "noise_seed"):
                self._episode[field] = getattr(request, field)
            self._put_at_start()
        return response
