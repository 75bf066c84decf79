"""Scores and pictures of what a policy does."""
