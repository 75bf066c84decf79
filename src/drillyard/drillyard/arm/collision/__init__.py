"""An arm's shape, and its clearance from obstacles, from the table and from itself."""
