"""Stable-Baselines3 on our simulators. These run in the peers' environment."""
