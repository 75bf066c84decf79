# ROBOTIS's TurtleBot3 Burger. The frame is at the middle of the axle, x ahead; metres, seconds and radians.
footprint: [[0.038, 0.089], [0.038, -0.089], [-0.102, -0.089], [-0.102, 0.089]]  # wheels included
collision_radius: 0.15  # the manual's
max_speed: 0.22
max_reverse_speed: 0.22
max_turn_rate: 2.84
max_acceleration: 1.0
wheel_separation: 0.16
max_wheel_speed: 0.2097
wheel_radius: 0.033
mass: 1.0
period: 0.2
lidar: {position: [-0.032, 0], yaw: 0, height: 0.18, field_of_view: 6.2832, beams: 360, range: [0.12, 3.5], rate: 5}
