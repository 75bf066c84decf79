"""Benchmarks of planning, reaching and the valve."""
