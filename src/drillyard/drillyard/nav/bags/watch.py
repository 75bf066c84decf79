"""The driver's watch over its sensors, for a robot that somebody else commanded."""

import numpy as np

from drillyard.nav.bags.response import LEAST_MOTION
from drillyard.nav.bags.survey import Survey
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import Command
from drillyard.nav.trips.lags import Lags
from drillyard.nav.trips.watch import Watch

INSTANT = 1e6  # m/s² or rad/s², for an acceleration that the bag does not show


class RecordedLags(Lags):
    """The driver keeps its own commands within the robot's limits, so recorded ones are brought within them too.

    Otherwise a robot that takes a second to reach a joystick's speed would count as a second late.
    """

    def __init__(self, pilot: Pilot, survey: Survey) -> None:
        super().__init__(pilot.robot.lidar.position, pilot.safety.sensor_timeout)
        response = survey.response
        top = np.maximum(survey.speeds.fastest, [survey.speeds.fastest_reverse, 0])
        self._top = np.where(top > LEAST_MOTION, top, np.inf)  # a robot that never moved has no excuse
        self._accelerations = np.nan_to_num([response.acceleration, response.turn_acceleration], nan=INSTANT)
        self._recorded: np.ndarray | None = None  # the last command
        self._ramped = np.zeros(2)
        self._ramped_at = 0.0

    def note_recorded(self, command: np.ndarray, now: float) -> None:
        self._ramp(now)
        self._recorded = command.clip(-self._top, self._top)

    def note_odometry(self, pose: np.ndarray, now: float) -> None:
        self._ramp(now)
        super().note_odometry(pose, now)

    def note_velocity(self, velocity: np.ndarray, now: float) -> None:
        """Until a command is recorded, this carries the pose on between two odometry messages, as one would.

        The odometry's lag is not measured against it, since it comes from the odometry itself.
        """
        if self._recorded is None:
            self._ramped = velocity
            speed, turn_rate = velocity.tolist()
            self._commanded.command(speed, turn_rate, now)

    def _ramp(self, now: float) -> None:
        most_change = (now - self._ramped_at) * self._accelerations
        self._ramped_at = now
        if self._recorded is not None:
            self._ramped = self._recorded.clip(self._ramped - most_change, self._ramped + most_change)
            speed, turn_rate = self._ramped.tolist()
            self.note_command(speed, turn_rate, now)


class OpenLoopWatch(Watch):
    """Give `lags` the recorded commands."""

    def __init__(self, pilot: Pilot, survey: Survey) -> None:
        super().__init__(pilot)
        self.lags = RecordedLags(pilot, survey)
        self._lags = self.lags

    def _sent(self, command: Command, now: float) -> Command:
        """The pilot's commands went nowhere, so the odometry need not show them."""
        return command
