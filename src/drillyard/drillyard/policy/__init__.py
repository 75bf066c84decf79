"""A policy, what it is for, and its files. It needs NumPy alone."""
