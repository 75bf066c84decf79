"""A robot as data, its drive and its lidar. It needs NumPy alone."""
