# Every algorithm that fits, on stage 4 and as a pilot: drillyard sweep config/algorithms.yaml
# Within a task all have the same steps, which are fewer than a default run's.
skill: nav
seeds: [0, 1, 2, 3, 4]
settings: {validation_episodes: 300}
variants:
  - &stage4 {name: DQN, stage: 4, steps: 1500000, validation_period: 131072}
  - {<<: *stage4, name: Double DQN, double: true}
  - {<<: *stage4, name: Dueling DQN, dueling: true}
  - {<<: *stage4, name: DQN with prioritised replay, prioritized_replay: true}
  - {<<: *stage4, name: PPO, algo: ppo}
  - &pilot {name: DQN, skill: pilot, algo: dqn, steps: 500000, validation_period: 100000}
  - {<<: *pilot, name: DDPG, algo: ddpg}
  - {<<: *pilot, name: TD3, algo: td3}
  - {<<: *pilot, name: SAC, algo: sac}
  - {<<: *pilot, name: PPO, algo: ppo}
