# An obstacle, in metres in the arm's base frame.
geometry_msgs/Point center
float64 radius
