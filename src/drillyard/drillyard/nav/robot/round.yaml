# The round robot of the crowd benchmarks. The frame is at the middle of the axle; metres, seconds and radians.
radius: 0.3
max_speed: 1.0
max_turn_rate: 2.0
max_acceleration: 2.0
max_turn_acceleration: 6.0
lidar: {beams: 360, range: [0.1, 12]}
