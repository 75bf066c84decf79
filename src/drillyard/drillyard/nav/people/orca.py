"""People who avoid each other by ORCA (van den Berg, Guy, Lin and Manocha 2011), through the RVO2 library."""

import numpy as np

from drillyard.core.errors import InputError

# These are CrowdNav's (Chen, Liu, Kreiss and Alahi 2019).
INTERVAL = 0.25  # s in a step
NEIGHBOUR_DISTANCE = 10.0  # m
NEIGHBOURS = 10
HORIZON = 5.0  # s
PADDING = 0.01  # m


class Orca:
    """One group of people. Positions and velocities are complex numbers."""

    def __init__(
        self, starts: np.ndarray, radius: float, top_speeds: np.ndarray, horizon: float = HORIZON
    ) -> None:
        try:
            from pyrvo import RVOSimulator
        except ImportError:
            raise InputError("people's walks need the RVO2 library; `make setup` installs it") from None
        self._library = RVOSimulator()
        self._library.set_time_step(INTERVAL)
        for start, speed in zip(starts.tolist(), top_speeds.tolist(), strict=True):
            self._library.add_agent(
                (start.real, start.imag),
                NEIGHBOUR_DISTANCE,
                NEIGHBOURS,
                horizon,
                horizon,
                radius + PADDING,
                speed,
            )

    def step(self, preferred: np.ndarray) -> list[complex]:
        """Where everybody is a step later, if they would like these velocities."""
        library = self._library
        for person, velocity in enumerate(preferred.tolist()):
            library.set_agent_pref_velocity(person, (velocity.real, velocity.imag))
        library.do_step()
        return [complex(*library.get_agent_position(person).to_tuple()) for person in range(len(preferred))]

    def correct(self, person: int, position: complex, velocity: complex) -> None:
        self._library.set_agent_position(person, (position.real, position.imag))
        self._library.set_agent_velocity(person, (velocity.real, velocity.imag))
