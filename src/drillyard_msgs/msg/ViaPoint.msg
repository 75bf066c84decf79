float64 time  # seconds from the start of the motion
geometry_msgs/Point position
