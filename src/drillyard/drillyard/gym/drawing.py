"""What a policy does in a Gymnasium environment, for its report."""

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.envs.episodes import Purpose
from drillyard.envs.replay import Camera
from drillyard.envs.rollouts import Rollouts, greedy, play
from drillyard.envs.task import Outcome
from drillyard.gym.settings import GymSettings
from drillyard.gym.task import GymTask
from drillyard.policy.policy import Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_episodes(axes: "Axes", played: Rollouts) -> None:
    """Each episode's return, by the number that `eval --episode` takes, and how it ended."""
    for outcome in np.unique(played.outcomes):
        (numbers,) = np.nonzero(played.outcomes == outcome)
        label = f"{Outcome(outcome).label} ({len(numbers)})"
        axes.plot(numbers, played.returns[numbers], "o", markersize=4, color=f"C{outcome + 1}", label=label)
    axes.set(xlabel="episode", ylabel="return", title=f"{len(played.returns)} episodes of the evaluation")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)


def animate(policy: Policy, settings: GymSettings) -> list[np.ndarray]:
    """The evaluation's first episode. A report does without it if the environment cannot draw here."""
    with contextlib.closing(GymTask(settings, count=1)) as task:
        try:
            camera = Camera(task.viewer(), number=0)
            play(greedy(policy), task, task.episodes(0, Purpose.EVALUATION, 1), [camera])
        except InputError as error:
            notify(f"The report has no animation: {error}.")
            return []
    return list(camera.pictures.values())
