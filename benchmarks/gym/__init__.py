"""Gymnasium's own environments, beside Stable-Baselines3."""
