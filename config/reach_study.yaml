# The stage-incentive paper's comparison: two learners and five rewards, with its Table 2's settings.
skill: reach
seeds: [0, 1, 2]
settings:
  preset: paper
  steps: 100000  # Only runs that learn little get here before the paper's 10,000 episodes.
  validation_period: 1000
  validation_episodes: 200
grid:
  algo: [ddpg, sac]
  reward: [sparse, posture, stride, har, sar]
