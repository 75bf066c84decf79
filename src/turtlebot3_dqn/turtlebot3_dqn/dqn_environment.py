"""`dqn_environment`: state, reward and outcome, over upstream's services and our batched ones."""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from drillyard_msgs.srv import ResetRobots, StepRobots
from std_srvs.srv import Empty
from turtlebot3_msgs.srv import Dqn

from drillyard.core.errors import DrillyardError, InputError, JobError
from drillyard.core.memory import MAX_ROBOTS
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.nav.rewards import find_reward
from drillyard.nav.settings import NavSettings, require_one_world
from drillyard.nav.task.interface import observations
from drillyard.settings import as_dict, build, setting, settings
from drillyard.settings.files import named_code
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.messages import packed, reply_of
from drillyard_ros.node import POLL, Node, PeerError
from turtlebot3_dqn.environment.hosts import Host, SimulatorHost, TopicsHost

DEFAULTS = {"reward": "manual"}
NO_SESSION = 0
UPSTREAM_SESSION = 1


@settings
class EnvironmentSettings:
    sim: Literal["topics", "embedded", "gazebo"] = setting(
        "topics", "Drive scan and odom's robot, or host robots here."
    )
    gui: bool = setting(False, "Open Gazebo's window.")
    robots: int = setting(
        0, "Robots that the embedded simulator hosts; 0 leaves it to the agent.", ge=0, le=MAX_ROBOTS
    )
    peer_timeout: float = setting(
        300.0, "How long upstream's services wait for a missing peer.", unit="s", gt=0
    )


class Environment(Node):
    """It serves one agent at a time: the one that reset it last."""

    def __init__(self) -> None:
        super().__init__("dqn_environment")
        self._fixed, own = self.given(NavSettings, EnvironmentSettings)
        require_one_world(self._fixed)
        task = self.declare(build(NavSettings, DEFAULTS, self._fixed))
        if "stage" in self._fixed:  # then not the world that a tested policy trained in
            self._fixed.setdefault("world", "")
        self.config = self.declare(build(EnvironmentSettings, own))
        find_reward(task.reward)  # so that a fault in the user's code shows at once
        observations(task)
        sim = self.config.sim
        self._host: Host = (
            TopicsHost(self, task) if sim == "topics" else SimulatorHost(self, task, sim, self.config.gui)
        )
        self._env: TaskVectorEnv | None = None
        self._action_names = ActionNames(self)
        self._session = NO_SESSION
        self._episode_is_new = False
        self.create_service(ResetRobots, "reset_robots", self._reset_robots)
        self.create_service(StepRobots, "step_robots", self._step_robots)
        self.create_service(Empty, "make_environment", self._make_environment)
        self.create_service(Dqn, "reset_environment", self._reset_environment)
        self.create_service(Dqn, "rl_agent_interface", self._step_one)
        self.log.info(f"Ready for an agent, with sim:={sim}.")

    def work(self) -> None:
        while not self.stop.is_set():
            self.spinner.spin_once(POLL)
            self._host.attend()

    def halt(self) -> None:
        self._host.halt()

    def close(self) -> None:
        self._host.close()
        super().close()

    def _begin(self, session: int, wanted: Mapping[str, Any], robots: int, **options: Any) -> TaskVectorEnv:
        task = build(NavSettings, DEFAULTS, wanted, self._host.world_settings(), self._fixed)
        for key, code in named_code(as_dict(task)).items():
            if key not in self._fixed:
                text = code if isinstance(code, str) else json.dumps(code)
                raise InputError(
                    f"{key}: your code runs here only if this node is started with {key}:={text}"
                )
        self._session = NO_SESSION
        self._env = None
        env = self._host.open(task, robots, find_reward(task.reward))
        self._states, _ = env.reset(**options)
        self._action_names.publish(env.interface.actions)
        self._task = task
        self._env = env
        self._session = session
        self._episode_is_new = True
        return env

    def _step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rewards, outcomes and the states before any reset."""
        assert self._env
        try:
            self._states, rewards, _, _, info = self._env.step(actions)
        except JobError:
            self._session = NO_SESSION
            raise
        self._host.stepped()
        return rewards, info["outcome"], info.get("final_obs", self._states)

    def _reset_robots(
        self, request: ResetRobots.Request, response: ResetRobots.Response
    ) -> ResetRobots.Response:
        try:
            if not 1 <= request.robots <= MAX_ROBOTS:
                raise InputError(f"robots: should be from 1 to {MAX_ROBOTS:,}, got {request.robots}")
            robots = self.config.robots or request.robots
            options = {"evaluation": request.evaluation}
            session = UPSTREAM_SESSION + 1 + secrets.randbits(62)
            env = self._begin(session, _parsed(request.settings), robots, seed=request.seed, options=options)
        except DrillyardError as error:
            response.reply = reply_of(error)
            return response
        response.session = session
        response.sim = self.config.sim
        response.robots = env.num_envs
        response.settings = json.dumps(as_dict(self._task))
        response.states = packed(self._states)
        return response

    def _step_robots(self, request: StepRobots.Request, response: StepRobots.Response) -> StepRobots.Response:
        try:
            if not self._session:
                raise PeerError("it has no episodes under way; call reset_robots")
            if request.session != self._session:
                raise InputError("another agent has taken it over; give each training its own namespace")
            rewards, outcomes, last_states = self._step(np.asarray(request.actions))
        except DrillyardError as error:
            self.log.error(str(error))
            response.reply = reply_of(error)
            return response
        response.states = packed(self._states)
        response.final_states = packed(last_states[outcomes != 0])
        response.rewards = packed(rewards)
        response.outcomes = packed(outcomes, "B")
        return response

    def _make_environment(self, request: Empty.Request, response: Empty.Response) -> Empty.Response:
        self._persevere(self._begin_for_upstream)
        return response

    def _reset_environment(self, request: Dqn.Request, response: Dqn.Response) -> Dqn.Response:
        def reset() -> None:
            if self._session != UPSTREAM_SESSION or not self._episode_is_new:
                self._begin_for_upstream()
            response.state = packed(self._states)

        self._persevere(reset)
        return response

    def _step_one(self, request: Dqn.Request, response: Dqn.Response) -> Dqn.Response:
        def step() -> None:
            if self._session != UPSTREAM_SESSION:
                self._begin_for_upstream()
            rewards, outcomes, states = self._step(np.array([request.action]))
            self._episode_is_new = bool(outcomes[0])
            response.state = packed(states)
            response.reward = float(rewards[0])
            response.done = self._episode_is_new

        self._persevere(step)
        return response

    def _begin_for_upstream(self) -> None:
        if self._env and self._session == UPSTREAM_SESSION:
            self._session = NO_SESSION
            self._states, _ = self._env.reset()
            self._session = UPSTREAM_SESSION
            self._episode_is_new = True
        else:
            self._begin(UPSTREAM_SESSION, {}, 1)

    def _persevere(self, serve: Callable[[], None]) -> None:
        """Upstream's services cannot report a failure, so they wait for peers, and refuse with an empty state."""
        deadline = time.monotonic() + self.config.peer_timeout
        while not self.stop.is_set():
            try:
                return serve()
            except DrillyardError as error:
                if isinstance(error, InputError) or time.monotonic() > deadline:
                    self.log.error(f"Refused: {error}")
                    return None
                self.log.warning(f"{error}; trying again")
                self.stop.wait(1)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise InputError("settings: expected a JSON object") from None
