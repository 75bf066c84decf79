"""What a driver works out from its scans: what is there, what moves, and what it has seen. NumPy only."""
