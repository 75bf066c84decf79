"""`dqn_test`: scores a policy against dqn_environment, prints the scores and ends."""

import numpy as np

from drillyard.core.errors import EpisodesLost, InputError
from drillyard.jobs import MAX_EPISODES, open_policy
from drillyard.learn.loop import Episodes
from drillyard.nav.evaluation.scores import describe_scores, outcome_scores
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.task import Outcome, state_size
from drillyard.settings import as_dict, describe, setting, settings
from drillyard_ros.display.action_names import ActionNames, name_turns
from drillyard_ros.display.feed import EpisodeFeed
from drillyard_ros.node import Node, Stopped
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.remote_env import RemoteEnv

MAX_ROBOTS = 2048


@settings
class TestSettings(ModelSettings):
    episodes: int = setting(
        0, "How many; 0 is 1,000 with many robots and 100 with one.", ge=0, le=MAX_EPISODES
    )
    seed: int = setting(
        0, "Another seed gives other episodes, where the environment hosts them.", ge=0, lt=2**63
    )
    use_gpu: bool = setting(True, "Accepted as in the manual; a policy runs on NumPy and needs no GPU.")
    verbose: bool = setting(True, "Log each episode of a single robot.")
    peer_timeout: float = setting(300.0, "How long to wait for a missing peer.", unit="s", gt=0)


class Tester(Node):
    def __init__(self) -> None:
        super().__init__("dqn_test")
        self.config = self.settings(TestSettings)
        self._policy, skill, trained = open_policy(self.config.find_model(), {})
        if skill.name != "nav":
            raise InputError(
                f"model_file: {self.config.model_file} is a {skill.name} policy, which cannot drive"
            )
        self._task = {key: value for key, value in as_dict(trained).items() if key in describe(NavSettings)}
        del self._task["reward"]
        self._feed = EpisodeFeed(self)
        self._outcomes: list[int] = []
        self._steps: list[int] = []

    def work(self) -> None:
        config = self.config
        if config.use_gpu:
            self.log.info("No GPU is used: the policy runs on NumPy.")
        envs = RemoteEnv(
            self, {}, lambda _: self._task, min(config.episodes or 1000, MAX_ROBOTS), config.peer_timeout
        )
        self._policy.require_sizes(state_size(envs.config), len(envs.config.turn_rates))
        ActionNames(self).publish(name_turns(envs.config.turn_rates))
        count = config.episodes or (1000 if envs.num_envs > 1 else 100)
        try:
            while len(self._outcomes) < count:
                try:
                    self._play(envs, count - len(self._outcomes))
                except EpisodesLost as error:
                    self.log.warning(f"{error}. The episodes under way do not count.")
        finally:
            if self._outcomes:
                scores = outcome_scores(np.array(self._outcomes), np.array(self._steps))
                print(
                    describe_scores(scores | {"world": envs.config.world_name, "sim": envs.sim}), flush=True
                )

    def _play(self, envs: RemoteEnv, count: int) -> None:
        """Each robot plays a fixed share, or quick episodes would count more often than slow ones."""
        left = np.bincount(np.arange(count) % envs.num_envs, minlength=envs.num_envs)
        states, _ = envs.reset(seed=self.config.seed + len(self._outcomes), options={"evaluation": True})
        sums = np.zeros((3, envs.num_envs))
        while left.any():
            if self.stop.is_set():
                raise Stopped
            values = self._policy.outputs(states)
            actions = values.argmax(axis=1)
            states, rewards, _, _, info = envs.step(actions)
            sums += [rewards, np.ones(len(rewards)), values.max(axis=1)]
            robots, total = np.flatnonzero((info["outcome"] != 0) & (left > 0)), sums[0, 0]
            (returns, lengths, summed_values), outcomes = sums[:, robots], info["outcome"][robots]
            self._outcomes += outcomes.tolist()
            self._steps += lengths.tolist()
            left[robots] -= 1
            sums[:, info["outcome"] != 0] = 0
            ended = (
                Episodes(returns, lengths, summed_values / lengths, outcomes == Outcome.GOAL)
                if len(robots)
                else None
            )
            self._feed.add(actions, rewards, total, ended, len(self._outcomes))
            if ended and self.config.verbose and envs.num_envs == 1:
                result = Outcome(outcomes[0]).name.lower().replace("_", " ")
                self.log.info(f"Episode {len(self._outcomes)}: {result} after {lengths[0]:.0f} steps")
        self._feed.flush()
