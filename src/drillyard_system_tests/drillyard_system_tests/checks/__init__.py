"""Checks of running nodes, which the system tests and the launch tests share."""
