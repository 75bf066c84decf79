"""Simulators, which move robots and return what their sensors saw."""
