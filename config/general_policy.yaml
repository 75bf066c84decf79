# The policy that dqn_drive ships with: drillyard train nav --config config/general_policy.yaml
world: random
seed: 3
hidden_layers: [128, 128]
steps: 12000000
return_steps: 3
learning_rate: 0.003
batch_size: 1024
round_steps: 12288
replay_memory: 1000000
validation_period: 4194304
validation_episodes: 4000
