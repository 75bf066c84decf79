# An obstacle whose sides are parallel to the axes of the arm's base frame, in metres.
geometry_msgs/Point center
geometry_msgs/Vector3 size  # the whole lengths of the sides
