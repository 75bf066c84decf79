"""A youBot learns, by Sarsa(λ), to turn a valve that has friction."""
