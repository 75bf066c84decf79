"""A real robot's goals, with sensors that arrive when they arrive: late, stale, or on another clock."""
