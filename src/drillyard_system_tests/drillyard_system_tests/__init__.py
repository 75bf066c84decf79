"""Helpers of the system tests, the launch tests and the benchmarks. A robot needs none of them."""
