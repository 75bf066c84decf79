"""Feeds the live windows from any skill's training."""

import time

import numpy as np
from std_msgs.msg import Float32MultiArray

from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.runs.metrics import Row
from drillyard_ros.display.curves import CurvePublisher
from drillyard_ros.display.history import History
from drillyard_ros.messages import packed
from drillyard_ros.node import Node

CURVE_PERIOD = 0.5
BATCH_PERIOD = 0.1
SUCCESS_WINDOW = 20  # points of the curve
COLUMNS = ("episode", "return", "value", "success")


class EpisodeFeed:
    """Publishes `get_action`, `result` and `curves`.

    With one robot, `get_action` has every step and `result` every episode. With many, they have the first
    robot's step and the mean of the new episodes, ten times a second.
    """

    def __init__(self, node: Node) -> None:
        self.status = ""
        self._history = History(len(COLUMNS))
        self._curves = CurvePublisher(node)
        self._actions = node.create_publisher(Float32MultiArray, "get_action", 10)
        self._results = node.create_publisher(Float32MultiArray, "result", 100)
        self._pending: list[np.ndarray] = []
        self._next_curves = 0.0
        self._next_batch = 0.0

    def add(
        self,
        actions: np.ndarray,
        rewards: np.ndarray,
        total: float,
        ended: EndedEpisodes | None,
        episodes: int,
    ) -> None:
        """One step; `total` is the first robot's return so far, and `episodes` counts all that have ended."""
        if ended:
            numbers = np.arange(episodes - len(ended.returns), episodes) + 1
            self._pending.append(
                np.column_stack([numbers, ended.returns, ended.mean_values, ended.successes])
            )
        now = time.monotonic()
        if len(actions) == 1 or now >= self._next_batch:
            self._next_batch = now + BATCH_PERIOD
            self._actions.publish(Float32MultiArray(data=packed([*np.ravel(actions[0]), total, rewards[0]])))
            self._publish_results()
        if now >= self._next_curves:
            self._next_curves = now + CURVE_PERIOD
            self.flush()

    def add_past(self, rows: np.ndarray) -> None:
        """Rows of COLUMNS."""
        self._history.add(rows)

    def flush(self) -> None:
        self._publish_results()
        episodes, returns, values, successes = self._history.means().T
        first = np.maximum(np.arange(len(successes)) + 1 - SUCCESS_WINDOW, 0)
        sums = np.r_[0, successes.cumsum()]
        smooth = (sums[1:] - sums[first]) / (np.arange(len(successes)) + 1 - first)
        curves = {"Total reward": returns, "Average max Q-value": values, "Success rate": smooth}
        self._curves.publish("episode", episodes, curves, self.status)

    def _publish_results(self) -> None:
        if self._pending:
            rows = np.concatenate(self._pending)
            self._pending = []
            self._history.add(rows)
            _, mean_return, mean_value, _ = rows.mean(axis=0)
            self._results.publish(Float32MultiArray(data=packed([mean_return, mean_value])))


class TrainingFeed(Observer):
    """Feeds the windows, and logs each validation if `verbose`."""

    def __init__(self, node: Node, verbose: bool = True) -> None:
        self.feed = EpisodeFeed(node)
        self._node = node
        self._verbose = verbose

    def started(self, training: Training) -> None:
        self._node.log.info(f"Training into {training.run.path}")
        before = training.config.earlier_episodes
        for row in training.progress.history:  # a resumed run's past, as its validations summed it up
            numbers = np.arange(before, int(row["episodes"])) + 1
            before = int(row["episodes"])
            means = [row["return"], row["value"], row["training_success_rate"]]
            self.feed.add_past(np.column_stack([numbers, np.tile(means, (len(numbers), 1))]))

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        first_ended = ended and (step.terminated[0] or step.truncated[0])
        total = ended.returns[0] if ended and first_ended else training.tally.returns[0]
        self.feed.add(step.actions, step.rewards, total, ended, training.progress.episodes)

    def validated(self, training: Training, row: Row) -> None:
        score = training.validation.score
        self.feed.status = (
            f"{training.share_done:.0%} done: {row['steps']:,} steps, {row['episodes']:,} episodes, "
            f"{score.label} {score.text(row[score.key])} (best {score.text(training.progress.best_score)})"
        )
        if self._verbose:
            self._node.log.info(self.feed.status)
        if training.finished:
            self.feed.flush()
