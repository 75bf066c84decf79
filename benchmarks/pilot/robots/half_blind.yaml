# A robot with a pointed nose, whose 180° lidar sits at its front left.
footprint: [[0.26, 0], [0.18, -0.18], [-0.2, -0.18], [-0.2, 0.18], [0.18, 0.18]]
max_speed: 0.5
max_reverse_speed: 0.2
max_turn_rate: 1.5
lidar: {position: [0.17, 0.1], field_of_view: 3.1416, beams: 361, range: [0.05, 8]}
