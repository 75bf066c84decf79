"""What the driver works out from a real robot's sensors. NumPy only, for the robot's own computer."""
