"""Live windows for every Drillyard skill."""
