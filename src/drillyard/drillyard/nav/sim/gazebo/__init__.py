"""Gazebo: our worlds in real physics, and resets in a Gazebo that someone else started."""
