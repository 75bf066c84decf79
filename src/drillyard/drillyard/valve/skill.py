"""The valve, as the commands and nodes see it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.rates import rate_text
from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.rollouts import OnEnded
from drillyard.envs.task import Task
from drillyard.learn.learner import Spaces
from drillyard.policy.policy import Policy
from drillyard.skills import Chosen, Skill
from drillyard.valve.settings import ValveSettings
from drillyard.valve.turning import require_movable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULTS = {"max_episodes": 50, "validation_period": 200, "validation_episodes": 10}
EVALUATION_EPISODES = 20


class Valve(Skill[ValveSettings]):
    """Train a youBot to turn a valve, with Sarsa(λ)."""

    name = "valve"
    settings = ValveSettings
    spaces = Spaces(observations="discrete", actions="discrete")
    algorithm = "sarsa"
    train_options = ("direction", "radius", "friction", "turns", "reward")
    eval_options = ("friction", "turns")

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        return DEFAULTS

    def training_task(self, settings: ValveSettings) -> Task:
        from drillyard.valve.simulated import SimulatedValve

        valve = SimulatedValve(settings)
        require_movable(valve)
        return valve

    def scoring_task(self, settings: ValveSettings, episodes: int) -> Task:
        from drillyard.valve.simulated import SimulatedValve

        return SimulatedValve(settings)

    def evaluation_episodes(self, settings: ValveSettings) -> int:
        return EVALUATION_EPISODES

    def evaluate(
        self, policy: Policy, settings: ValveSettings, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        from drillyard.valve.evaluation import evaluation

        return evaluation(policy, settings, episodes, seed, on_ended)

    def describe(self, scores: Scores) -> str:
        text = (
            f"{scores['episodes']:,} greedy episodes: success {rate_text(scores, 'success')}, turning "
            f"{scores['turned_degrees']:.0f}° in {scores['mean_steps']:.0f} steps with at most "
            f"{scores['peak_torque_share']:.0%} of a joint's torque limit."
        )
        if scores["stuck"]:
            text += " The valve is stuck: it takes more torque than the arm has."
        return text

    def draw(self, axes: "Axes", policy: Policy, settings: ValveSettings) -> None:
        from drillyard.valve.drawing import draw_policy

        draw_policy(axes, policy, settings)

    def frames(self, policy: Policy, settings: ValveSettings) -> Iterable[np.ndarray]:
        from drillyard.valve.drawing import animate

        return animate(policy, settings)


SKILL = Valve()
