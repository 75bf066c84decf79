"""TurtleBot3 navigation: worlds, simulators, the task, and driving."""

from drillyard.nav.robot.scans import resample_scan

__all__ = ["resample_scan"]
