"""What the algorithms with neural networks share: TensorFlow, networks, replay and rounds of updates."""
