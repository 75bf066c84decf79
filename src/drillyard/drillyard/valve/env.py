"""`drillyard/Valve-v0`."""

import json
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from drillyard.core.errors import InputError
from drillyard.envs.reset_options import reset_options
from drillyard.settings import build, unknown
from drillyard.valve.grid import DIRECTIONS, Grid
from drillyard.valve.rig import Rig
from drillyard.valve.settings import ValveSettings

# A move fails if the gripper gets less than this share of a cell further in the commanded direction.
LEAST_PROGRESS = 0.25
LONGEST_PULL = 1.15  # In cells; with more noise than this, a joint could pass its speed limit.
MAX_DEGREES = 36_000
RESET_OPTIONS: dict[str, Any] = {"in_place": False, "degrees": 0.0}  # 0 is the setting `turns`


class ValveEnv(gymnasium.Env):
    """The observation is the gripper's cell. An action pulls the gripper one cell's length in its direction,
    and the physics decides where it gets.

    `reset` takes the options `in_place`, to go on from where the handle is, and `degrees`, the turn to make.
    `info` has `turned_degrees` in this episode and the hinge's `angle`; a step adds whether it `failed`, and
    `torque_share`, the most that it used of any joint's limit.

    >>> env = gymnasium.make("drillyard/Valve-v0", friction=0.1)
    >>> env.reset(seed=0)[0]
    14
    >>> env.step(0)[-1]["failed"], env.step(2)[-1]["turned_degrees"] > 15
    (True, True)
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self, config: ValveSettings | None = None, render_mode: str | None = None, **values: Any
    ) -> None:
        if config and values:
            raise InputError(f"give either config or keywords such as {next(iter(values))}, not both")
        if render_mode not in (None, "rgb_array"):
            raise unknown("render_mode", render_mode, ["rgb_array"])
        self.config = config or build(ValveSettings, values)
        self.render_mode = render_mode
        self.grid = Grid(self.config)
        self.rig = Rig(self.config, self.grid.side)
        self.observation_space, self.action_space = Discrete(self.grid.size**2), Discrete(len(DIRECTIONS))
        self.on_tick: Callable[[], object] = lambda: None
        self._steps = self._unchanged = self._cells_paid = 0
        self._begin(2 * math.pi * self.config.turns)

    @property
    def turned(self) -> float:
        """Radians in the wanted direction since the episode began, as the hinge measures them."""
        return self.config.sign * (self.rig.angle - self._first_angle)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        options = reset_options(options, **RESET_OPTIONS)
        degrees = options["degrees"] or 360 * self.config.turns
        if not (isinstance(degrees, numbers.Real) and 0 < float(degrees) <= MAX_DEGREES):
            raise InputError(f"degrees must be above 0 and at most {MAX_DEGREES:,}, got {degrees!r}")
        super().reset(seed=seed)
        if not options["in_place"]:
            self.rig.reset()
        self._begin(math.radians(degrees))
        return self.grid.cell(self.rig.gripper), self._info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        if action not in range(len(DIRECTIONS)):
            raise InputError(f"an action is from 0 to {len(DIRECTIONS) - 1}, got {action}")
        config, rig, direction = self.config, self.rig, DIRECTIONS[int(action)]
        origin, before = rig.gripper.copy(), self.turned
        pull = direction + self.np_random.normal(0, config.noise, 2)
        torque_share = self._move(origin + self.grid.side * pull / max(math.hypot(*pull) / LONGEST_PULL, 1))
        cell, done = self.grid.cell(rig.gripper), self.turned >= self._goal
        failed = not done and bool((rig.gripper - origin) @ direction < LEAST_PROGRESS * self.grid.side)
        self._steps += 1
        self._unchanged = self._unchanged + 1 if cell == self.grid.cell(origin) else 0
        out_of_steps = self._steps >= config.max_steps * max(self._goal / (2 * math.pi), 1)
        truncated = not done and (out_of_steps or 0 < config.no_change_limit <= self._unchanged)
        info = self._info() | {"failed": failed, "torque_share": torque_share}
        return cell, self._reward(before) - config.failure_cost * failed, done, truncated, info

    def render(self) -> Any:
        from drillyard.valve.drawing import picture

        state = self.rig.joints, self.rig.angle, self.turned
        return picture(self.config, self.rig, state) if self.render_mode else None

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that `restore` needs to go on exactly from here."""
        episode = [self._goal, self._first_angle, self._steps, self._unchanged, self._cells_paid]
        return {
            "physics": self.rig.snapshot(),
            "episode": np.array(episode),
            "rng": np.array(json.dumps(self.np_random.bit_generator.state)),
        }

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        self.rig.restore(snapshot["physics"])
        self._goal, self._first_angle, *counts = snapshot["episode"].tolist()
        self._steps, self._unchanged, self._cells_paid = map(int, counts)
        self.np_random.bit_generator.state = json.loads(str(snapshot["rng"]))

    def _info(self) -> dict[str, Any]:
        degrees = math.degrees(self.turned)
        return {"is_success": self.turned >= self._goal, "turned_degrees": degrees, "angle": self.rig.angle}

    def _begin(self, goal: float) -> None:
        self._goal, self._first_angle = goal, self.rig.angle
        self._steps = self._unchanged = self._cells_paid = 0

    def _move(self, target: np.ndarray) -> float:
        """Pull towards `target`, and let go. Returns the largest share of a torque limit that was used."""
        rig, peaks = self.rig, np.zeros(self.rig.arm.dof)
        rig.aim(target)
        for _ in range(rig.stroke_ticks):
            rig.tick()
            np.maximum(peaks, np.abs(rig.torques), out=peaks)
            if self.turned >= self._goal:
                rig.aim(rig.gripper)
            self.on_tick()
        rig.aim(rig.gripper)
        return float((peaks / rig.arm.max_torque).max())

    def _reward(self, before: float) -> float:
        if self.config.reward == "angle":
            return self.turned - before
        if self.config.reward == "sparse":
            return float(self.turned >= self._goal)
        # Each goal cell pays once a turn, on entry, and only in order.
        half_cell = math.asin(self.grid.side / 2 / self.config.radius)
        paid = self._cells_paid
        self._cells_paid = max(paid, int((self.turned + half_cell) // (math.pi / 2)))
        return float(self._cells_paid - paid)


class TrainingEnvs(SyncVectorEnv):
    """One valve, as the training loop wants it."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__([lambda: env], autoreset_mode=AutoresetMode.SAME_STEP)
        if isinstance(env, ValveEnv):
            self.snapshot, self.restore = env.snapshot, env.restore
