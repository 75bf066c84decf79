"""The driver: from what a robot perceives to commands that are safe to send. It needs NumPy alone."""
