"""Puts the steps together: pose the problem, search, time the result, and verify it."""
