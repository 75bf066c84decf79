"""`dqn_test`: scores a policy against dqn_environment, prints the scores and ends."""

from drillyard.core.errors import InputError
from drillyard.envs.hosted import HostedEvaluation, HostedStep
from drillyard.envs.rollouts import MAX_BATCH
from drillyard.jobs import MAX_EPISODES, open_policy
from drillyard.nav.evaluation.scores import describe_scores, outcome_scores
from drillyard.nav.settings import NavSettings
from drillyard.settings import as_dict, own_values, setting, settings
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.feed import EpisodeFeed
from drillyard_ros.node import Node, Stopped
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.remote_env import RemoteEnv

EPISODES_OF_MANY = 1000
EPISODES_OF_ONE = 100


@settings
class TestSettings(ModelSettings):
    episodes: int = setting(
        0, "How many; 0 is 1,000 with many robots and 100 with one.", ge=0, le=MAX_EPISODES
    )
    seed: int = setting(
        0, "Another seed gives other episodes, where the environment hosts them.", ge=0, lt=2**63
    )
    observations: tuple[str, ...] = setting((), "The policy's terms again, if any of them is your own code.")
    use_gpu: bool = setting(True, "Accepted as in the manual; a policy runs on NumPy and needs no GPU.")
    verbose: bool = setting(True, "Log each episode of a single robot.")
    peer_timeout: float = setting(300.0, "How long to wait for a missing peer.", unit="s", gt=0)


class Tester(Node):
    def __init__(self) -> None:
        super().__init__("dqn_test")
        self.config = self.settings(TestSettings)
        given = {"observations": self.config.observations} if self.config.observations else {}
        self._policy, skill, trained = open_policy(self.config.find_model(), given)
        if skill.name != "nav":
            raise InputError(
                f"model_file: {self.config.model_file} is a {skill.name} policy, which cannot drive"
            )
        self._task = own_values(NavSettings, as_dict(trained))
        del self._task["reward"]
        self._required = {key: self._task[key] for key in given}
        self._feed = EpisodeFeed(self)

    def work(self) -> None:
        config = self.config
        if config.use_gpu:
            self.log.info("No GPU is used: the policy runs on NumPy.")
        robots = min(config.episodes or EPISODES_OF_MANY, MAX_BATCH)
        envs = RemoteEnv(self, self._required, lambda _: self._task, robots, config.peer_timeout)
        self._evaluation = HostedEvaluation(self._policy, envs)
        self._is_alone = envs.num_envs == 1
        ActionNames(self).publish(envs.interface.actions)
        episodes = config.episodes or (EPISODES_OF_ONE if self._is_alone else EPISODES_OF_MANY)
        try:
            self._evaluation.run(episodes, config.seed, self._show)
            self._feed.flush()
        finally:
            if self._evaluation.outcomes:
                about = {"world": envs.settings.world_name, "sim": envs.sim}
                print(describe_scores(outcome_scores(self._evaluation.rollouts) | about), flush=True)

    def _show(self, step: HostedStep) -> None:
        outcomes = self._evaluation.outcomes
        self._feed.add(step.actions, step.rewards, step.first_return, step.ended, len(outcomes))
        if step.ended and self.config.verbose and self._is_alone:
            (length,) = step.ended.lengths
            self.log.info(f"Episode {len(outcomes)}: {outcomes[-1].label} after {length:.0f} steps")
        if self.stop.is_set():
            raise Stopped
