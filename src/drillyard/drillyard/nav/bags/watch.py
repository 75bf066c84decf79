"""The driver's watch over its sensors, for a robot that somebody else commanded."""

import numpy as np

from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import Command
from drillyard.nav.trips.lags import Lags
from drillyard.nav.trips.watch import Watch


class RecordedLags(Lags):
    def note_coasting(self, velocity: np.ndarray, now: float) -> None:
        """In the place of commands that were not recorded.

        It carries the pose on between two odometry messages, as a command would. But the odometry's lag is not
        measured against it, since it comes from the odometry itself.
        """
        speed, turn_rate = velocity.tolist()
        self._commanded.command(speed, turn_rate, now)


class OpenLoopWatch(Watch):
    """Give `lags` the recorded commands."""

    def __init__(self, pilot: Pilot) -> None:
        super().__init__(pilot)
        self.lags = RecordedLags(pilot.robot.lidar.position, pilot.safety.sensor_timeout)
        self._lags = self.lags

    def _sent(self, command: Command, now: float) -> Command:
        """The pilot's commands went nowhere, so the odometry need not show them."""
        return command
