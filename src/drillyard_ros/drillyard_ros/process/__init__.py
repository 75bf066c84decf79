"""A node as a process: how it starts, stays on its host, and ends."""
