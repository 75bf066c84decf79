# A robot of 0.5 x 0.4 m. The frame is at the middle of the axle, x ahead; metres, seconds and radians.
footprint: [[0.25, 0.2], [0.25, -0.2], [-0.25, -0.2], [-0.25, 0.2]]
max_speed: 1.0
max_reverse_speed: 0.3
max_turn_rate: 2.0
max_acceleration: 1.5
max_turn_acceleration: 4.0
period: 0.1
lidar: {position: [0.1, 0], field_of_view: 6.2832, beams: 720, range: [0.1, 12], rate: 10}
