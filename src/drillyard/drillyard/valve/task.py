"""What the valve's task is wherever the valve is: its interface and its episodes."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.envs.episodes import Draw, Purpose
from drillyard.envs.task import Task
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Observations, Term
from drillyard.valve.grid import DIRECTIONS
from drillyard.valve.settings import ValveSettings

ARM = "youbot"
MAX_DEGREES = 36_000
BLOCK = 64  # episodes that are drawn at once
SAME_NOISE = -1  # in place of a seed: the moves' errors go on from the last episode's

EPISODE = np.dtype(
    [
        ("degrees", float),  # the turn to make
        ("in_place", bool),  # whether it goes on from where the handle is
        ("noise_seed", np.int64),
    ]
)


def valve_interface(settings: ValveSettings) -> Interface:
    """The observation is the gripper's cell, and an action the direction of a pull, which takes its own time."""
    cell = Term("cell", parameters={"grid": settings.grid}, measure=lambda cells: cells)
    pulls = Actions(
        (Term("pull", unit="cells", labels=("x", "y")),),
        choices=tuple(map(tuple, DIRECTIONS.tolist())),
        choice_names=tuple(f"{360 * index // len(DIRECTIONS)}°" for index in range(len(DIRECTIONS))),
    )
    return Interface(Observations((cell,), states=settings.grid**2), pulls, robot={"name": ARM})


class ValveTask(Task):
    """One arm on one valve. `info` has `turned_degrees` in this episode, and the hinge's `angle` in radians."""

    count = 1
    reset_options = {"in_place": False, "degrees": 0.0}  # noqa: RUF012, it is never changed
    render_fps = 2

    def __init__(self, settings: ValveSettings) -> None:
        self.settings = settings
        self.interface = valve_interface(settings)

    @property
    def turned_degrees(self) -> float:
        """In the wanted direction since the episode began, as the hinge measures them."""
        return self.info()["turned_degrees"].item()

    def episode(self, degrees: float = 0.0, in_place: bool = False, seed: int | None = None) -> np.ndarray:
        """An array of one episode. With 0 `degrees`, the turn is that of the settings."""
        degrees = degrees or 360 * self.settings.turns
        if not (isinstance(degrees, numbers.Real) and 0 < float(degrees) <= MAX_DEGREES):
            raise InputError(f"degrees must be above 0 and at most {MAX_DEGREES:,}, got {degrees!r}")
        return np.array([(degrees, in_place, SAME_NOISE if seed is None else seed % 2**63)], EPISODE)

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        """Episodes differ in their noise alone. Those that are scored have a seed each, so that they repeat."""

        def draw(rng: np.random.Generator, block: int) -> np.ndarray:
            episodes = self.episode().repeat(BLOCK)
            if purpose is not Purpose.TRAINING:
                episodes["noise_seed"] = rng.integers(2**63, size=BLOCK)
            return episodes

        return draw

    def apply_reset(self, episodes: np.ndarray, seed: int | None, options: Mapping[str, Any]) -> None:
        episodes[:] = self.episode(options["degrees"], options["in_place"], seed)
