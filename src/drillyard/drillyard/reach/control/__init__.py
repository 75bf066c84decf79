"""Puts a policy at the controls of one arm, real or simulated. It needs neither ROS nor TensorFlow."""
