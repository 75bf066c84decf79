"""From a path of the tool to a motion of the joints that keeps the arm's limits."""
