"""The learning algorithms, one to a file. Each is a `Learner`, and the setting `algo` chooses it by name."""

from drillyard.learn.algorithms.ddpg import Ddpg
from drillyard.learn.algorithms.dqn import Dqn
from drillyard.learn.algorithms.sac import Sac
from drillyard.learn.algorithms.sarsa import Sarsa
from drillyard.learn.learner import Learner

ALGORITHMS: dict[str, type[Learner]] = {
    "dqn": Dqn,
    "ddpg": Ddpg,
    "sac": Sac,
    "sarsa": Sarsa,
}
