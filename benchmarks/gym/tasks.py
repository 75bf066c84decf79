"""The environments, the return that counts as solving each, and the algorithms that are held to it."""

SEEDS = range(5)
THRESHOLDS = {"CartPole-v1": 475, "Acrobot-v1": -100, "Pendulum-v1": -200, "InvertedDoublePendulum-v5": 8000}
ALGORITHMS = {
    "CartPole-v1": ("dqn", "ppo"),
    "Acrobot-v1": ("dqn", "ppo"),
    "Pendulum-v1": ("ddpg", "td3", "sac"),
    "InvertedDoublePendulum-v5": ("td3", "sac", "ppo"),
}
PAIRS = [(env, algo) for env, algos in ALGORITHMS.items() for algo in algos]
