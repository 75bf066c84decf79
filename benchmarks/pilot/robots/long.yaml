# A cart of 1.0 x 0.4 m, whose axle is behind its middle.
footprint: [[0.6, 0.2], [0.6, -0.2], [-0.4, -0.2], [-0.4, 0.2]]
max_speed: 0.6
max_reverse_speed: 0.3
max_turn_rate: 1.2
lidar: {position: [0.3, 0]}
