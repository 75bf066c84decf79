"""A node as a process: how it starts, spins, stays on its host, and ends."""
