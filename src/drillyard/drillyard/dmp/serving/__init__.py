"""What a planning server needs besides the planner and its messages."""
