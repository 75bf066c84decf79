"""Geometry and whoever moves in it. A world knows no robot and no task."""
