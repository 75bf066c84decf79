# ROBOTIS's TurtleBot3 Waffle. The frame is at the middle of the axle, x ahead; metres, seconds and radians.
footprint: [[0.0685, 0.153], [0.0685, -0.153], [-0.1965, -0.153], [-0.1965, 0.153]]  # wheels included
collision_radius: 0.24  # the Burger's leaves 5 cm around its body, and so does this one
max_speed: 0.26
max_reverse_speed: 0.26
max_turn_rate: 1.82
max_acceleration: 1.0
wheel_separation: 0.287
max_wheel_speed: 0.26
wheel_radius: 0.033
mass: 1.8
period: 0.2
lidar: {position: [-0.064, 0], yaw: 0, height: 0.18, field_of_view: 6.2832, beams: 360, range: [0.12, 3.5], rate: 5}
