"""Drillyard's launch files, configuration and system tests."""
