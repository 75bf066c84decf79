"""The learning algorithms, one to a file. Each is a `Learner`, and the setting `algo` chooses it by name."""

from drillyard.learn.algorithms.ddpg import Ddpg
from drillyard.learn.algorithms.dqn import Dqn
from drillyard.learn.algorithms.ppo import Ppo
from drillyard.learn.algorithms.sac import Sac
from drillyard.learn.algorithms.sarsa import Sarsa
from drillyard.learn.algorithms.td3 import Td3
from drillyard.learn.learner import Learner

ALGORITHMS: dict[str, type[Learner]] = {
    "dqn": Dqn,
    "ddpg": Ddpg,
    "td3": Td3,
    "sac": Sac,
    "ppo": Ppo,
    "sarsa": Sarsa,
}
