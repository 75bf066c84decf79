"""The valve, as the commands and nodes see it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from drillyard.core.rates import rate_text
from drillyard.learn.sarsa import Sarsa
from drillyard.policy.policy import Policy
from drillyard.skills import OnEnded, Scores, Skill
from drillyard.valve.grid import DIRECTIONS
from drillyard.valve.settings import ValveTraining

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from matplotlib.axes import Axes


class Valve(Skill[ValveTraining]):
    """Train a youBot to turn a valve, with Sarsa(λ)."""

    name = "valve"
    settings = ValveTraining
    train_options = ("direction", "radius", "friction", "turns", "reward")
    eval_options = ("friction", "turns")

    def envs(self, config: ValveTraining) -> "VectorEnv":
        from drillyard.valve.env import TrainingEnvs, ValveEnv
        from drillyard.valve.evaluation import require_movable

        env = ValveEnv(config)
        require_movable(env, config)
        return TrainingEnvs(env)

    def learner(self, config: ValveTraining, envs: "VectorEnv", start: Policy | None) -> Sarsa:
        return Sarsa(config, config.grid**2, len(DIRECTIONS), start)

    def validator(self, config: ValveTraining) -> Callable[[Policy], float]:
        from drillyard.valve.env import ValveEnv
        from drillyard.valve.evaluation import VALIDATION, evaluate

        env, seed = ValveEnv(config), [config.seed, VALIDATION]
        return lambda policy: evaluate(env, policy, config.validation_episodes, seed)["success_rate"]

    def evaluation_episodes(self, config: ValveTraining) -> int:
        return 20

    def evaluate(
        self, policy: Policy, config: ValveTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Scores:
        from drillyard.valve.env import ValveEnv
        from drillyard.valve.evaluation import EVALUATION, evaluate

        return evaluate(ValveEnv(config), policy, episodes, [seed, EVALUATION], on_ended)

    def describe(self, scores: Scores) -> str:
        words = (
            f"{scores['episodes']:,} greedy episodes: success {rate_text(scores, 'success')}, turning "
            f"{scores['turned_degrees']:.0f}° in {scores['mean_steps']:.0f} steps with at most "
            f"{scores['peak_torque_share']:.0%} of a joint's torque limit."
        )
        return words + (
            " The valve is stuck: it takes more torque than the arm has." if scores["stuck"] else ""
        )

    def draw(self, axes: "Axes", policy: Policy, config: ValveTraining) -> None:
        from drillyard.valve.drawing import draw_policy

        draw_policy(axes, policy, config)

    def frames(self, policy: Policy, config: ValveTraining) -> Iterable[np.ndarray]:
        from drillyard.valve.drawing import animate

        return animate(policy, config)


SKILL = Valve()
