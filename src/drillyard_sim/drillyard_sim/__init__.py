"""One simulated TurtleBot3 on the usual topics."""
