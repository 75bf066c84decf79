"""Training, evaluation and export from start to finish, for any skill. The command, sweeps and nodes call these."""

from drillyard.jobs.exporting import export
from drillyard.jobs.opening import open_policy
from drillyard.jobs.scoring import MAX_EPISODES, evaluate, score
from drillyard.jobs.training import RUNS, Job, conclude, train

__all__ = ["MAX_EPISODES", "RUNS", "Job", "conclude", "evaluate", "export", "open_policy", "score", "train"]
