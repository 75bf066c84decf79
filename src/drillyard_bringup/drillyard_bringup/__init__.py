"""Drillyard's launch files and configuration."""
