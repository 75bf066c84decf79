# Clearpath's Jackal, as in the BARN challenge. The frame is at the middle of the axle, x ahead; metres, seconds and radians.
footprint: [[0.229, 0.208], [0.229, -0.208], [-0.229, -0.208], [-0.229, 0.208]]
max_speed: 2.0
max_reverse_speed: 0.5
max_turn_rate: 4.0
max_acceleration: 4.0
max_turn_acceleration: 10.0
wheel_separation: 0.38
max_wheel_speed: 2.2
wheel_radius: 0.098
mass: 17.0
period: 0.1
lidar: {position: [0.055, 0], yaw: 0, height: 0.3, field_of_view: 4.712, beams: 720, range: [0.1, 30]}
