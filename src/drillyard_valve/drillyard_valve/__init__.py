"""A simulated valve, and a Sarsa agent that learns to turn it."""
